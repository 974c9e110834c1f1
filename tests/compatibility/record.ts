import { setTimeout as sleep } from 'node:timers/promises';
import {
  applyHarness,
  cancelRun,
  claimWork,
  closeSession,
  completeWork,
  createToken,
  forceCancelSubagentRun,
  getRun,
  hasEnded,
  type JsonObject,
  listRuns,
  listSessions,
  listSubagentRuns,
  putTrigger,
  revokeToken,
  startRun,
} from '@synod/contracts';
import { Memory } from '../fuzz/memory.ts';
import { MockRunner } from '../fuzz/mock-runner.ts';
import { setScene } from '../fuzz/scene.ts';
import { isolatedCluster, startServers } from '../servers/index.ts';
import { version } from '../support/cli.ts';
import { type BackingName, Deployment } from '../support/deployment.ts';
import { Synod, type TestClient } from '../support/synod.ts';
import { type Fixture, type Unfinished, writeFixture } from './fixture.ts';
import { readEverything } from './readings.ts';
import { copyOut } from './stored-data.ts';

/** Long enough for every list to catch up. */
const SETTLE_MS = 3000;
/** Makes a commit so large that it is stored as a blob. */
const LARGE_OUTPUT = { text: 'A long answer. '.repeat(20_000) };

async function startOne(client: TestClient, key: string, node: object): Promise<string> {
  const nodes = { only: node, done: { type: 'end' } };
  const document = { key, roles: { member: {} }, nodes, edges: [{ from: 'only', to: 'done' }] };
  await client.call(applyHarness, { document: JSON.stringify(document) });
  return (await client.call(startRun, { harness_id: key, idempotency_key: key })).run_id;
}

async function startLeased(client: TestClient, key: string): Promise<Unfinished['leased']> {
  const run_id = await startOne(client, key, {
    type: 'agent_task',
    role: 'member',
    config: { prompt: 'Go.' },
  });
  const { lease_token } = await client.call(claimWork, { run_id, agent_id: 'ada', wait_ms: 5000 });
  return { run_id, lease_token: lease_token ?? '' };
}

/** One of everything, and then an end to all that has a deadline, which would change by itself. */
async function makeHistory(admin: TestClient, runner: MockRunner): Promise<void> {
  await setScene((name: string, args: JsonObject) => admin.call(name, args), {
    runner,
    memory: new Memory(),
  });
  const { lease_token } = await startLeased(admin, 'large');
  await admin.call(completeWork, {
    lease_token,
    output: LARGE_OUTPUT,
    usage: { tokens: 1200, cost_usd: 0.25 },
  });
  await admin.call(putTrigger, {
    key: 'yearly',
    harness_id: 'gate',
    schedule: { cron: '0 0 1 1 *' },
    enabled: false,
  });

  await sleep(SETTLE_MS);
  for (const { run_id, status, parent_run_id } of (await admin.call(listRuns, {})).runs) {
    if (!hasEnded(status) && !parent_run_id) await admin.call(cancelRun, { run_id });
  }
  for (const { run_id, status } of (await admin.call(listSubagentRuns, {})).runs) {
    if (status !== 'COMPLETED') await admin.call(forceCancelSubagentRun, { run_id });
  }
  const { sessions } = await admin.call(listSessions, {});
  await Promise.all(sessions.map(({ session }) => admin.call(closeSession, { session })));
}

async function leaveUnfinished(client: TestClient): Promise<Unfinished> {
  const run_id = await startOne(client, 'gated', { type: 'human_gate' });
  const { approvals } = await client.call(getRun, { run_id });
  return {
    token: client.token,
    gated: { run_id, approval_id: approvals[0]?.approval_id ?? '' },
    leased: await startLeased(client, 'leased'),
  };
}

async function record(backing: BackingName, deployment: Deployment): Promise<Fixture> {
  await deployment.start();
  const synod = new Synod(backing);
  await synod.attach(deployment.access, { org: 'history' });
  const runner = new MockRunner(await synod.client('runner'));
  await makeHistory(synod.admin, runner).finally(() => runner.stop());
  const unfinished = await leaveUnfinished(await synod.client({ org: 'unfinished', roles: ['admin'] }));
  const revoked = await synod.admin.call(createToken, { name: 'revoked', roles: ['viewer'] });
  await synod.admin.call(revokeToken, { token_id: revoked.token_id });

  await sleep(SETTLE_MS);
  const readings = await readEverything(synod.admin);
  await Promise.all(deployment.processes().map((server) => server.stop('SIGTERM')));
  const tokens = { admin: synod.admin.token, revoked: revoked.token };
  return { data: await copyOut(deployment.storage), tokens, readings, unfinished };
}

const servers = await startServers();
try {
  for (const backing of ['embedded', 'cluster'] as const) {
    const cluster = backing === 'cluster' ? isolatedCluster(servers) : undefined;
    // The scene plays its runner only after each call has returned.
    const deployment = new Deployment({
      cluster,
      replicas: 1,
      together: true,
      settings: { SYNOD_MAX_WAIT_MS: '1000' },
    });
    const fixture = await record(backing, deployment).finally(() => deployment.remove());
    writeFixture(version, backing, fixture);
    console.log(`${version} on ${backing}: ${fixture.readings.length} readings.`);
  }
} finally {
  await servers.stop();
}
