import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemClock } from '@synod/eventing';
import { openEmbedded } from '@synod/eventing/embedded';
import { createLogger, createMetrics } from '@synod/telemetry';
import { expect, onTestFinished, test } from 'vitest';
import { decideApply } from './harness/lifecycle.ts';
import { Harnesses } from './harnesses.ts';
import { sample } from './testing/scenario.ts';

const key = 'a'.repeat(24);
const call = {
  key,
  operation: 'harness.apply',
  caller: { org: 'acme', principal: 'ada', groups: [], roles: ['builder'] },
};

async function openEnvironment() {
  const dir = await mkdtemp(join(tmpdir(), 'synod-builder-'));
  const log = createLogger('error');
  const backing = await openEmbedded({ dir, log });
  onTestFinished(() => backing.close().then(() => rm(dir, { recursive: true })));
  return { ...backing, clock: systemClock, log, metrics: createMetrics() };
}

const apply = (replica, description) =>
  replica.execute(
    call,
    {},
    {
      key,
      decide: (state) =>
        decideApply(state, { document: { ...sample, description }, publish: true }, call.caller),
      answer: ({ harness }) => harness.startable.at(-1),
    },
  );

test('replicas that apply at once give each document one version', async () => {
  const env = await openEnvironment();
  const replicas = Array.from({ length: 4 }, () => new Harnesses(env));
  expect(await Promise.all(replicas.map((replica) => apply(replica, 'same')))).toEqual([1, 1, 1, 1]);
  const versions = await Promise.all(replicas.map((replica, at) => apply(replica, `own ${at}`)));
  expect(versions.sort()).toEqual([2, 3, 4, 5]);
});

test('readers share a read of the store, but never one that began before they asked', async () => {
  const env = await openEnvironment();
  const writer = new Harnesses(env);
  await apply(writer, 'first');

  let [reads, began, release] = [0, undefined, undefined];
  const hasBegun = new Promise((resolve) => {
    began = resolve;
  });
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const slowStore = {
    async read(...args) {
      reads++;
      const commits = await env.events.read(...args);
      began();
      await released;
      return commits;
    },
  };
  const reader = new Harnesses({ ...env, events: slowStore });
  const early = reader.read({ org: 'acme' }, key);
  await hasBegun;
  await apply(writer, 'second');
  const late = Array.from({ length: 20 }, () => reader.read({ org: 'acme' }, key));
  release();

  const states = await Promise.all([early, ...late]);
  expect(states.map(({ harness }) => harness.startable.at(-1))).toEqual([1, ...Array(20).fill(2)]);
  expect(reads).toBe(2);
});
