import { operations, roles, toolsetsOnRequest, underscored } from '@synod/contracts';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnBothBackings, type TestClient } from '../support/index.ts';
import { furnish } from './steps/access.ts';
import { catalogue, expectShutOut, outcomeOf } from './steps/walk.ts';

/** Stated apart from the gateway's own rule, so that a change to that rule shows here. */
const implied = { operator: ['viewer'], approver: ['viewer'], runner: ['worker'], admin: roles };
const allowedTo = (role) =>
  catalogue.filter((op) => op.roles.some((needed) => needed === role || implied[role]?.includes(needed)));
const namesOf = (ops) => ops.map(({ name }) => name);

describe('what the catalogue grants', () => {
  test.each([
    [/^admin\.(?!get_retention)/, ['admin']],
    [/^(admin\.get_retention|audit\.list)$/, ['auditor', 'admin']],
    [/^runner\./, ['runner', 'admin']],
    [/^work\./, ['worker', 'runner', 'admin']],
    [/^(approval\.decide|task_plan\.confirm)$/, ['approver', 'admin']],
    [/^(session\.|run_subagent$|get_task_)/, ['delegate', 'admin']],
    [/^council\.(start|advance|cancel)_run$/, ['operator', 'admin']],
    [/^council\.(get_run|get_step|list_runs|list_events)$/, ['operator', 'approver', 'viewer', 'admin']],
    [/^harness\.(create|add|update|remove|set|publish|apply|archive)/, ['builder', 'admin']],
  ])('%s is for %j alone', (pattern, expected) => {
    const matching = catalogue.filter(({ name }) => pattern.test(name));
    const holders = matching.map((op) => roles.filter((role) => allowedTo(role).includes(op)).join());
    expect(new Set(holders)).toEqual(new Set([expected.join()]));
  });

  test('a viewer changes nothing', () => {
    expect(namesOf(allowedTo('viewer').filter((op) => !op.readOnly))).toEqual([]);
  });
});

describeOnBothBackings('access', (synod) => {
  test.each(roles)('the role %s gets past the gate of its operations and of no others', async (role) => {
    const client = await synod.client(role);
    const mcp = await client.mcp();
    const allowed = allowedTo(role);
    // The role is checked before the arguments, so an unknown one shows who passed, and changes nothing.
    const expected = catalogue.map((op) => [
      op.name,
      allowed.includes(op) ? 'input.invalid' : 'auth.forbidden',
    ]);
    for (const { call } of [client, mcp]) {
      const answer = async ({ name }) => [name, (await outcomeOf(call(name, { no_such_argument: 1 }))).code];
      expect(await Promise.all(catalogue.map(answer))).toEqual(expected);
    }
    expect(namesOf((await mcp.sdk.listTools()).tools)).toEqual(
      namesOf(allowed.filter((op) => operations.includes(op) && !toolsetsOnRequest.includes(op.toolset))).map(
        underscored,
      ),
    );
  });

  describe("another organisation's admin, of the same name", () => {
    let ids: Record<string, string>;
    let stranger: TestClient;

    beforeAll(async () => {
      ids = await furnish(synod);
      stranger = await synod.client({ org: `${synod.org}-other`, name: synod.admin.name, roles: ['admin'] });
    });

    test('finds nothing and changes nothing through any operation', () =>
      expectShutOut(stranger, synod.admin, ids));
  });
});
