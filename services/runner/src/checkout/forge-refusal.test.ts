import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Git } from '../workspace/git.ts';
import { folderWith } from '../workspace/testing/folders.ts';
import { forgeRefusal } from './forge-refusal.ts';
import { Mirror } from './mirror.ts';
import { createGitFolder } from './objects.ts';
import { sourceOf } from './source.ts';
import { User } from './testing/user.ts';

/** The failures of a clone, and then of each kind of fetch into a mirror that is at hand. */
async function failuresAt(status, text, { isForge = true } = {}) {
  const server = createServer((_request, response) =>
    response.writeHead(status, { 'content-type': 'text/plain', location: '/new' }).end(text),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/acme/shop.git`;
  const git = new Git(new User().environment);
  const source = await (isForge
    ? sourceOf(git, {}, { url, username: 'synod', password: 'secret' })
    : sourceOf(git, { repo: url }));
  const mirror = new Mirror(git, join(folderWith(), 'mirror'), source);
  const cloning = await mirror.create().catch((error) => error);
  await createGitFolder(git, mirror.folder, 'sha1');
  const fetches = [mirror.fetchRef('HEAD'), mirror.require('a'.repeat(40))];
  if (isForge) fetches.push(mirror.fetchBranch('main'));
  return [cloning, ...(await Promise.all(fetches.map((fetch) => fetch.catch((error) => error))))];
}

test.each([
  [401, 'forge.unauthorized', 'Renew its secret'],
  [403, 'forge.unauthorized', 'lacks a permission'],
  [404, 'forge.not_found', 'does not have the repository'],
  [301, 'forge.not_found', 'renamed or moved'],
  [503, 'workspace.unavailable', 'could not be'],
])("a forge's %i is %s, with a mirror or without", async (status, code, words) => {
  const failure = { code, message: expect.stringContaining(words) };
  expect(await failuresAt(status, 'No.')).toMatchObject(Array(4).fill(failure));
});

test("another remote's no is not the forge's", async () => {
  const failures = await failuresAt(401, 'No.', { isForge: false });
  expect(failures).toMatchObject(Array(3).fill({ code: 'workspace.unavailable' }));
});

test('an archived repository is not blamed on the credential', () => {
  const said = `remote: This repo is archived.
fatal: unable to access 'https://git.example/acme/shop.git/': The requested URL returned error: 403`;
  expect(forgeRefusal('It failed.', said).code).toBe('forge.refused');
});

test("a hook's reason is quoted without its empty lines", () => {
  const said =
    '[remote rejected] (declined)\nremote: \nremote: error:   \nremote: error: It is protected.   ';
  expect(forgeRefusal('It failed.', said).message).toBe(
    'It failed. The forge turned it down. git said: [remote rejected] (declined)\nremote: error: It is protected.',
  );
});
