import { argumentReader, findOperation, operations, runnerOperations } from '@synod/contracts';
import { expect } from 'vitest';
import { callsOf, SECRET } from './access.ts';

export const catalogue = [...operations, ...runnerOperations];

/** Fields that change by themselves, or with the gateway that answers. */
const TICKING = /^(duration_sec|elapsed_sec|lease_expires_at|url)$/;
const CALLS_AT_ONCE = 16;
const KEY = /(?<=_)[0-9a-f]{24}/g;

export const outcomeOf = (call) =>
  call.then(
    (result) => ({ code: 'ok', result }),
    ({ code, message, hint, details }) => ({ code, message, hint, details }),
  );

const refusalIn = ({ result, ...refusal }) => refusal;
const hasKey = (value) => JSON.stringify(value).search(KEY) >= 0;
const withoutKeys = (value) => JSON.stringify(value).replace(KEY, '0'.repeat(24));

/** All that the owner can read by id, and what its runner offers. */
async function everything(owner, ids) {
  const reads = catalogue.filter((op) => op.readOnly).flatMap((op) => callsOf(op, ids));
  const isId = (value) => Object.values(ids).includes(value);
  const byId = reads.filter(({ required, args }) => required.length > 0 && Object.values(args).every(isId));
  const answers = [...byId, { name: 'list_projects', args: {} }].map(async ({ name, args }) => [
    name,
    await outcomeOf(owner.call(name, args)),
  ]);
  return JSON.stringify(await Promise.all(answers), (key, value) => (TICKING.test(key) ? null : value), 1);
}

/** Has a stranger call every operation with the owner's ids, and expects it to find nothing and change nothing. */
export async function expectShutOut(stranger, owner, ids) {
  const before = await everything(owner, ids);
  expect(before).not.toContain('not_found');
  const ownersKeys = new Set(JSON.stringify(ids).match(KEY));

  // It takes no id, and would lock the stranger out of the operations after it.
  const calls = catalogue
    .filter(({ name }) => name !== 'admin.suspend_tokens')
    .flatMap((op) => callsOf(op, ids));
  async function attempt({ name, args, required }) {
    const label = `${name} ${JSON.stringify(args)}`;
    expect.soft(() => argumentReader(findOperation(name))(args), label).not.toThrow();
    const outcome = await outcomeOf(stranger.call(name, args));
    const told = JSON.stringify(outcome);
    expect.soft(told, label).not.toContain(SECRET);
    const learnt = (told.match(KEY) ?? []).filter((key) => ownersKeys.has(key) && !label.includes(key));
    expect.soft(learnt, label).toEqual([]);
    expect.soft(outcome.code, label).not.toBe('unavailable');
    if (!hasKey(args)) return;

    // A call for many things answers for each apart.
    const isForMany = outcome.result?.results !== undefined;
    if (required.some((key) => hasKey(args[key])) && !isForMany)
      expect.soft(outcome.code, label).not.toBe('ok');
    // The answer is the one that ids of nothing at all get.
    const madeUp = await outcomeOf(stranger.call(name, JSON.parse(withoutKeys(args))));
    const compared = isForMany ? (whole) => whole : refusalIn;
    expect.soft(withoutKeys(compared(outcome)), label).toBe(withoutKeys(compared(madeUp)));
  }

  // The stranger's own audit log repeats the ids that it has sent, so the calls without any come first.
  for (const withKeys of [false, true]) {
    const waiting = calls.filter(({ args }) => hasKey(args) === withKeys);
    while (waiting.length > 0) await Promise.all(waiting.splice(0, CALLS_AT_ONCE).map(attempt));
  }
  expect(await everything(owner, ids)).toBe(before);
}
