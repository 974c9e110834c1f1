import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { presets } from '../presets.ts';
import { likenessOf } from './likeness.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'synod-likeness-')));
const folder = join(root, 'work');
mkdirSync(join(folder, 'src/deep'), { recursive: true });
symlinkSync(root, join(folder, 'out'));
symlinkSync(join(folder, 'src/deep'), join(folder, 'deep'));
symlinkSync(join(root, 'missing'), join(folder, 'dangling'));
afterAll(() => rmSync(root, { recursive: true }));

const run = (command, more) => ({ kind: 'execute', title: 'Terminal', input: { command, ...more } });
const edit = (...paths) => ({
  kind: 'edit',
  title: 'Edit',
  locations: paths.map((path) => `${folder}/${path}`),
});

function geminiRun(command, text) {
  const call = {
    kind: 'execute',
    title: command,
    content: [{ type: 'content', content: { type: 'text', text } }],
  };
  return { ...call, input: presets.gemini.inputOf(call) };
}

function covers(allowed, next) {
  const [first, second] = [allowed, next].map((call) => likenessOf(call, folder, presets.opencode));
  return first !== undefined && first === second;
}

test.each([
  ['the same command in other words', run('npm test', { description: 'Test' }), run('npm test')],
  ['an edit of other ordinary files', edit('a.txt'), edit('src/new/b.txt', 'deep/c.txt')],
  ['another edit of the same hidden file', edit('.env'), edit('.env')],
  [
    "Gemini's same command in other words",
    geminiRun('make', '[current working directory /work] (Build)'),
    geminiRun('make', '[current working directory /work] (Build again)'),
  ],
])('allow covers %s', (_what, allowed, next) => {
  expect(covers(allowed, next)).toBe(true);
});

test.each([
  ['a longer command', run('npm test'), run('npm test && rm -r .')],
  ['a command in another folder', run('make', { cwd: '/a' }), run('make', { cwd: '/b' })],
  ["Gemini's command in another folder", geminiRun('make', '[in a]'), geminiRun('make', '[in b]')],
  ['a command out of its sandbox', run('make'), run('make', { dangerouslyDisableSandbox: true })],
  ['a call known only by its title', { kind: 'execute', title: 'Run' }, { kind: 'execute', title: 'Run' }],
  ['a call that was cut short', { ...run('make'), truncated: true }, { ...run('make'), truncated: true }],
  ['an edit after a read', { ...edit('a.txt'), kind: 'read' }, edit('a.txt')],
  ["an agent's hidden settings", edit('a.txt'), edit('.claude/settings.json')],
  ["an agent's other settings", edit('a.txt'), edit('opencode.json')],
  ['a hidden file beside an ordinary one', edit('a.txt'), edit('a.txt', '.git/hooks/pre-commit')],
  ['an ordinary file beside a hidden one', edit('.env'), edit('.env', 'a.txt')],
  ['a folder whose name starts the same', edit('a.txt'), { ...edit(), locations: [`${folder}2/a.txt`] }],
  ['a file behind a link that leads out', edit('a.txt'), edit('out/a.txt')],
  ['a link that leads nowhere yet', edit('a.txt'), edit('dangling')],
  ['a path that climbs through a link', edit('a.txt'), edit('deep/../../a.txt')],
])('allow does not cover %s', (_what, allowed, next) => {
  expect(covers(allowed, next)).toBe(false);
});
