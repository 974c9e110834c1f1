import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Secrets } from './secrets.ts';
import { openConnector } from './testing/connector.ts';

async function open() {
  const { secretsDir, setSecret } = await openConnector();
  return { secretsDir, setSecret, secrets: new Secrets(secretsDir) };
}

test('a file gives the same secret however an editor saved it, and is read anew each time', async () => {
  const { secrets, setSecret } = await open();
  const files = [
    'v 0',
    'v 1\n',
    'v 2\r\n\r\n',
    '\ufeffv 3\n',
    Buffer.from('\ufeffv 4\r\n', 'utf16le'),
    ' v 5 \t\n',
  ];
  for (const [index, file] of files.entries()) {
    setSecret('token', file);
    expect(await secrets.read('acme', 'token')).toBe(`v ${index}`);
  }
});

test('a link is followed, as Kubernetes mounts each key as one', async () => {
  const { secrets, secretsDir, setSecret } = await open();
  setSecret('token', 'value', 'acme/..data');
  symlinkSync('..data/token', join(secretsDir, 'acme/token'));
  expect(await secrets.read('acme', 'token')).toBe('value');
});

test.each([
  ['absent', 'is not set'],
  ['blank', 'is empty'],
  ['binary', 'is not text'],
  ['huge', 'is larger than'],
  ['folder', 'is not a file'],
  ['../other/token', 'is not a valid name'],
  ['..', 'is not a valid name'],
])('the secret %s %s', async (name, problem) => {
  const { secrets, secretsDir, setSecret } = await open();
  setSecret('token', 'theirs', 'other');
  setSecret('blank', ' \n');
  setSecret('binary', Buffer.from([0xff, 0, 1]));
  setSecret('huge', 'x'.repeat(70_000));
  mkdirSync(join(secretsDir, 'acme/folder'));
  await expect(secrets.read('acme', name)).rejects.toMatchObject({
    code: 'secret.missing',
    message: expect.stringContaining(problem),
  });
});

test('without a folder, the setting is named', async () => {
  await expect(new Secrets(undefined).read('acme', 'token')).rejects.toThrow('SYNOD_SECRETS_DIR');
});
