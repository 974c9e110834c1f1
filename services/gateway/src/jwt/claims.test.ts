import { expect, test } from 'vitest';
import { callerFrom } from './claims.ts';

const mapping = {
  principalClaim: 'email',
  orgClaim: 'https://example.com/org',
  groupsClaim: 'groups',
  rolesClaim: 'resource_access.synod.roles',
  groupRoles: { sre: ['operator', 'approver'], dev: ['builder'] },
};
const ada = { email: 'ada@example.com', 'https://example.com/org': 'acme', groups: ['sre', 'choir'] };

test("roles come from groups and from the roles claim, where others' names are ignored", () => {
  const resource_access = { synod: { roles: ['delegate', 'operator', 'offline_access', 7] } };
  expect(callerFrom({ ...ada, resource_access }, mapping)).toEqual({
    org: 'acme',
    principal: 'ada@example.com',
    groups: ['sre', 'choir'],
    roles: ['operator', 'approver', 'delegate'],
  });
});

test('a claim that is not named in the settings grants nothing', () => {
  const claims = { sub: 'ada', roles: ['admin'], org: 'acme', groups: 'admin', first_admin: true };
  expect(
    callerFrom(claims, { principalClaim: 'sub', groupsClaim: 'groups', groupRoles: { '*': ['viewer'] } }),
  ).toEqual({
    org: 'default',
    principal: 'ada',
    groups: ['admin'],
    roles: ['viewer'],
  });
});

test.each([
  [{ groups: ['constructor'] }, 'has no role'],
  [{ email: undefined }, '"email"'],
  [{ email: 'group:sre' }, '"email"'],
  [{ email: 'system:serviceaccount:ci:runner' }, '"email"'],
  [{ email: 'ada\n' }, '"email"'],
  [{ email_verified: false }, 'verified'],
  [{ 'https://example.com/org': undefined }, 'one organisation'],
  [{ 'https://example.com/org': 'a.>' }, 'one organisation'],
  [{ 'https://example.com/org': ['acme', 'other'] }, 'one organisation'],
])('%j is forbidden', (change, words) => {
  expect(() => callerFrom({ ...ada, ...change }, mapping)).toThrow(
    expect.objectContaining({ code: 'auth.forbidden', message: expect.stringContaining(words) }),
  );
});

test.each([{ _claim_names: { groups: 'src1' } }, { hasgroups: true }])(
  'groups that were too many for the token are named, with the cure: %j',
  (overage) => {
    const claims = { ...ada, groups: undefined, ...overage };
    expect(() => callerFrom(claims, mapping)).toThrow(
      expect.objectContaining({
        message: expect.stringContaining('overage'),
        hint: expect.stringContaining('assigned to the application'),
      }),
    );
    expect(callerFrom(claims, { ...mapping, groupRoles: { '*': ['viewer'] } }).notice).toContain('overage');
  },
);

test('a role for a team comes from a group or from the roles claim, and a misspelt one grants nothing', () => {
  const resource_access = { synod: { roles: ['viewer@sales', 'admin@', 'admin@Sales', 'admin@a@b'] } };
  const groupRoles = { sre: ['operator@payments', 'viewer@sales'] };
  expect(callerFrom({ ...ada, resource_access }, { ...mapping, groupRoles }).roles).toEqual([
    'operator@payments',
    'viewer@sales',
  ]);
});
