import { text } from 'node:stream/consumers';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { callerMayRead } from './access.ts';
import { Artifacts } from './artifacts.ts';

const actor = { principal: 'runner' };
const log = { org: 'acme', key: 'a'.repeat(24), actor, name: 'log' };

test('a delegate may read an artifact once it is one of its readers', async () => {
  const artifacts = new Artifacts(await openTestEnvironment());
  const { artifact_id } = await artifacts.store({ ...log, readers: ['first'] }, 'line');
  async function allowed() {
    const artifact = await artifacts.load('acme', artifact_id);
    return ['first', 'second', 'third'].filter((principal) =>
      callerMayRead({ principal, roles: ['delegate'] }, artifact),
    );
  }
  expect(await allowed()).toEqual(['first']);
  await artifacts.share('acme', artifact_id, ['second'], actor);
  expect(await allowed()).toEqual(['first', 'second']);
});

test('storing under one key again, on another replica, gives the same artifact', async () => {
  const env = await openTestEnvironment();
  const first = await new Artifacts(env).store(log, 'line');
  expect(await new Artifacts(env).store(log, 'line')).toEqual(first);
  expect(await text(await new Artifacts(env).open('acme', first.artifact_id))).toBe('line');
});

test.each(['../other/x', `run_${log.key}`, `artifact_${log.key}_1`])('%s names no artifact', async (id) => {
  const artifacts = new Artifacts(await openTestEnvironment());
  await artifacts.store(log, 'line');
  expect(await artifacts.find('acme', id)).toBeUndefined();
  await expect(artifacts.open('acme', id)).rejects.toMatchObject({ code: 'not_found' });
  await expect(artifacts.share('acme', id, ['x'], actor)).rejects.toMatchObject({ code: 'not_found' });
});
