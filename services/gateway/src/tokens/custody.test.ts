import { expect, test } from 'vitest';
import { openGateway, openRig } from '../testing/rig.ts';

/** One store with tokens in two organisations. `asCopy` is a gateway that finds it to be another copy. */
async function open() {
  const { env } = await openRig();
  const asCopy = (copyId) => openGateway(env, { copyId });
  const original = await asCopy('original');
  const create = (org, roles = ['viewer']) =>
    original.admin.call('admin.create_token', { name: 'a', org, roles });
  const tokens = [await create('default'), await create('acme'), await create('acme', ['admin'])];
  const works = ({ as }, some = tokens) =>
    Promise.all(
      some.map(({ token }) =>
        as(token)
          .call('auth.whoami')
          .then(
            () => true,
            ({ message }) => /suspended|revoked/.exec(message)[0],
          ),
      ),
    );
  return { env, original, asCopy, tokens, works };
}

test('a copy suspends the tokens that came with it, until they are resumed, and no new one', async () => {
  const { asCopy, tokens, works } = await open();
  const copy = await asCopy('copy');
  const fresh = await copy.admin.call('admin.create_token', { name: 'b', roles: ['viewer'] });
  expect(await works(copy, [...tokens, fresh])).toEqual(['suspended', 'suspended', 'suspended', true]);
  expect((await copy.admin.call('admin.list_tokens')).tokens.map(({ suspended }) => suspended)).toEqual([
    false,
    true,
  ]);

  await expect(copy.admin.call('admin.resume_tokens', { revoke: ['ci'] })).rejects.toMatchObject({
    code: 'not_found',
  });
  expect(await copy.admin.call('admin.resume_tokens', { revoke: [tokens[1].token_id] })).toEqual({
    resumed: 2,
    revoked: 1,
  });
  await expect.poll(() => works(copy)).toEqual([true, 'revoked', true]);
  expect(await copy.admin.call('admin.resume_tokens')).toEqual({ resumed: 0, revoked: 0 });
  expect(await works(await asCopy('copy'))).toEqual([true, 'revoked', true]);
  expect(await works(await asCopy('third'))).toEqual(['suspended', 'revoked', 'suspended']);
});

test("an organisation's admin suspends only its own tokens", async () => {
  const { original, tokens, works } = await open();
  const owner = original.as(tokens[2].token);
  await expect(owner.call('admin.suspend_tokens', { org: 'default' })).rejects.toMatchObject({
    code: 'auth.forbidden',
  });
  expect(await owner.call('admin.suspend_tokens')).toEqual({ suspended: 2 });
  await expect.poll(() => works(original)).toEqual([true, 'suspended', 'suspended']);
});
