import { expect, test } from 'vitest';
import { Spending } from './spending.ts';

const used = (input_tokens, rest = { cost_usd: 1 }) => ({ input_tokens, output_tokens: 0, ...rest });

/** A lease whose agent has started under a budget of tokens. `beat` gives the tokens that a heartbeat carries. */
function started(maxTokens) {
  const spending = new Spending();
  let stored = 0;
  const send = (report) => {
    stored = report?.tokens ?? stored;
    spending.heartbeatAnswered(report, { tokens: maxTokens - stored });
    return report?.tokens;
  };
  spending.agentStarts();
  send(spending.total);
  return { spending, beat: (second) => send(spending.takeDue(second * 1000)) };
}

test('rising usage is reported at once and then every five seconds, and standing usage not at all', () => {
  const { spending, beat } = started(1000);
  const carried = Array.from({ length: 20 }, (_, second) => {
    spending.agentUsed(used(Math.min(second + 1, 8)));
    return beat(second);
  });
  expect(carried.filter(Boolean)).toEqual([1, 6, 8]);
});

test('usage that passes the budget is reported if the agent has not answered three seconds later', () => {
  const { spending, beat } = started(100);
  spending.agentUsed(used(100));
  expect(beat(0)).toBe(100);
  spending.agentUsed(used(101));
  expect([1, 2, 3, 4].map(beat)).toEqual([undefined, undefined, undefined, 101]);
});

test('no heartbeat ends the lease of an agent that has answered', () => {
  const { spending, beat } = started(100);
  spending.agentUsed(used(101));
  beat(0);
  spending.agentAnswered();
  expect(beat(10)).toBeUndefined();
  spending.agentEnded({ outcome: 'completed', usage: used(120) });
  expect(beat(20)).toBeUndefined();
  expect(spending.total).toEqual({ tokens: 120, cost_usd: 1, model_calls: 1, partial: false });
});

test.each([
  [{ outcome: 'completed', usage: used(5, { cost_usd: 0, model_calls: 4 }) }, 5, false],
  [{ outcome: 'failed', failure: { kind: 'rate_limited' } }, 2, false],
  [{ outcome: 'completed' }, 2, true],
  [{ outcome: 'completed', usage: used(5, {}) }, 2, true],
  [{ outcome: 'stopped', usage: used(5), isUsagePartial: true }, 2, true],
])(
  'the total is partial while an agent runs, and if any gave less than its whole cost: %j',
  (first, model_calls, partial) => {
    const { spending } = started(100);
    expect(spending.total.partial).toBe(true);
    spending.agentEnded(first);
    spending.agentStarts();
    spending.agentEnded({ outcome: 'completed', usage: used(1) });
    expect(spending.total).toMatchObject({ model_calls, partial });
  },
);
