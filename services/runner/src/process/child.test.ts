import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startChild } from './child.ts';
import { runToEnd } from './run-to-end.ts';
import {
  agentWithChildren,
  IN_GROUP,
  isRunning,
  LEFT_GROUP,
  LEFT_GROUP_AND_ENVIRONMENT,
  nodeScript,
} from './testing/processes.ts';

const plan = (command) => ({ command, folder: tmpdir(), environment: {} });
const ignored = { onStdout: () => {}, onStderr: () => {} };
const everyKind = [IN_GROUP, LEFT_GROUP, LEFT_GROUP_AND_ENVIRONMENT];

async function printedIds(stdout) {
  const [line] = await once(createInterface(stdout), 'line');
  return JSON.parse(line);
}

test('a child that exits takes with it the children that hold its pipes', async () => {
  const child = await startChild(plan(agentWithChildren([IN_GROUP, LEFT_GROUP], 'process.exit(3)')));
  const ids = JSON.parse(await text(child.stdout));
  expect(await child.ended).toEqual({ code: 3, signal: null });
  expect(ids).toHaveLength(3);
  expect(ids.filter(isRunning)).toEqual([]);
});

test('stop asks every descendant first, wherever it went', async () => {
  const child = await startChild(plan(agentWithChildren(everyKind, '')));
  const ids = await printedIds(child.stdout);
  expect(ids.filter(isRunning)).toHaveLength(4);
  child.stop();
  expect(await child.ended).toEqual({ code: null, signal: 'SIGTERM' });
  expect(ids.filter(isRunning)).toEqual([]);
});

test.each(['stop', 'kill'])('%s ends processes that ignore TERM', async (how) => {
  const child = await startChild(plan(agentWithChildren(everyKind, '', true)));
  const ids = await printedIds(child.stdout);
  child[how]();
  expect(await child.ended).toEqual({ code: null, signal: 'SIGKILL' });
  expect(ids.filter(isRunning)).toEqual([]);
});

test('ending one child leaves another alone', async () => {
  const start = () => startChild(plan(agentWithChildren([LEFT_GROUP], '')));
  const [one, other] = await Promise.all([start(), start()]);
  const [, ids] = await Promise.all([printedIds(one.stdout), printedIds(other.stdout)]);
  one.kill();
  await one.ended;
  expect(ids.filter(isRunning)).toEqual(ids);
  other.kill();
  await other.ended;
});

test("SIGKILL for the runner's whole group still ends the child's processes", async () => {
  const main = fileURLToPath(new URL('testing/runner-main.ts', import.meta.url));
  const command = agentWithChildren([IN_GROUP, { env: {} }, LEFT_GROUP], '', true);
  const runner = spawn(process.execPath, ['--import', 'tsx', main, ...command], { detached: true });
  const ids = await printedIds(runner.stdout);
  expect(ids.filter(isRunning)).toHaveLength(4);
  process.kill(-runner.pid, 'SIGKILL');
  await expect.poll(() => ids.filter(isRunning)).toEqual([]);
});

test('output ends although a descendant that cannot be found holds the pipe', async ({ onTestFinished }) => {
  const child = await startChild(plan(agentWithChildren([LEFT_GROUP_AND_ENVIRONMENT], 'process.exit()')));
  const [, escaped] = JSON.parse(await text(child.stdout));
  onTestFinished(() => process.kill(escaped, 'SIGKILL'));
  expect(isRunning(escaped)).toBe(true);
});

test('output that is read only after the end is all there', async () => {
  const child = await startChild(plan(nodeScript(`process.stdout.write('é'.repeat(50000))`)));
  await child.ended;
  expect(await text(child.stdout)).toBe('é'.repeat(50_000));
});

test('a reader that waits holds the child back', async () => {
  const MiB = 1024 * 1024;
  const source = `
    const write = (left) => left && process.stdout.write(Buffer.alloc(${MiB}, 120), () => {
      console.error();
      write(left - 1);
    });
    write(64);`;
  let [read, written, furthestAhead] = [0, 0, 0];
  await runToEnd({
    ...plan(nodeScript(source)),
    onStdout: async (piece) => {
      read += piece.length;
      await new Promise(setImmediate);
    },
    onStderr: (piece) => {
      written += piece.length * MiB;
      furthestAhead = Math.max(furthestAhead, written - read);
    },
  });
  expect(read).toBe(64 * MiB);
  expect(furthestAhead).toBeLessThan(4 * MiB);
});

test('a reader that throws ends the child', async () => {
  let pid = 0;
  const onStdout = (line) => {
    [pid] = JSON.parse(line);
    throw new Error('The disk is full.');
  };
  const running = runToEnd({ ...plan(agentWithChildren([IN_GROUP], '')), ...ignored, onStdout });
  await expect(running).rejects.toThrow('The disk is full.');
  expect(isRunning(pid)).toBe(false);
});

test('a child need not read its input', async () => {
  const input = 'x'.repeat(4_000_000);
  expect(await runToEnd({ ...plan(nodeScript('')), ...ignored, input })).toEqual({ code: 0, signal: null });
});

test.each([
  [{ command: ['/no/such/program'] }, '/no/such/program was not found. Install it'],
  [{ command: [fileURLToPath(import.meta.url)] }, 'may not be run. Check its permissions'],
  [{ folder: '/no/such/folder' }, 'The folder /no/such/folder does not exist.'],
  [{ command: [process.execPath, 'a\0b'] }, 'could not be started'],
])('a child that cannot start says why: %j', async (change, message) => {
  await expect(startChild({ ...plan(nodeScript('')), ...change })).rejects.toThrow(message);
});
