import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@synod/client';
import { CommandError } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';
import type { RunnerFlags } from '../runner/config.ts';
import { askLocalServer } from './client.ts';
import type { DataFolder } from './data-folder.ts';

const START_LIMIT_MS = 25_000;
const LOOK_GAP_MS = 40;
const RELAUNCH_GAP_MS = 2000;

export interface LocalPlan extends RunnerFlags {
  folder: DataFolder;
  port: number;
}

/**
 * Connects to the folder's server, and starts one if none answers. Editors may all start one at once: the
 * folder's lock lets one live, and the others find it.
 */
export async function reachLocalServer(invocation: Invocation, plan: LocalPlan): Promise<Connection> {
  const giveUpAtMs = performance.now() + START_LIMIT_MS;
  let launched: { child: ChildProcess; atMs: number } | undefined;
  while (performance.now() < giveUpAtMs && !invocation.stop.aborted) {
    const connection = await askLocalServer(plan.folder, 'connect', { folder: invocation.workingDir });
    if (connection) return connection;
    const hasFailed = launched && (launched.child.exitCode ?? launched.child.signalCode) !== null;
    if (!launched || (hasFailed && performance.now() - launched.atMs > RELAUNCH_GAP_MS)) {
      launched = { child: await launch(invocation, plan), atMs: performance.now() };
    }
    await sleep(LOOK_GAP_MS);
  }
  const lastWords = (await plan.folder.read('server.log'))?.split('\n').at(-1) ?? '';
  throw new CommandError(
    `The local server did not start. ${plan.folder.path('server.log')} ends: ${lastWords}`,
  );
}

/** It starts in the root folder, which is never allowed, so it has only the folders that editors bring. */
async function launch(
  { script, variables }: Invocation,
  { folder, port, config, sandbox }: LocalPlan,
): Promise<ChildProcess> {
  await mkdir(folder.dir, { recursive: true, mode: 0o700 });
  const args = ['dev', '--data', folder.dir, '--port', String((await isFree(port)) ? port : 0)];
  if (config) args.push('--config', config);
  if (sandbox) args.push('--sandbox', sandbox);
  const log = await open(folder.path('server.log'), 'a', 0o600);
  try {
    const child = spawn(process.execPath, [script, ...args], {
      cwd: parse(folder.dir).root,
      env: variables,
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', log.fd],
    });
    await once(child, 'spawn');
    child.unref();
    return child;
  } finally {
    await log.close();
  }
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, '127.0.0.1');
  const isListening = await once(probe, 'listening').then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => probe.close(resolve));
  return isListening;
}
