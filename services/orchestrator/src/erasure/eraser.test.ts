import {
  artifactIdOf,
  ERASE_AGAIN_MS,
  ERASURE_EFFECT,
  erasureMethods,
  ledgerMethods,
  newKey,
  noFindings,
  tryEffect,
} from '@synod/contracts';
import { callMethod, handleMethod, serve, sha256, tombstoneContent, tombstoneOf } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Artifacts } from '../artifacts/artifacts.ts';
import { startOrchestrator } from '../index.ts';

const org = 'acme';

/** A stream that an admin has had sealed, with the test in the parts of the projector and the lease manager. */
async function sealed(category) {
  const env = await openTestEnvironment();
  // The blob store dates its files by the real clock.
  env.clock.jump(Date.now() - env.clock.now());
  const artifactKeys = [];
  const projector = await serve(env, 'projector', [
    handleMethod(ledgerMethods.book, async () => ({})),
    handleMethod(erasureMethods.eraseRows, async () => ({})),
    handleMethod(erasureMethods.artifactsOf, async () => ({ keys: artifactKeys })),
  ]);
  onTestFinished(projector.stop);
  onTestFinished((await startOrchestrator(env)).stop);

  const stream = { org, category, key: newKey(env.clock.now()) };
  await storeCommit(env, { ...stream, version: 1 }, []);
  const tombstone = { erased_at_ms: env.clock.now(), last_version: 1, pending: { is_lasting: true } };
  await env.events.append({ ...stream, version: 2, id: 'seal', ...tombstoneContent(tombstone) });

  const erase = async () =>
    (await callMethod(env.bus, tryEffect, { ...stream, effect_id: ERASURE_EFFECT }, stream.key)).due_at_ms;
  const put = (id, value) => env.blobs.put({ org, id }, Buffer.from(JSON.stringify(value)));
  const blobsAfterSecondClearing = async () => {
    env.clock.jump(ERASE_AGAIN_MS);
    expect(await erase()).toBeNull();
    const ids = [];
    for await (const { id } of env.blobs.storedIn({ fromMs: 0, toMs: env.clock.now() })) ids.push(id);
    return ids;
  };
  return { env, stream, artifactKeys, erase, put, blobsAfterSecondClearing };
}

test('an erasure stays pending until no write that began before it can land', async () => {
  const { env, stream, erase } = await sealed('task');
  const dueAtMs = env.clock.now() + ERASE_AGAIN_MS;
  expect(await erase()).toBe(dueAtMs);
  env.clock.jump(ERASE_AGAIN_MS - 1);
  expect(await erase()).toBe(dueAtMs);
  env.clock.jump(1);
  expect(await erase()).toBeNull();
  expect(tombstoneOf((await env.events.read(stream, 0)).at(-1))).not.toHaveProperty('pending');
});

test.each([
  ['task', (key) => `report_${key}_1`],
  ['session', (key) => `session_${key}_1`],
  ['artifact', artifactIdOf],
])('a blob that lands after its %s was cleared is removed', async (category, idOf) => {
  const { stream, erase, put, blobsAfterSecondClearing } = await sealed(category);
  await erase();
  await put(idOf(stream.key), { findings: noFindings() });
  expect(await blobsAfterSecondClearing()).toEqual([]);
});

test("a task's erasure goes on past a report whose removal was cut off", async () => {
  const { env, stream, erase, blobsAfterSecondClearing } = await sealed('task');
  // As a store lists it that keeps a blob in parts.
  env.blobs.startingWith = async ({ org }) => [{ org, id: `report_${stream.key}_1` }];
  expect(await erase()).toBe(env.clock.now() + ERASE_AGAIN_MS);
  expect(await blobsAfterSecondClearing()).toEqual([]);
});

test('an artifact that is recorded after its run was cleared is erased', async () => {
  const { env, artifactKeys, erase, blobsAfterSecondClearing } = await sealed('run');
  await erase();
  const artifacts = new Artifacts(env);
  const key = newKey(env.clock.now());
  await artifacts.store({ org, key, name: 'late', actor: { principal: 'ada' } }, 'Secret.');
  artifactKeys.push(key);
  expect(await blobsAfterSecondClearing()).toEqual([]);
  expect(JSON.stringify(await env.events.read({ org, category: 'artifact', key }, 0))).not.toContain('late');
});

test("the blob of a large commit that was never stored goes with its stream, and another's stays", async () => {
  const { env, stream, erase, put, blobsAfterSecondClearing } = await sealed('run');
  await erase();
  await put(`commit_${sha256('own')}`, { ...stream, version: 2, id: 'own' });
  await put(`commit_${sha256('other')}`, {
    ...stream,
    key: newKey(env.clock.now()),
    version: 1,
    id: 'other',
  });
  expect(await blobsAfterSecondClearing()).toEqual([`commit_${sha256('other')}`]);
});
