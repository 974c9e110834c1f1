import { expect, test } from 'vitest';
import { setTeam } from './teams.ts';

const payments = {
  key: 'payments',
  name: 'Payments',
  budget: { max_cost_usd: 5, period: 'day' },
  max_leases: 2,
};
const teams = new Map([['payments', payments]]);

test('what a put leaves out stays, and null removes it', () => {
  expect(setTeam(teams, { key: 'payments', max_leases: 0, budget: null })).toEqual([
    { type: 'TeamSet', key: 'payments', name: 'Payments', budget: null, max_leases: 0 },
  ]);
});

test('a put that changes nothing records nothing, unless the team is new', () => {
  expect(setTeam(teams, payments)).toEqual([]);
  expect(setTeam(teams, { key: 'sales' })).toHaveLength(1);
});
