import { Refusal, resolveVersion } from '@synod/contracts';
import { handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Versions } from './versions.ts';

const wanted = {
  org: 'acme',
  starter: { principal: 'ada', groups: [], roles: ['operator'] },
  harness_id: 'review',
};

/** A builder that numbers its answers, and whose harness is changed with no notice. */
async function setUp({ restsOnOneStream = true } = {}) {
  const env = await openTestEnvironment();
  let version = 0;
  let answers = 0;
  const change = () =>
    storeCommit(env, { org: 'acme', category: 'harness', key: 'k', version: ++version }, []);
  await change();
  const builder = await serve(env, 'builder', [
    handleMethod(resolveVersion, async ({ starter }) => {
      if (!starter.roles.includes('operator')) throw new Refusal('auth.forbidden', 'No.', 'Ask.');
      return { version: ++answers, rests_on: restsOnOneStream ? { key: 'k', version } : undefined };
    }),
  ]);
  onTestFinished(builder.stop);
  const versions = new Versions(env);
  return { change, resolve: (request = wanted) => versions.resolve(request) };
}

test("the builder's answer serves until its harness changes, even if no notice says so", async () => {
  const { change, resolve } = await setUp();
  expect([await resolve(), await resolve()]).toEqual([{ version: 1 }, { version: 1 }]);
  await change();
  expect([await resolve(), await resolve()]).toEqual([{ version: 2 }, { version: 2 }]);
});

test('an answer does not serve a starter with other roles', async () => {
  const { resolve } = await setUp();
  await resolve();
  const viewer = { ...wanted, starter: { ...wanted.starter, roles: ['viewer'] } };
  await expect(resolve(viewer)).rejects.toMatchObject({ code: 'auth.forbidden' });
});

test('an answer that rests on several harnesses is asked for each time', async () => {
  const { resolve } = await setUp({ restsOnOneStream: false });
  expect([await resolve(), await resolve()]).toEqual([{ version: 1 }, { version: 2 }]);
});
