import { ManualClock } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { QUERY_PICKUP_MS, Switchboard } from './switchboard.ts';

const runner = { org: 'acme', runner_id: 'one' };
const never = new AbortController().signal;

function open() {
  const clock = new ManualClock();
  const board = new Switchboard(clock);
  return { clock, board, ask: () => board.ask(runner, { name: 'describe', request: {} }, 10_000, never) };
}

test('a query reaches its runner once, and only its organisation and teams can answer it', async () => {
  const { clock, board, ask } = open();
  const listening = board.listen(runner, 5000, never);
  const asked = ask();
  const [{ errand_id }] = await listening;
  const again = board.listen(runner, 5000, never);
  clock.advance(5000);
  expect(await again).toEqual([]);
  board.answer({ org: 'other' }, errand_id, { from: 'other' });
  board.answer({ org: 'acme', teams: ['sales'] }, errand_id, { from: 'sales' });
  board.answer({ org: 'acme' }, errand_id, { from: 'acme' });
  expect(await asked).toEqual({ from: 'acme' });
  expect(clock.timerCount).toBe(0);
});

test('a query that nobody picks up is refused, and never carried out later', async () => {
  const { clock, board, ask } = open();
  const asked = ask();
  clock.advance(QUERY_PICKUP_MS);
  await expect(asked).rejects.toMatchObject({ code: 'runner.unavailable' });
  const listening = board.listen(runner, 1, never);
  clock.advance(1);
  expect(await listening).toEqual([]);
});

test('a query waits for a runner that is between two polls, and is not given to one that has hung up', async () => {
  const { board, ask } = open();
  void ask();
  expect(await board.listen(runner, 5000, AbortSignal.abort())).toEqual([]);
  expect(await board.listen(runner, 5000, never)).toMatchObject([{ name: 'describe' }]);
});
