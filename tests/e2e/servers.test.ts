import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { canStartPrivateServers, isolatedCluster, startNats } from '../servers/index.ts';
import { ServerProcess } from '../support/index.ts';

const servers = inject('servers');

test.skipIf(!servers || !(await canStartPrivateServers()))(
  'a service waits for a server that is away, and can be stopped meanwhile',
  async () => {
    const dir = mkdtempSync(join(tmpdir(), 'synod-servers-'));
    const cluster = isolatedCluster(servers);
    const nats = await startNats();
    await nats.kill();
    const variables = { SYNOD_MONGODB_URL: cluster.mongodbUrl, SYNOD_NATS_URL: nats.url };
    const [patient, stopped] = ['projector', 'builder'].map(
      (name) => new ServerProcess({ args: ['serve', name], variables, logFile: join(dir, name) }),
    );
    onTestFinished(async () => {
      await Promise.all([patient.stop('SIGKILL'), stopped.stop('SIGKILL'), nats.stop()]);
      await cluster.remove();
      rmSync(dir, { recursive: true });
    });

    const starts = Promise.allSettled([patient.start(), stopped.start()]);
    for (const server of [patient, stopped]) {
      await expect.poll(() => server.log()).toMatch(/Could not connect to NATS.*Waiting for a server/);
    }
    expect(await stopped.stop('SIGTERM')).toBe(0);
    await nats.start();
    expect(await starts).toMatchObject([{ status: 'fulfilled' }, { status: 'rejected' }]);
    expect((await fetch(`${patient.url}/readyz`)).status).toBe(200);
  },
);
