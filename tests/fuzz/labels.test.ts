import { isRefusal } from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { fuzzing } from './length.ts';
import { oddText } from './values.ts';

const harness = { key: 'labelled', nodes: { done: { type: 'end' } }, edges: [] };
/** Pairs of these would be the same if a name and its value were only joined, or compared loosely. */
const lookalike = fc.constantFrom(
  'a',
  'A',
  'a ',
  'a=',
  '=a',
  'a=b',
  'b',
  '"a"',
  '$a',
  'a.b',
  '%',
  '_',
  'é',
  'e\u0301',
);
const text = fc.oneof({ arbitrary: lookalike, weight: 2 }, oddText);
const labels = fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 2 }).map(Object.fromEntries);

describeOnBothBackings('fuzzed labels', (synod) => {
  test('are refused, or are listed as given and found by exactly the filters that they match', {
    timeout: 0,
  }, async () => {
    const { call } = synod.admin;
    await synod.publish(harness);
    const started = new Map();
    for (const given of fc.sample(labels, fuzzing(25))) {
      const run = await call('council.start_run', { harness_id: harness.key, labels: given }).catch(
        (error) => error,
      );
      if (!isRefusal(run, 'input.invalid', 'limit.exceeded')) started.set(run.run_id, given);
    }
    expect(started.size).toBeGreaterThan(10);
    const list = async (filter) => {
      const { runs } = await call('council.list_runs', { labels: filter, limit: 1000 });
      return new Map(runs.map((run) => [run.run_id, run.labels]));
    };
    await expect.poll(() => list({})).toEqual(started);

    for (const filter of started.values()) {
      const matches = ([, held]) => Object.entries(filter).every(([name, value]) => held[name] === value);
      expect(await list(filter), JSON.stringify(filter)).toEqual(new Map([...started].filter(matches)));
    }
  });
});
