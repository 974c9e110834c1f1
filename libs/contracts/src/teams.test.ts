import { expect, test } from 'vitest';
import { notFound } from './errors.ts';
import { hasRole, isHeldRole } from './identity.ts';
import { guard, ownedFilters, reachOf, teamFilter, teamFor, warningAboutTeams } from './teams.ts';

const callOf = (operation, roles) => ({
  operation,
  caller: { org: 'acme', principal: 'ada', groups: [], roles },
});

function outcomeOf(decide) {
  try {
    return decide();
  } catch (error) {
    return error.code;
  }
}

test.each(['operator@', '@a', 'operator@A', 'operator@a@b', 'owner@a', 'operator@a b', 'operator@a\n'])(
  '%j is no role',
  (text) => expect(isHeldRole(text)).toBe(false),
);

test('a role for a team includes what the bare role does, for that team alone', () => {
  const caller = { roles: ['operator@a'] };
  expect(['a', 'b', undefined, null].map((team) => hasRole(caller, 'viewer', team))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test.each([
  [['operator'], 'a', undefined],
  [['operator'], undefined, undefined],
  [['admin@a'], 'a', undefined],
  [['operator@a'], 'b', 'not_found'],
  [['operator@a'], undefined, 'not_found'],
  [['operator@a', 'worker'], 'b', 'not_found'],
  [['operator@a', 'viewer@b'], 'b', 'auth.forbidden'],
  [['operator@a', 'viewer'], undefined, 'auth.forbidden'],
  [[], 'a', 'not_found'],
])('cancelling with %j a run of the team %j is refused with %j', (roles, team, expected) => {
  const reach = reachOf(callOf('council.cancel_run', roles));
  expect(outcomeOf(() => guard(reach, team, () => notFound('run', 'x')))).toBe(expected);
});

test('a call of an unknown operation reaches nothing', () => {
  expect(reachOf(callOf('no.such', ['admin'])).teams).toEqual([]);
});

test.each([
  [['operator'], undefined, undefined],
  [['operator'], 'a', 'a'],
  [['operator', 'operator@a'], undefined, 'a'],
  [['operator@a', 'admin@a', 'viewer@b'], undefined, 'a'],
  [['operator@a', 'operator@b'], undefined, 'input.invalid'],
  [['operator@a', 'viewer@b'], 'b', 'auth.forbidden'],
])('what is started with %j for the team %j gets %j', (roles, named, expected) => {
  expect(outcomeOf(() => teamFor(callOf('council.start_run', roles), named))).toBe(expected);
});

test("a list's own filter never widens what its caller reaches", () => {
  const filters = [undefined, 'a', 'b'].map((only) => teamFilter({ org: 'acme', teams: ['a'] }, only));
  expect(filters).toEqual([{ any: ['a'] }, { any: ['a'] }, { any: [] }]);
});

test.each([
  [['admin'], [{}]],
  [['delegate'], [{ started_by: 'ada' }]],
  [['admin@a'], [{ team: { any: ['a'] } }]],
  [
    ['admin@a', 'delegate@b'],
    [{ team: { any: ['a'] } }, { started_by: 'ada', team: { any: ['a', 'b'] } }],
  ],
  [
    ['admin@a', 'delegate'],
    [{ team: { any: ['a'] } }, { started_by: 'ada' }],
  ],
])('with %j, the tasks listed are %j', (roles, expected) => {
  expect(ownedFilters(callOf('list_subagent_runs', roles))).toEqual(expected);
});

test('a team that was never put is warned of once, with the key that may have been meant', () => {
  const known = ['legal', 'payments'];
  expect(warningAboutTeams(['legal'], known)).toBeUndefined();
  expect(warningAboutTeams(['leagl', 'payments', 'leagl', 'ops'], known)).toBe(
    'No team "leagl" has been set up. Did you mean "legal"? No team "ops" has been set up.',
  );
});
