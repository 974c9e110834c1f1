import { createMetrics } from '@synod/telemetry';
import { expect, test } from 'vitest';
import { taskMeter } from './meter.ts';
import { taskAggregate } from './state.ts';

const queued = { type: 'TaskQueued', order: { prompt: 'Look.', task_name: null, thread: null }, needs: [] };

test('what a task spent counts once, also when its runner comes back and reports the whole again', async () => {
  const metrics = createMetrics();
  const meter = taskMeter(metrics);
  let stream = { key: 'k' };
  for (const event of [
    queued,
    { type: 'TaskEnded', status: 'INTERRUPTED', usage: { tokens: 100, cost_usd: 1 } },
    { type: 'TaskRecovered', usage: { tokens: 150, cost_usd: 1.5 } },
    { type: 'TaskReverted' },
  ]) {
    const measure = meter(stream, 0);
    stream = taskAggregate.evolve(stream, event, { at_ms: 0, actor: { principal: 'ada' } });
    measure(stream, [event])();
  }
  const spent = (await metrics.render()).match(/^synod_spent.*kind="task".*$/gm);
  expect(spent.map((line) => line.split(' ').at(-1)).sort()).toEqual(['1.5', '150']);
});
