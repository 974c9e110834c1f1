import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { TraceExport } from './export.ts';
import { runTraces } from './runs.ts';

const step = { step_id: 's', node: 'n' };
const item = { work_item_id: 'w' };
const granted = { type: 'LeaseGranted', ...item, agent: {} };
const usage = { tokens: 1, cost_micro_usd: 1, model_calls: 1 };

test.each([
  [true, [1, undefined, 1]],
  [undefined, [undefined, undefined, undefined]],
])(
  'an attempt without its whole cost is marked if its run counts those: %s',
  async (counts_unreported, marks) => {
    const env = await openTestEnvironment();
    await storeCommit(env, { org: 'o', category: 'run', key: 'one', version: 1 }, [
      {
        type: 'RunCreated',
        harness_key: 'h',
        trace_id: 'a'.repeat(32),
        trace_flags: '01',
        counts_unreported,
      },
      { type: 'StepStarted', ...step },
      { type: 'WorkItemOpened', ...step, ...item, kind: 'agent_task', requirements: { role: 'r' } },
      ...[false, true].flatMap((priced) => [
        granted,
        { type: 'UsageReported', ...item, usage, priced },
        { type: 'AttemptFailed', ...item },
      ]),
      granted,
      { type: 'WorkItemWithdrawn', ...item },
    ]);
    const spans = [];
    await new TraceExport(
      env,
      { record: (span) => spans.push(span), flush: async () => {} },
      runTraces,
    ).advance();
    const attempts = spans.filter(({ name }) => name === 'invoke_agent r');
    expect(attempts.map(({ attributes }) => attributes['synod.usage.unreported'])).toEqual(marks);
  },
);
