import {
  argumentReader,
  operations,
  roles,
  runnerOperations,
  toolsetsOnRequest,
  underscored,
} from '@synod/contracts';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnBothBackings, type TestClient } from '../support/index.ts';
import { callsOf, furnish, SECRET } from './steps/access.ts';

const catalogue = [...operations, ...runnerOperations];

/** Stated apart from the gateway's own rule, so that a change to that rule shows here. */
const implied = { operator: ['viewer'], approver: ['viewer'], runner: ['worker'], admin: roles };
const allowedTo = (role) =>
  catalogue.filter((op) => op.roles.some((needed) => needed === role || implied[role]?.includes(needed)));
const namesOf = (ops) => ops.map(({ name }) => name);

/** Fields that change by themselves. */
const TICKING = /^(duration_sec|elapsed_sec|lease_expires_at)$/;

const outcomeOf = (call) =>
  call.then(
    (result) => ({ code: 'ok', result }),
    ({ code, message, details }) => ({ code, message, details }),
  );

const refusalIn = ({ result, ...refusal }) => refusal;
const withoutKeys = (value) => JSON.stringify(value).replace(/(?<=_)[0-9a-f]{24}/g, '0'.repeat(24));

describe('what the catalogue grants', () => {
  test.each([
    [/^admin\./, ['admin']],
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

    /** All that the owner can read by id. */
    async function everything() {
      const reads = catalogue.filter((op) => op.readOnly).flatMap((op) => callsOf(op, ids));
      const isId = (value) => Object.values(ids).includes(value);
      const byId = reads.filter(
        ({ required, args }) => required.length > 0 && Object.values(args).every(isId),
      );
      const answers = byId.map(async ({ name, args }) => [
        name,
        await outcomeOf(synod.admin.call(name, args)),
      ]);
      return JSON.stringify(
        await Promise.all(answers),
        (key, value) => (TICKING.test(key) ? null : value),
        1,
      );
    }

    test('finds nothing and changes nothing through any operation', async () => {
      const before = await everything();
      expect(before).not.toContain('not_found');

      // It takes no id, and would lock the stranger out of the operations after it.
      for (const op of catalogue.filter(({ name }) => name !== 'admin.suspend_tokens')) {
        for (const { args, required } of callsOf(op, ids)) {
          const label = `${op.name} ${JSON.stringify(args)}`;
          expect.soft(() => argumentReader(op)(args), label).not.toThrow();
          const outcome = await outcomeOf(stranger.call(op.name, args));
          expect.soft(JSON.stringify(outcome), label).not.toContain(SECRET);
          expect.soft(outcome.code, label).not.toBe('unavailable');
          if (required.length > 0) expect.soft(outcome.code, label).not.toBe('ok');

          // The answer is the one that ids of nothing at all get.
          const madeUp = await outcomeOf(stranger.call(op.name, JSON.parse(withoutKeys(args))));
          expect.soft(withoutKeys(refusalIn(outcome)), label).toBe(withoutKeys(refusalIn(madeUp)));
        }
      }

      expect(await everything()).toBe(before);
    });
  });
});
