import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, read } from '../workspace/testing/folders.ts';
import { runTool } from './run-tool.ts';

const shell = (script, call = {}) =>
  runTool('/bin/sh', ['-c', script], { cwd: '/', env: { PATH: process.env.PATH }, ...call });

test('bytes go in and come out unchanged, and a failing exit code is an answer', async () => {
  const input = Buffer.from([0, 255, 10]);
  expect(await shell('cat; echo No. >&2; exit 3', { input })).toEqual({
    exitCode: 3,
    stdout: input,
    stderr: 'No.',
  });
});

test('output can go to a file', async () => {
  const folder = folderWith({ out: 'What was there before.' });
  const { stdout } = await shell('echo new', { outputFile: join(folder, 'out') });
  expect([stdout.length, read(folder, 'out')]).toEqual([0, 'new\n']);
});

test('a program need not read its input', async () => {
  async function* endless() {
    for (;;) yield Buffer.alloc(65_536);
  }
  for (const input of [Buffer.alloc(4 * 1024 ** 2), endless()])
    expect((await shell('exit 0', { input })).exitCode).toBe(0);
});

test('input that breaks off is a failure, though the program takes it for the end', async () => {
  async function* broken() {
    yield Buffer.from('half');
    throw new Error('Unreadable.');
  }
  await expect(shell('cat', { input: broken() })).rejects.toThrow('Unreadable.');
});

test('an abort ends the program', async () => {
  const [cwd, stop] = [folderWith(), new AbortController()];
  const outcome = shell(': > begun; exec sleep 600', { cwd, signal: stop.signal }).catch(String);
  await expect.poll(() => existsSync(join(cwd, 'begun'))).toBe(true);
  stop.abort();
  expect(await outcome).toContain('SIGTERM');
});

test('so does one that comes while it is being started', async () => {
  const stop = new AbortController();
  const outcome = shell('exec sleep 600', { signal: stop.signal }).catch(String);
  stop.abort();
  expect(await outcome).toContain('SIGTERM');
});

test('a missing program or folder is named', async () => {
  await expect(runTool('/no/such/program', [], { cwd: '/', env: {} })).rejects.toThrow('/no/such/program');
  await expect(shell('', { cwd: '/no/such/folder' })).rejects.toThrow('/no/such/folder does not exist');
});
