import { expect, test } from 'vitest';
import { sessionAggregate } from './stream.ts';

test("a report's blob goes once it is replaced, unless it alone says what was spent under release 0.1.0", () => {
  const origin = { version: 1, at_ms: 0, actor: { principal: 'ada' } };
  const stream = sessionAggregate.initial({ org: 'acme', category: 'session', key: 'a' });
  const apply = (event) => sessionAggregate.evolve(stream, event, origin);
  const report = (blob, spent = undefined) => {
    apply({ type: 'ReportStored', blob, items: [] });
    apply({ type: 'ProgressChanged', progress: { blob, start: 0, end: 2 }, spent });
    return stream.ledger.lastSpent();
  };
  apply({ type: 'SessionCreated', subagent: 'talker' });

  const spent = { tokens: 1, cost_micro_usd: 0, model_calls: 0 };
  expect([report('old_1'), report('old_2')]).toEqual([[], ['old_1']]);
  expect([report('new_1', spent), report('new_2', spent)]).toEqual([[], ['new_1']]);
  expect(stream.ledger.has('old_2')).toBe(true);
});
