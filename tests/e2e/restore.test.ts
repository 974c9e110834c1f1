import { cpSync, rmSync } from 'node:fs';
import { SynodClient } from '@synod/client';
import { MongoClient } from 'mongodb';
import { expect, inject, onTestFinished, test } from 'vitest';
import { copyIn, copyOut } from '../compatibility/stored-data.ts';
import { isolatedCluster } from '../servers/index.ts';
import { Deployment, type Storage } from '../support/deployment.ts';
import { runCli } from '../support/index.ts';

/** Takes a backup, and gives the restore. Files are copied over those that are there, with their times. */
async function backUp(storage: Storage) {
  const { dataDir, mongodbUrl } = storage;
  if (mongodbUrl) {
    const dump = await copyOut(storage);
    return async () => {
      const client = new MongoClient(mongodbUrl);
      await client
        .db()
        .dropDatabase()
        .finally(() => client.close());
      await copyIn(storage, dump);
    };
  }
  const whole = { recursive: true, preserveTimestamps: true };
  cpSync(dataDir, `${dataDir}.backup`, whole);
  return async () => {
    cpSync(dataDir, `${dataDir}.replaced`, whole);
    for (const log of ['wal', 'shm']) rmSync(`${dataDir}/synod.db-${log}`, { force: true });
    cpSync(`${dataDir}.backup`, dataDir, whole);
  };
}

test.each(Object.keys(inject('deployments')))(
  'a restore brings no revoked token back (%s)',
  async (backing) => {
    const cluster = backing === 'cluster' ? isolatedCluster(inject('servers')) : undefined;
    const deployment = new Deployment({ cluster, replicas: 1, together: true });
    onTestFinished(() => deployment.remove());
    const [gateway] = deployment.processes('gateway');
    await gateway.start();
    const { dataDir } = deployment.storage;
    const variables = { SYNOD_URL: gateway.url, SYNOD_TOKEN: deployment.access.adminToken };
    const as = (token) => new SynodClient({ url: gateway.url, token });
    const admin = as(variables.SYNOD_TOKEN);
    const create = (org) => admin.call('admin.create_token', { name: 'agent', org, roles: ['viewer'] });
    const [kept, leaked] = [await create('default'), await create('acme')];
    const verdict = ({ token }) =>
      as(token)
        .call('auth.whoami')
        .then(
          () => 'accepted',
          ({ message }) => /suspended|revoked/.exec(message)?.[0],
        );
    const verdicts = () => Promise.all([kept, leaked].map(verdict));

    await gateway.stop('SIGTERM');
    const restore = await backUp(deployment.storage);
    await gateway.start();
    expect(await verdicts()).toEqual(['accepted', 'accepted']);
    await admin.call('admin.revoke_token', { token_id: leaked.token_id });
    await gateway.stop('SIGTERM');
    await restore();
    await gateway.start();

    expect(await verdicts()).toEqual(['suspended', 'suspended']);
    expect(await runCli(['tokens', 'resume', '--from', `${dataDir}.misspelt`], variables)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Nothing was resumed'),
    });
    const revocations = cluster ? ['--revoke', leaked.token_id] : ['--from', `${dataDir}.replaced`];
    expect((await runCli(['tokens', 'resume', ...revocations], variables)).stdout).toMatch(
      /resumed: \d, revoked: 1/,
    );
    await expect.poll(verdicts).toEqual(['accepted', 'revoked']);
  },
);
