import { expect, test } from 'vitest';
import { createMetrics } from './metrics.ts';

test('a series has the name, labels and buckets that it was declared with, at every scrape', async () => {
  const metrics = createMetrics();
  const series = async () => (await metrics.render()).split('\n').filter((line) => /^\w/.test(line));
  let depth = 3;
  metrics.queueDepth.follow({ queue: 'work' }, () => depth);
  metrics.calls.inc({ operation: 'work.claim', result: 'ok' });
  metrics.spentUsd.inc({ kind: 'run' }, 0);
  metrics.claimSeconds.observe({ queue: 'work' }, 0.5);
  await series();
  depth = 0;
  metrics.calls.inc({ result: 'ok', operation: 'work.claim' }, 2);
  metrics.claimSeconds.observe({ queue: 'work' }, 4000);

  const buckets = {
    0.005: 0,
    0.025: 0,
    0.1: 0,
    0.5: 1,
    1: 1,
    5: 1,
    15: 1,
    60: 1,
    300: 1,
    900: 1,
    3600: 1,
    '+Inf': 2,
  };
  expect(new Set(await series())).toEqual(
    new Set([
      'synod_queue_depth{queue="work"} 0',
      'synod_calls_total{operation="work.claim",result="ok"} 3',
      'synod_spent_usd_total{kind="run"} 0',
      'synod_claim_latency_seconds_count{queue="work"} 2',
      'synod_claim_latency_seconds_sum{queue="work"} 4000.5',
      ...Object.entries(buckets).map(
        ([le, count]) => `synod_claim_latency_seconds_bucket{queue="work",le="${le}"} ${count}`,
      ),
    ]),
  );
});
