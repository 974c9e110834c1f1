import { describe, expect, test } from 'vitest';
import { NatsBus } from '../cluster/nats/bus.ts';
import { Link } from '../cluster/nats/link.ts';
import { textOf } from '../cluster/nats/post.ts';
import { HEARTBEAT_MS, MAX_SILENCE_MS, parsePresence, presenceText } from '../cluster/nats/presence.ts';
import { TURN_MS } from '../cluster/nats/roster.ts';
import { ManualClock } from '../testing/manual-clock.ts';
import { log, servers } from './testing/backings.ts';
import { startPeer } from './testing/peer.ts';
import { unique } from './testing/samples.ts';
import { aborted, deferred, outcomeOf, patiently, waitingHandler } from './testing/signals.ts';

async function newCluster({ onTestFinished }, clock = undefined) {
  const cluster = { natsUrl: servers.natsUrl, namespace: unique() };
  const link = await Link.open(cluster.natsUrl, cluster.namespace, log, undefined, clock);
  const bus = new NatsBus(link);
  onTestFinished(() => bus.close());
  return {
    cluster,
    link,
    bus,
    ask: (message, affinity = 'any') => bus.request('builder', message, { ...patiently, affinity }),
  };
}

async function untilNobodyListens(link, subject) {
  const inbox = link.subjects.newInbox();
  let isUnheard = false;
  link.listen(inbox, () => {
    isUnheard = true;
  });
  while (!isUnheard) {
    link.send(subject, '', inbox);
    await link.flush();
  }
}

describe.skipIf(!servers)('processes that die or stall', () => {
  test.concurrent('a dead replica fails the request it took, new ones go to another, and a draining one is awaited', async (context) => {
    const { cluster, link, bus, ask } = await newCluster(context);
    const [begun, finish] = [deferred(), deferred()];
    const draining = await bus.serve('leases', () => begun.resolve() ?? finish.promise);
    const slow = bus.request('leases', null, patiently);
    await begun.promise;
    const drained = draining.close();

    const peer = await startPeer(context, { role: 'replica', cluster });
    const taken = outcomeOf(ask({ hang: true }));
    await peer.begun();
    await peer.kill();
    // Until NATS has seen the connection close, it passes requests into it, and nobody can tell that they were not begun.
    await untilNobodyListens(link, link.subjects.rollCall('builder'));
    const seen = [];
    await bus.serve('builder', async (message) => seen.push(message) && 'survivor');
    const affinities = [...'abcdefghijklmnopqrst'];
    expect(await Promise.all(affinities.map((affinity) => ask({}, affinity)))).toEqual(
      Array(20).fill('survivor'),
    );
    expect(await taken).toBe('unavailable');
    expect(seen).toEqual(Array(20).fill({}));

    finish.resolve('done');
    expect(await slow).toBe('done');
    await drained;
  });

  test.concurrent("a handler's signal aborts when its requester is killed", async (context) => {
    const { cluster, bus } = await newCluster(context);
    const { handler, begun } = waitingHandler();
    await bus.serve('builder', handler);
    const peer = await startPeer(context, { role: 'requester', cluster });
    const gone = await begun;
    expect(gone.aborted).toBe(false);
    await peer.kill();
    await aborted(gone);
  });

  test.concurrent('a replica or a requester that falls silent with its connection open is given up', async (context) => {
    const [one, two] = await Promise.all([newCluster(context), newCluster(context)]);
    const { handler, begun } = waitingHandler();
    await two.bus.serve('builder', handler);
    const [replica, requester] = await Promise.all([
      startPeer(context, { role: 'replica', cluster: one.cluster }),
      startPeer(context, { role: 'requester', cluster: two.cluster }),
    ]);
    const taken = outcomeOf(one.ask({ hang: true }));
    const [gone] = await Promise.all([begun, replica.begun()]);
    replica.freeze();
    requester.freeze();
    expect(await taken).toBe('unavailable');
    await aborted(gone);
  });

  test.concurrent('a busy replica is not taken for dead', async (context) => {
    const { cluster, ask } = await newCluster(context);
    await startPeer(context, { role: 'replica', cluster });
    expect(await ask({ busyMs: 2 * HEARTBEAT_MS })).toBe('peer');
  });

  test('a stall of our own is not taken for the death of a replica', async (context) => {
    const { cluster, ask } = await newCluster(context);
    await startPeer(context, { role: 'replica', cluster });
    await ask({});
    const reply = ask({ busyMs: HEARTBEAT_MS });
    await new Promise(setImmediate);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, MAX_SILENCE_MS + 100);
    expect(await reply).toBe('peer');
  });
});

describe.skipIf(!servers)('silence', () => {
  test('a replica leaves out every other heartbeat only while it has no call in hand', async (context) => {
    const clock = new ManualClock();
    const { link, bus, ask } = await newCluster(context, clock);
    const [begun, finish] = [deferred(), deferred()];
    await bus.serve('builder', () => begun.resolve() ?? finish.promise);
    const heard = [];
    link.listen(link.subjects.presence('builder'), (message) =>
      heard.push(parsePresence(textOf(message)).resting),
    );
    async function fourBeats() {
      heard.length = 0;
      for (let ms = 0; ms < 4 * HEARTBEAT_MS; ms += 250) {
        clock.advance(250);
        await link.flush();
        await new Promise(setImmediate);
      }
      return heard;
    }

    expect(await fourBeats()).toEqual([true, true]);
    const reply = ask({});
    await begun.promise;
    expect(await fourBeats()).toEqual([false, false, false, false]);
    finish.resolve('done');
    await reply;
  });

  test('time in which nothing comes from NATS counts against neither a replica nor a requester', async (context) => {
    const clock = new ManualClock();
    const { link, bus, ask } = await newCluster(context, clock);
    const [begun, finish] = [deferred(), deferred()];
    await bus.serve('builder', (_, gone) => begun.resolve(gone) ?? finish.promise);
    const reply = outcomeOf(ask({}));
    const gone = await begun.promise;
    // The timers run and nothing is read, as when NATS has stalled or our messages wait behind a backlog.
    for (let ms = 0; ms < 10 * MAX_SILENCE_MS; ms += 50) {
      clock.advance(50);
      await Promise.resolve();
    }
    await link.flush();
    finish.resolve('done');
    expect([await reply, gone.aborted]).toEqual(['done', false]);
  });

  test.for([false, true])(
    'a replica has its whole time of silence, and is given up at the next turn (resting: %s)',
    async (resting, context) => {
      const clock = new ManualClock();
      const { link, ask } = await newCluster(context, clock);
      const { subjects } = link;
      const taken = deferred();
      link.listen(subjects.replica('builder', 'mute'), taken.resolve, { isSole: true });
      link.listen(subjects.rollCall('builder'), () =>
        link.send(subjects.presence('builder'), presenceText({ id: 'mute', accepting: true, resting })),
      );
      const outcomes = [];
      void outcomeOf(ask({})).then((outcome) => outcomes.push(outcome));
      await taken.promise;
      await link.flush();
      const turn = async () => {
        clock.advance(TURN_MS);
        await link.flush();
        await new Promise(setImmediate);
      };

      for (let silentMs = resting ? -HEARTBEAT_MS : 0; silentMs < MAX_SILENCE_MS; silentMs += TURN_MS)
        await turn();
      expect(outcomes).toEqual([]);
      await turn();
      expect(outcomes).toEqual(['unavailable']);
    },
  );
});
