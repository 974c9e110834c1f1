import { argumentReader, operations, runnerOperations } from '@synod/contracts';
import { expect } from 'vitest';
import { callsOf, SECRET } from './access.ts';

export const catalogue = [...operations, ...runnerOperations];

/** Fields that change by themselves. */
const TICKING = /^(duration_sec|elapsed_sec|lease_expires_at)$/;
const KEY = /(?<=_)[0-9a-f]{24}/g;

export const outcomeOf = (call) =>
  call.then(
    (result) => ({ code: 'ok', result }),
    ({ code, message, hint, details }) => ({ code, message, hint, details }),
  );

const refusalIn = ({ result, ...refusal }) => refusal;
const withoutKeys = (value) => JSON.stringify(value).replace(KEY, '0'.repeat(24));

/** All that the owner can read by id. */
async function everything(owner, ids) {
  const reads = catalogue.filter((op) => op.readOnly).flatMap((op) => callsOf(op, ids));
  const isId = (value) => Object.values(ids).includes(value);
  const byId = reads.filter(({ required, args }) => required.length > 0 && Object.values(args).every(isId));
  const answers = byId.map(async ({ name, args }) => [name, await outcomeOf(owner.call(name, args))]);
  return JSON.stringify(await Promise.all(answers), (key, value) => (TICKING.test(key) ? null : value), 1);
}

/** Has a stranger call every operation with the owner's ids, and expects it to find nothing and change nothing. */
export async function expectShutOut(stranger, owner, ids) {
  const before = await everything(owner, ids);
  expect(before).not.toContain('not_found');
  const ownersKeys = new Set(JSON.stringify(ids).match(KEY));

  // It takes no id, and would lock the stranger out of the operations after it.
  for (const op of catalogue.filter(({ name }) => name !== 'admin.suspend_tokens')) {
    for (const { args, required } of callsOf(op, ids)) {
      const label = `${op.name} ${JSON.stringify(args)}`;
      expect.soft(() => argumentReader(op)(args), label).not.toThrow();
      const outcome = await outcomeOf(stranger.call(op.name, args));
      const told = JSON.stringify(outcome);
      expect.soft(told, label).not.toContain(SECRET);
      const learnt = (told.match(KEY) ?? []).filter((key) => ownersKeys.has(key) && !label.includes(key));
      expect.soft(learnt, label).toEqual([]);
      expect.soft(outcome.code, label).not.toBe('unavailable');
      // A call for many things answers for each apart.
      const isForMany = required.some((key) => Array.isArray(args[key]));
      if (required.length > 0 && !isForMany) expect.soft(outcome.code, label).not.toBe('ok');

      // The answer is the one that ids of nothing at all get.
      const madeUp = await outcomeOf(stranger.call(op.name, JSON.parse(withoutKeys(args))));
      const compared = outcome.result?.results ? (one) => one : refusalIn;
      expect.soft(withoutKeys(compared(outcome)), label).toBe(withoutKeys(compared(madeUp)));
    }
  }

  expect(await everything(owner, ids)).toBe(before);
}
