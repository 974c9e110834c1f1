import { event, streamKind } from '@synod/contracts';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { openTestEnvironment, storeCommit } from '../testing/index.ts';
import { Tracker } from './tracker.ts';

const SWEEP_MS = 1000;
const CHECKPOINT_SWEEPS = 5;

/** Streams of words. `end` ends one, and those in `unreadable` make the fold throw. */
async function setUp() {
  const env = await openTestEnvironment();
  const unreadable = new Set(['bad']);
  const tried = [];
  const fold = {
    kind: streamKind('note', z.discriminatedUnion('type', [event('Noted', {})])),
    initial: () => [],
    evolve(words, { word }) {
      tried.push(word);
      if (unreadable.has(word)) throw new Error('Unreadable.');
      return [...words, word];
    },
  };

  async function start({ name = 'notes', ...ports } = {}) {
    const seen = {};
    const tracker = new Tracker(
      { ...env, ...ports },
      {
        name,
        fold,
        isLive: (words) => !words.includes('end'),
        changed({ stream, state }) {
          seen[stream.key] = state.join(' ');
        },
        dropped() {},
      },
    );
    const { stop } = await tracker.start();
    onTestFinished(stop);
    return { seen, stop };
  }

  const store = (key, version, word) =>
    storeCommit(env, { org: 'acme', category: 'note', key, version }, [{ type: 'Noted', word }]);
  const sweep = async (times = 1) => {
    for (let turn = 0; turn < times; turn++) await env.clock.turn(SWEEP_MS);
  };
  const parked = async () => Number(/^synod_parked_streams\S* (\d+)/m.exec(await env.metrics.render())?.[1]);
  return { env, unreadable, tried, start, store, sweep, parked };
}

const eventually = (look) => expect.poll(look, { interval: 1 });

describe('following streams', () => {
  test('it has caught up with the store by the time that it has started', async () => {
    const { start, store } = await setUp();
    const keys = Array.from({ length: 150 }, (_, index) => `s${index}`);
    await Promise.all(keys.map((key) => store(key, 1, key)));
    expect((await start()).seen).toEqual(Object.fromEntries(keys.map((key) => [key, key])));
  });

  test('repeated and reordered notices apply each commit once, in order, without a sweep', async () => {
    const { env, tried, start, store } = await setUp();
    const { seen } = await start();
    const [one, two, three] = [
      await store('a', 1, 'one'),
      await store('a', 2, 'two'),
      await store('a', 3, 'end'),
    ];
    for (const commit of [one, one, three, two, three, await store('b', 1, 'last')]) env.bus.publish(commit);

    await eventually(() => seen).toEqual({ a: 'one two end', b: 'last' });
    expect(tried.toSorted()).toEqual(['end', 'last', 'one', 'two']);
  });

  test('a commit that was never published is found by the next sweep', async () => {
    const { start, store, sweep } = await setUp();
    await store('a', 1, 'one');
    const { seen } = await start();
    await Promise.all([store('a', 2, 'two'), store('b', 1, 'new')]);
    expect(seen).toEqual({ a: 'one' });
    await sweep();
    expect(seen).toEqual({ a: 'one two', b: 'new' });
  });

  test('a stream that has ended is replayed whole if it moves again', async () => {
    const { start, store, sweep } = await setUp();
    await store('a', 1, 'end');
    const { seen } = await start();
    await store('a', 2, 'afterword');
    await sweep();
    expect(seen).toEqual({ a: 'end afterword' });
  });

  test('a restart loads the live streams and what came since, and reads no stream that had ended', async () => {
    const { start, store, sweep } = await setUp();
    await Promise.all([store('live', 1, 'one'), store('ends', 1, 'one'), store('ended', 1, 'end')]);
    const first = await start();
    await sweep(CHECKPOINT_SWEEPS);
    await store('ends', 2, 'end');
    await sweep(CHECKPOINT_SWEEPS);
    await store('recent', 1, 'one');
    await sweep();
    await first.stop();
    await store('meanwhile', 1, 'one');

    expect((await start()).seen).toEqual({ live: 'one', recent: 'one', meanwhile: 'one' });
    expect((await start({ name: 'another' })).seen).toHaveProperty('ended');
  });

  test('a restart writes no mark for a stream that has not moved', async () => {
    const { env, start, store, sweep } = await setUp();
    await Promise.all([store('still', 1, 'one'), store('moves', 1, 'one')]);
    const first = await start();
    await sweep(CHECKPOINT_SWEEPS);
    await first.stop();
    await store('moves', 2, 'two');

    const written = [];
    const views = Object.create(env.views);
    views.put = (view, rows) => {
      if (view.name === 'live_streams') written.push(...rows.map(({ id }) => id));
      return env.views.put(view, rows);
    };
    await start({ views });
    await sweep(CHECKPOINT_SWEEPS);
    expect(written).toEqual(['notes/moves']);
  });

  test('an outage of the store parks nothing, and loses nothing', async () => {
    const { env, start, store, sweep, parked } = await setUp();
    let isAway = false;
    const failing = (port, name) =>
      Object.create(port, {
        [name]: { value: (...args) => (isAway ? Promise.reject(new Error('Away.')) : port[name](...args)) },
      });
    const { seen } = await start({ events: failing(env.events, 'read'), views: failing(env.views, 'put') });
    await store('a', 1, 'one');

    isAway = true;
    await sweep(2 * CHECKPOINT_SWEEPS);
    expect([seen, await parked()]).toEqual([{}, 0]);
    isAway = false;
    await sweep();
    expect(seen).toEqual({ a: 'one' });
  });
});

describe('a bad stream', () => {
  test('is parked and counted, and stops nothing else', async () => {
    const { start, store, sweep, parked } = await setUp();
    await Promise.all([store('a', 1, 'one'), store('b', 1, 'bad'), store('c', 1, 'one')]);
    const { seen } = await start();
    await Promise.all([store('b', 2, 'two'), store('c', 2, 'two')]);
    await sweep();
    expect(seen).toEqual({ a: 'one', c: 'one two' });
    expect(await parked()).toBe(1);
  });

  test('is tried again at gaps that double, up to a minute', async () => {
    const { tried, start, store, sweep } = await setUp();
    await store('b', 1, 'bad');
    await start();
    const retriedAtSec = [];
    for (let second = 1; second <= 190; second++) {
      tried.length = 0;
      await sweep();
      if (tried.length > 0) retriedAtSec.push(second);
    }
    expect(retriedAtSec).toEqual([1, 3, 7, 15, 31, 63, 123, 183]);
  });

  test('is not forgotten by a restart just after it was taken up', async () => {
    const { unreadable, start, store, sweep } = await setUp();
    await store('b', 1, 'bad');
    const first = await start();
    await sweep(CHECKPOINT_SWEEPS);
    await first.stop();
    unreadable.clear();
    const second = await start();
    await sweep();
    await second.stop();
    expect([second.seen, (await start()).seen]).toEqual([{ b: 'bad' }, { b: 'bad' }]);
  });

  test('stays parked across a restart, and is taken up whole once it can be read', async () => {
    const { unreadable, start, store, sweep, parked } = await setUp();
    await store('b', 1, 'bad');
    const first = await start();
    await store('b', 2, 'end');
    await sweep(CHECKPOINT_SWEEPS);
    await first.stop();

    unreadable.clear();
    const second = await start();
    expect(await parked()).toBe(1);
    await sweep();
    expect([second.seen, await parked()]).toEqual([{ b: 'bad end' }, 0]);

    await second.stop();
    await start();
    expect(await parked()).toBe(0);
  });
});
