import { randomBytes } from 'node:crypto';
import { createToken, limits, listProjects, serviceNames } from '@synod/contracts';
import { callOperation, sha256, systemClock } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { overBus } from '@synod/runner';
import { expect, onTestFinished, test } from 'vitest';
import { startServices } from '../host/services.ts';

async function open() {
  const env = { ...(await openTestEnvironment()), clock: systemClock };
  const services = await startServices(serviceNames, env, {
    gateway: { adminToken: 'first', maxWaitMs: 0, version: '1' },
  });
  onTestFinished(() => services.stop());
  const { token } = await overBus(env.bus, 'first').call(createToken, { name: 'runner', roles: ['runner'] });
  return { bus: env.bus, runner: overBus(env.bus, token) };
}

test('artifacts up to their limit go both ways over the bus', async () => {
  const { runner } = await open();
  for (const bytes of [
    randomBytes(limits.artifact_bytes.max),
    Buffer.from(`\ufeff${'語'.repeat(1e6)}`),
    Buffer.alloc(0),
  ]) {
    const { artifact_id } = await runner.upload({ name: 'file' }, bytes);
    expect(sha256(await runner.download(artifact_id))).toBe(sha256(bytes));
  }
});

test("a client on the gateway's subjects has its token's roles and no others", async () => {
  const { bus, runner } = await open();
  await expect(runner.call(listProjects, {})).rejects.toMatchObject({ code: 'auth.forbidden' });
  await expect(overBus(bus, 'wrong').call(listProjects, {})).rejects.toMatchObject({ code: 'auth.required' });
  const caller = { org: 'default', principal: 'admin', groups: [], roles: ['admin'] };
  const unchecked = callOperation(
    bus,
    createToken,
    { name: 'x', roles: ['admin'], groups: [] },
    { key: 'k', caller },
  );
  await expect(unchecked).rejects.toMatchObject({ code: 'unavailable' });
});
