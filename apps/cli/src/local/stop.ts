import { setTimeout as sleep } from 'node:timers/promises';
import type { Invocation } from '../invocation.ts';
import { askLocalServer, isAlive, readServerFile } from './client.ts';
import { DataFolder } from './data-folder.ts';

const LOOK_GAP_MS = 25;

/** It asks and never signals, as the process id in a stale file may be another program's by now. */
export async function stop(
  { print, stop: interrupted }: Invocation,
  options: { data: string },
): Promise<void> {
  const folder = new DataFolder(options.data);
  const server = await readServerFile(folder);
  if (!server || !(await askLocalServer(folder, 'stop', {})))
    return print(`No server is running on ${folder.dir}.`);
  while (isAlive(server.pid) && (await readServerFile(folder))?.secret === server.secret) {
    if (interrupted.aborted) return;
    await sleep(LOOK_GAP_MS);
  }
  print(`Stopped the server at ${server.url}.`);
}
