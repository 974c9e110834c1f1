import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '@nats-io/transport-node';
import { SynodClient } from '@synod/client';
import { cancelSubagentRun, createToken, serviceNames } from '@synod/contracts';
import { natsAddress } from '@synod/eventing/cluster';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { canStartPrivateServers, isolatedCluster, type LocalServer, startNats } from '../servers/index.ts';
import { Deployment } from '../support/deployment.ts';
import { repositoryRoot } from '../support/index.ts';
import { TestRunner } from '../support/runner.ts';
import { LINGER, lingering, queue, run } from './steps/tasks.ts';

/** The chart's users, and one more that has the runner's permissions under its own name. */
const chartsUsers = /^authorization \{.*/ms
  .exec(readFileSync(join(repositoryRoot, 'deploy/helm/synod/files/nats.conf'), 'utf8'))[0]
  .replaceAll(/\$QUOTED_\w+/g, 'x');
const permissions = /permissions: \{[^}]*\}/.exec(chartsUsers)[0].replaceAll('runner', 'neighbour');
const config = chartsUsers.replace('users: [', `users: [\n{ user: neighbour, password: x, ${permissions} }`);

const innerServices = serviceNames.filter((name) => name !== 'gateway');
const closed = {
  publish: [
    ...innerServices.flatMap((name) => [
      `synod.service.${name}.v2.roll_call`,
      `synod.service.${name}.v2.replica.1`,
    ]),
    'synod.service.gateway.presence',
    'synod.commit.run.default.1',
    'synod.broadcast.mcp_cancelled',
    'synod.reply.neighbour.1.1',
    'synod.reply.services.1.1',
    '$JS.API.STREAM.LIST',
  ],
  subscription: [
    ...innerServices.map((name) => `synod.service.${name}.>`),
    'synod.service.gateway.replica.>',
    'synod.commit.>',
    'synod.broadcast.>',
    'synod.reply.>',
    'synod.reply.*.*.*',
    'synod.reply.services.>',
    'synod.reply.runner.>',
    '_INBOX.>',
    '>',
  ],
};

const canRun = 'cluster' in inject('deployments') && (await canStartPrivateServers());

describe.runIf(canRun)("under the chart's NATS users", () => {
  const cleanUps = [];
  let nats: LocalServer;
  let admin: SynodClient;
  let runner: TestRunner;
  const as = (user) => nats.url.replace('//', `//${user}:x@`);

  async function connectAs(user) {
    const connection = await connect(natsAddress(as(user)));
    cleanUps.push(() => connection.close());
    return connection;
  }

  beforeAll(async () => {
    const dir = mkdtempSync(join(tmpdir(), 'synod-nats-'));
    cleanUps.push(() => rmSync(dir, { recursive: true }));
    writeFileSync(join(dir, 'nats.conf'), config);
    nats = await startNats({ args: ['--config', join(dir, 'nats.conf')] });
    cleanUps.push(() => nats.stop());

    const cluster = { ...isolatedCluster(inject('servers')), natsUrl: as('services'), namespace: 'synod' };
    const deployment = new Deployment({ cluster, replicas: 1, together: true });
    cleanUps.push(() => deployment.remove());
    await deployment.start();
    admin = new SynodClient({ url: deployment.access.gatewayUrls[0], token: deployment.access.adminToken });
    const { token } = await admin.call(createToken, { name: 'runner', roles: ['runner'] });
    runner = new TestRunner({}, { SYNOD_URL: as('runner'), SYNOD_TOKEN: token });
    cleanUps.push(() => runner.remove());
    await runner.process.start();
  });

  afterAll(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });

  test("a runner works, and another runner's user hears none of it", async () => {
    const neighbour = await connectAs('neighbour');
    const inboxes = neighbour.subscribe('synod.reply.neighbour.>');
    await neighbour.flush();

    // Both the prompt and the file pass what one NATS message holds.
    const prompt = `/* ${'p'.repeat(1_048_000)} */ fs.writeFileSync('f', Buffer.alloc(2e6));
    console.log('ACTIONS_JSON: {"upload_files": ["f"]}')`;
    expect(await run(admin, { prompt, project: 'shop', mode: 'workspace-write' })).toMatchObject({
      artifacts: [{ size: 2e6 }],
    });
    const run_id = await queue(admin, { prompt: LINGER, project: 'shop' });
    await lingering(admin, run_id);
    expect(await admin.call(cancelSubagentRun, { run_id })).toMatchObject({ status: 'CANCELLED' });
    expect(runner.process.log()).toBe('');

    await neighbour.flush();
    expect([inboxes.isClosed(), inboxes.getReceived()]).toEqual([false, 0]);
  });

  test('a runner that shares the user hears the replies to another only as ciphertext, and none of its requests', async () => {
    const twin = await connectAs('runner');
    const heard = [];
    twin.subscribe('synod.reply.runner.>', { callback: (_, { data }) => heard.push(Buffer.from(data)) });
    const requests = twin.subscribe('synod.service.gateway.replica.>');
    await expect(requests.closed).resolves.toMatchObject({
      message: expect.stringContaining('Permissions Violation'),
    });

    expect(await run(admin, { prompt: "console.log('a private prompt')", project: 'shop' })).toMatchObject({
      summary: 'a private prompt',
    });
    await twin.flush();
    expect(heard.filter((data) => data.length > 200)).not.toEqual([]);
    expect(Buffer.concat(heard).toString('latin1')).not.toMatch(
      /private prompt|lease_token|synod_default_|"result"/,
    );
  });

  test("the server refuses a runner's user on the inner subjects, and on the inboxes of others", async () => {
    const neighbour = await connectAs('neighbour');
    const refused = { publish: [], subscription: [] };
    const statuses = neighbour.status();
    for (const subject of closed.publish) neighbour.publish(subject);
    for (const subject of closed.subscription) neighbour.subscribe(subject, { callback() {} });
    const closing = neighbour.flush().then(() => neighbour.close());
    for await (const { error } of statuses) if (error) refused[error.operation].push(error.subject);
    await closing;
    expect(refused).toEqual(closed);
  });
});
