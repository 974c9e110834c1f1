import { expect, test } from 'vitest';
import { spending } from './format.ts';

test.each([
  [{ tokens: 7, cost_usd: 1.5, unreported: 0 }, '7 tokens, $1.50'],
  [{ tokens: 7, cost_usd: 1.5, unreported: 2 }, '7 tokens, at least $1.50 (2 attempts unreported)'],
  [{ tokens: 0, cost_usd: 0, unreported: 1 }, 'cost unknown (1 attempt unreported)'],
])('a cost with unreported attempts is a lower bound: %j', (usage, shown) => {
  expect(spending(usage)).toBe(shown);
});
