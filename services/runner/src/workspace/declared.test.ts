import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@synod/contracts';
import { expect, test } from 'vitest';
import { readDeclared, splitDeclaration } from './declared.ts';
import { folderWith } from './testing/folders.ts';

const line = 'ACTIONS_JSON: {"upload_files": ["a", "a", "b"]}';

async function readAll(workspace, declared, hidden = []) {
  const files = [];
  for await (const file of readDeclared(workspace, declared, hidden)) files.push(file);
  return files;
}

test.each([line, `${line}\r\n\n`, `\`${line}\``, `\`\`\`json\n${line}\n\`\`\``])(
  'the closing line %j declares files and is not part of the summary',
  (closing) =>
    expect(splitDeclaration(`Done.\n\n${closing}`)).toEqual({ summary: 'Done.', declared: ['a', 'b'] }),
);

test('the same line earlier in an answer declares nothing', () => {
  expect(splitDeclaration(`${line}\nis what it said.`)).toEqual({
    summary: `${line}\nis what it said.`,
    declared: [],
  });
});

test.each(['{', '{"upload_files": "a"}'])('the malformed declaration %s is reported', (json) => {
  expect(splitDeclaration(`Done.\nACTIONS_JSON: ${json}`)).toMatchObject({
    declared: [],
    problem: expect.any(String),
  });
});

test('only regular files of a bounded size inside the workspace are read', async () => {
  const root = folderWith({ 'work/out/a': 'yes', 'work/huge': '', secret: 'no' });
  const workspace = join(root, 'work');
  symlinkSync(join(root, 'secret'), join(workspace, 'link'));
  truncateSync(join(workspace, 'huge'), limits.artifact_bytes.max + 1);
  const refused = ['../secret', join(root, 'secret'), 'link', 'out', 'missing', 'huge', 'a\0'];
  expect(await readAll(workspace, [join(workspace, 'out/a'), ...refused])).toEqual([
    { name: 'out/a', content: Buffer.from('yes') },
    ...refused.map((name) => ({ name, problem: expect.any(String) })),
  ]);
});

test('what is hidden from the agent is not read for it, also in a workspace that lies within hidden data', async () => {
  const root = folderWith({ 'work/a': 'yes', 'work/data/token': 'no' });
  const workspace = join(root, 'work');
  symlinkSync('data/token', join(workspace, 'link'));
  expect(await readAll(workspace, ['a', 'data/token', 'link'], [root, join(workspace, 'data')])).toEqual([
    { name: 'a', content: Buffer.from('yes') },
    ...['data/token', 'link'].map((name) => ({ name, problem: expect.stringContaining('no such file') })),
  ]);
});

test('files past the limit are refused together', async () => {
  const files = await readAll(folderWith({ a: '' }), Array(500).fill('a'));
  expect(files.slice(limits.declared_files.max)).toEqual([
    { name: 'a', problem: expect.stringContaining('declared_files') },
  ]);
});
