import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { canStartPrivateServers, startNatsCluster } from '@synod/tests/servers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openBusClient } from '../cluster/client.ts';
import { closedAfterTest, log } from './testing/backings.ts';
import { commitOf, newStream } from './testing/samples.ts';
import { deferred, eventually, outcomeOf, patiently, untilConsumed } from './testing/signals.ts';

// The tests share one cluster, and each leaves it as the next one needs it.
describe.skipIf(!(await canStartPrivateServers()))('a NATS cluster of three', () => {
  let nodes: Awaited<ReturnType<typeof startNatsCluster>>;
  let admin: Awaited<ReturnType<typeof connect>>;
  let manager: Awaited<ReturnType<typeof jetstreamManager>>;

  beforeAll(async () => {
    nodes = await startNatsCluster();
    admin = await connect({ servers: nodes[0].url });
    manager = await jetstreamManager(admin, { checkAPI: false, timeout: 500 });
  });
  afterAll(async () => {
    await admin.close();
    await Promise.all(nodes.map((node) => node.stop()));
  });

  async function open(node) {
    return closedAfterTest(await openBusClient({ natsUrl: node.url, namespace: 'synod', log })).bus;
  }

  async function consume(bus, category) {
    const notices = [];
    await bus.consume('views', category, async (batch) => void notices.push(...batch));
    return notices;
  }

  const copiesIn = ({ cluster }) =>
    cluster.leader ? 1 + (cluster.replicas ?? []).filter(({ current }) => current).length : 0;

  async function untilReplicated(category) {
    const name = `synod_commits_${category}`;
    await eventually(() => manager.streams.info(name).then(copiesIn)).toBe(3);
    await eventually(() => manager.consumers.info(name, 'views').then(copiesIn)).toBe(3);
  }

  test('a new stream has three replicas, though its consumer started before JetStream had a leader', async () => {
    const bus = await open(nodes[0]);
    await untilConsumed(bus, 'run', await consume(bus, 'run'));
    await untilReplicated('run');
  });

  test('a stream of one replica is given three, by members that start together', async () => {
    const name = 'synod_commits_task';
    await manager.streams.add({ name, subjects: ['synod.commit.task.>'] });
    await manager.consumers.add(name, { durable_name: 'views', ack_policy: 'all', deliver_policy: 'new' });
    const buses = await Promise.all(nodes.map(open));
    const notices = [];
    await Promise.all(
      buses.map((bus) => bus.consume('views', 'task', async (batch) => void notices.push(...batch))),
    );
    await untilReplicated('task');
    await untilConsumed(buses[0], 'task', notices);
  });

  test('processes leave a lame duck for a server that it told them of, and fail no call', async () => {
    const [server, client] = [await open(nodes[2]), await open(nodes[2])];
    const [begun, finish] = [deferred(), deferred()];
    const watched = [];
    server.watch({ category: 'note' }, (notice) => watched.push(notice));
    await server.serve('builder', async (message) => {
      if (message !== 'wait') return message;
      begun.resolve();
      return finish.promise;
    });
    const inHand = outcomeOf(client.request('builder', 'wait', patiently));
    await begun.promise;

    // Replies go to an inbox for each connection, and a replica has a subject for each.
    const routes = new Set();
    admin.subscribe('synod.service.builder.*.replica.*', {
      callback: (_, { subject, reply }) => routes.add(subject).add(reply.replace(/\.\d+$/, '')),
    });
    const outcomes = new Set();
    const callUntil = (count) =>
      eventually(async () => {
        outcomes.add(await outcomeOf(client.request('builder', 'hello', patiently)));
        return routes.size;
      }).toBe(count);
    await callUntil(2);
    nodes[2].enterLameDuckMode();
    await callUntil(4);
    finish.resolve('done');
    expect(await inHand).toBe('done');

    await nodes[2].kill();
    await callUntil(4);
    expect(outcomes).toEqual(new Set(['hello']));
    const commit = commitOf(newStream({ category: 'note' }), 1);
    client.publish(commit);
    await eventually(() => watched).toContainEqual(commit);
  });

  test('while a node is down, consumers start and get notices, also of a stream that is new', async () => {
    await nodes[2].kill();
    const bus = await open(nodes[1]);
    await Promise.all(
      ['run', 'task', 'board'].map(async (category) =>
        untilConsumed(bus, category, await consume(bus, category)),
      ),
    );
  });
});
