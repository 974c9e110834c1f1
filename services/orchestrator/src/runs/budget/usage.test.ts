import { isUnreported } from '@synod/contracts';
import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { cancel } from '../engine/lifecycle.ts';

const oneStep = () => new Scenario(harness({ a: 'task', done: 'end' }, 'a>done'));
const endings = {
  completes: (run, claim) => run.complete(claim),
  fails: (run, claim) => run.fail(claim),
  releases: (run, claim) => run.release(claim),
  vanishes: (run) => run.pass(61),
  'is cancelled': (run) => run.when((state) => cancel(state, null)),
};

test.each([
  [[], 'completes', 1],
  [[{ tokens: 5 }], 'completes', 1],
  [[{ cost_usd: 0 }], 'completes', 0],
  [[{ cost_usd: 1, partial: true }], 'completes', 1],
  [[{ cost_usd: 1, partial: true }, { cost_usd: 1 }], 'completes', 0],
  [[{ cost_usd: 1 }, { tokens: 5 }], 'completes', 1],
  [[], 'fails', 1],
  [[{ cost_usd: 1 }], 'fails', 0],
  [[], 'releases', 0],
  [[{ tokens: 5 }], 'releases', 1],
  [[{ cost_usd: 1 }], 'vanishes', 1],
  [[{ cost_usd: 1 }], 'is cancelled', 1],
])('an outside agent that reports %j and %s leaves %i unreported', (reports, ending, unreported) => {
  const run = oneStep();
  const claim = run.claim();
  for (const report of reports) run.report(claim, report);
  expect(run.view.usage.unreported).toBe(0);
  endings[ending](run, claim);
  expect(run.view.usage.unreported).toBe(unreported);
  expect(run.replayedView()).toEqual(run.view);
});

test.each([
  ['command', 1, false, false],
  ['join', 1, false, false],
  ['agent_task', 0, false, false],
  ['agent_task', 1, false, true],
  ['agent_task', 1, true, false],
])(
  'a killed runner at a %s, after %i calls that were priced: %s, is unreported: %s',
  (kind, model_calls, priced, is) => {
    const usage = { tokens: 0, cost_micro_usd: 0, model_calls };
    expect(isUnreported({ kind, runner: 'one', usage, priced, ended: 'expired' })).toBe(is);
  },
);

test('a run that was stored without the count has no unreported attempts', () => {
  const run = oneStep();
  run.work('a');
  delete run.events[0].counts_unreported;
  expect([run.view.usage.unreported, run.replayedView().usage.unreported]).toEqual([1, 0]);
});
