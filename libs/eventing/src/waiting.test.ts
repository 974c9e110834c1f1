import { expect, test } from 'vitest';
import { openTestEnvironment, storeCommit } from './testing/index.ts';
import { pollStream } from './waiting.ts';

const stream = { org: 'acme', category: 'note', key: 'a' };
const WAIT_MS = 5000;

/** A poll for the event `Done`. `looks` holds whether each finished look was told that it is the last. */
async function setUp() {
  const env = await openTestEnvironment();
  const interrupt = new AbortController();
  const signals = { gone: interrupt.signal, interrupted: () => interrupt.signal };
  const looks = [];
  const poll = (wait = {}, afterReading = async () => {}) =>
    pollStream(env, stream, { ms: WAIT_MS, signals, ...wait }, async (isLast) => {
      const commits = await env.events.read(stream, 0);
      await afterReading();
      looks.push(isLast);
      if (commits.some(({ events }) => events[0].type === 'Done')) return 'done';
      return isLast ? 'not yet' : undefined;
    });
  const commit = async (version, type, to = stream) =>
    env.bus.publish(await storeCommit(env, { ...to, version }, [{ type }]));
  const looked = (times) => expect.poll(() => looks.length, { interval: 1 }).toBe(times);
  return { env, interrupt, looks, poll, commit, looked };
}

test.each([undefined, 0])('with a wait of %s it looks once', async (ms) => {
  const { poll, looks } = await setUp();
  expect(await poll({ ms })).toBe('not yet');
  expect(looks).toEqual([true]);
});

test('it looks again after each commit until it is satisfied, and leaves no timer', async () => {
  const { env, poll, commit, looked } = await setUp();
  const polling = poll();
  await commit(1, 'Noted');
  await looked(2);
  await commit(2, 'Done');
  expect(await polling).toBe('done');
  expect(env.clock.timerCount).toBe(0);
});

test('a commit that lands during a look is not missed', async () => {
  const { poll, commit, looks } = await setUp();
  expect(await poll({}, async () => looks.length === 0 && commit(1, 'Done'))).toBe('done');
  expect(looks).toEqual([false, false]);
});

test('other streams and unwanted events do not wake it', async () => {
  const { poll, commit, looks } = await setUp();
  const polling = poll({ wakesOn: ([{ type }]) => type === 'Done' });
  await commit(1, 'Done', { ...stream, org: 'other' });
  await commit(1, 'Noted');
  await commit(2, 'Done');
  expect(await polling).toBe('done');
  expect(looks).toHaveLength(2);
});

test('a notice without its events wakes it, whatever it waits for', async () => {
  const { env, poll, looked } = await setUp();
  const polling = poll({ wakesOn: () => false });
  await looked(1);
  await storeCommit(env, { ...stream, version: 1 }, [{ type: 'Done' }]);
  env.bus.publish({ ...stream, version: 1 });
  expect(await polling).toBe('done');
});

test('when the time is over it looks a last time, and finds a commit whose notice was lost', async () => {
  const { env, poll, looks, looked } = await setUp();
  const polling = poll();
  await looked(1);
  await storeCommit(env, { ...stream, version: 1 }, [{ type: 'Done' }]);
  env.clock.advance(WAIT_MS);
  expect(await polling).toBe('done');
  expect(looks).toEqual([false, true]);
});

test('an interruption, during the wait or before it, gives what there is', async () => {
  const { interrupt, poll, looks } = await setUp();
  const polling = poll();
  interrupt.abort();
  expect([await polling, await poll()]).toEqual(['not yet', 'not yet']);
  expect(looks).toEqual([false, true, true]);
});

test('a look that throws ends the poll, and leaves no timer', async () => {
  const { env, poll } = await setUp();
  await expect(poll({}, () => Promise.reject(new Error('No such run.')))).rejects.toThrow('No such run.');
  expect(env.clock.timerCount).toBe(0);
});

test('a long wait finds a commit whose notice was lost, long before it is over', async () => {
  const { env, poll, looked } = await setUp();
  const polling = poll({ ms: 3_600_000 });
  await looked(1);
  env.clock.advance(50_000);
  await looked(2);
  await storeCommit(env, { ...stream, version: 1 }, [{ type: 'Done' }]);
  env.clock.advance(50_000);
  expect(await polling).toBe('done');
  expect(env.clock.timerCount).toBe(0);
});

test('only a look that notices have woken may rest on a version, which is the highest of theirs', async () => {
  const env = await openTestEnvironment();
  const { signal } = new AbortController();
  const wanted = [];
  const polling = pollStream(
    env,
    stream,
    { ms: WAIT_MS, signals: { gone: signal, interrupted: () => signal } },
    async (isLast, recentVersion) => {
      if (wanted.push(recentVersion) > 1) return isLast || undefined;
      for (const version of [3, 2]) env.bus.publish({ ...stream, version });
      await new Promise(setImmediate);
    },
  );
  await expect.poll(() => wanted.length, { interval: 1 }).toBe(2);
  env.clock.advance(WAIT_MS);
  await polling;
  expect(wanted).toEqual([Number.POSITIVE_INFINITY, 3, Number.POSITIVE_INFINITY]);
});
