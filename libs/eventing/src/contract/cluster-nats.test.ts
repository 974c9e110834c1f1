import { inspect } from 'node:util';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { canStartPrivateServers, freePort, isolatedCluster, startNats } from '@synod/tests/servers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openCluster, ServerAwayError } from '../cluster/index.ts';
import { closedAfterTest, log, servers } from './testing/backings.ts';
import { commitOf, MiB, newStream } from './testing/samples.ts';
import {
  aborted,
  eventually,
  outcomeOf,
  patiently,
  untilConsumed,
  waitingHandler,
} from './testing/signals.ts';

async function privateNats(args = []) {
  const nats = await startNats({ args });
  const cluster = isolatedCluster(servers);
  onTestFinished(() => nats.stop());
  onTestFinished(cluster.remove);
  const open = async (options = {}) =>
    closedAfterTest(await openCluster({ ...cluster, natsUrl: nats.url, log, ...options }));
  return { nats, open };
}

describe.skipIf(!servers || !(await canStartPrivateServers()))('NATS', () => {
  test('everything works again after NATS has lost all its data', async () => {
    const { nats, open } = await privateNats();
    const [{ bus: server }, { bus: client }] = [await open(), await open()];
    const { handler, begun } = waitingHandler();
    const [consumed, watched] = [[], []];
    await server.serve('builder', async (message, signal) =>
      message === 'wait' ? handler(message, signal) : message,
    );
    await server.consume('views', 'run', async (notices) => void consumed.push(...notices));
    server.watch({ category: 'run' }, (notice) => watched.push(notice));
    const inFlight = outcomeOf(client.request('builder', 'wait', patiently));
    const gone = await begun;

    await nats.kill();
    expect(await inFlight).toBe('unavailable');
    await aborted(gone);
    await expect(client.ping()).rejects.toThrow('not connected');
    expect(await outcomeOf(client.request('builder', 'hello', patiently))).toBe('unavailable');
    client.publish(commitOf(newStream({ category: 'run' }), 1));

    await nats.restart({ erase: true });
    await eventually(() => outcomeOf(client.request('builder', 'hello', patiently))).toBe('hello');
    await untilConsumed(client, 'run', consumed);
    expect(watched).not.toEqual([]);
    await client.ping();
  });

  test('a request past the limit is refused before it reaches a handler, and the next is served', async () => {
    const { bus } = await (await privateNats()).open();
    await bus.serve('gateway', async (message) => message.length);
    const lengthOf = (length) => outcomeOf(bus.request('gateway', 'x'.repeat(length), patiently));
    expect([await lengthOf(129 * MiB), await lengthOf(2 * MiB)]).toEqual(['unavailable', 2 * MiB]);
  });

  test('a consumer or a stream that is deleted is made again', async () => {
    const { nats, open } = await privateNats();
    const { bus } = await open({ namespace: undefined });
    const consumed = [];
    await bus.consume('views', 'run', async (notices) => void consumed.push(...notices));
    const manager = await jetstreamManager(closedAfterTest(await connect({ servers: nats.url })));
    await manager.consumers.delete('synod_commits_run', 'views');
    await untilConsumed(bus, 'run', consumed);
    await manager.streams.delete('synod_commits_run');
    await untilConsumed(bus, 'run', consumed);
  });

  test('namespaces share nothing', async () => {
    const { open } = await privateNats();
    const [one, two] = [await open({ namespace: 'one' }), await open({ namespace: 'two' })];
    await one.bus.serve('builder', async () => 'one');
    expect(await outcomeOf(two.bus.request('builder', null, patiently))).toBe('unavailable');
    await expect(open({ namespace: 'a.>' })).rejects.toThrow('namespace "a.>" is not valid');
  });

  test('a URL may list servers and hold credentials, which no error repeats', async () => {
    const { nats, open } = await privateNats(['--user', 'ada', '--pass', 'se@cret']);
    const { host } = new URL(nats.url);
    const { bus } = await open({ natsUrl: `nats://ada:se%40cret@127.0.0.1:${await freePort()}, ${host}` });
    await bus.ping();

    for (const options of [
      { natsUrl: `nats://ada:hunter2@${host}` },
      { natsUrl: 'nats://ada:hunter2@' },
      { natsUrl: `ada:se%40cret@${host}`, mongodbUrl: 'mongodb://ada:hunter2@/' },
    ]) {
      const error = await open(options).catch((thrown) => thrown);
      expect(error.message).toMatch(options.mongodbUrl ? /MongoDB URL/ : /NATS/);
      expect(error).not.toBeInstanceOf(ServerAwayError);
      expect(inspect(error)).not.toContain('hunter2');
    }
  });

  test('a server that cannot be reached is said to be away', async () => {
    const { open } = await privateNats();
    const nowhere = `127.0.0.1:${await freePort()}`;
    await Promise.all([
      expect(open({ natsUrl: nowhere })).rejects.toBeInstanceOf(ServerAwayError),
      expect(open({ mongodbUrl: `mongodb://${nowhere}` })).rejects.toBeInstanceOf(ServerAwayError),
    ]);
  });

  test('a URL may hold a token', async () => {
    const { nats, open } = await privateNats(['--auth', 'sesame']);
    await (await open({ natsUrl: nats.url.replace('//', '//sesame@') })).bus.ping();
    await expect(open()).rejects.toThrow('Could not connect to NATS');
  });
});
