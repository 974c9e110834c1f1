import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import type { ErrorBody } from '@synod/contracts';
import type { rebuildViews } from '@synod/projector';
import { CommandError } from '../command-error.ts';
import type { DataFolder } from './data-folder.ts';

/** What the other commands can ask of a running `synod dev`. */
export interface LocalService {
  identify(request: object): Promise<{ pid: number }>;
  'rebuild-views'(request: object): ReturnType<typeof rebuildViews>;
  /** Lets the runner work in the folder, unless it is too wide, and gives an agent's way in. */
  connect(request: { folder: string }): Promise<{ url: string; token: string }>;
  stop(request: object): Promise<object>;
}

/** What a running `synod dev` leaves in its folder. The secret dies with it, so a stale file gives nothing away. */
export interface ServerFile {
  url: string;
  pid: number;
  secret: string;
}

export function pathOf(name: string): string {
  return `/local/${name}`;
}

export async function readServerFile(folder: DataFolder): Promise<ServerFile | undefined> {
  const text = await folder.read('server.json');
  return text === undefined ? undefined : JSON.parse(text);
}

/** Undefined if no server answers for the folder. Something else may have the port of one that has died. */
export async function askLocalServer<Name extends keyof LocalService>(
  folder: DataFolder,
  name: Name,
  body: Parameters<LocalService[Name]>[0],
): Promise<Awaited<ReturnType<LocalService[Name]>> | undefined> {
  const file = await readServerFile(folder);
  if (!file || !isAlive(file.pid)) return undefined;
  // Unlike `fetch`, this waits for as long as a large rebuild takes.
  const headers = { authorization: `Bearer ${file.secret}` };
  const asking = request(file.url + pathOf(name), { method: 'POST', headers, agent: false }).end(
    JSON.stringify(body),
  );
  const [response] = (await once(asking, 'response').catch(() => [])) as IncomingMessage[];
  const answer = response && (await json(response).catch(() => undefined));
  if (response?.statusCode === 200) return answer as Awaited<ReturnType<LocalService[Name]>>;
  const error = (answer as { error?: ErrorBody } | undefined)?.error;
  if (error?.code === 'internal') throw new CommandError(`${error.message} ${error.hint}`);
  return undefined;
}

/** The URL of the folder's server, once it is certain that a token may be sent there. */
export async function findLocalServer(folder: DataFolder): Promise<string | undefined> {
  const [file, answer] = await Promise.all([readServerFile(folder), askLocalServer(folder, 'identify', {})]);
  return file && answer?.pid === file.pid ? file.url : undefined;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
