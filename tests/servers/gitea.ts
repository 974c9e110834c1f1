import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { JsonObject } from '@synod/contracts';
import { findOrFetchBinary } from './binaries.ts';
import { freePort, LocalServer } from './local-server.ts';

export interface GiteaUser {
  name: string;
  /** For the API, and as the password of git over HTTP. */
  token: string;
  /** Calls `/api/v1` as this user, and throws unless the call succeeds. */
  api<Answer = JsonObject>(method: string, path: string, body?: object): Promise<Answer>;
}

export interface Gitea {
  server: LocalServer;
  admin: GiteaUser;
  addUser(name: string): Promise<GiteaUser>;
}

function configOf(port: number, dataDir: string): string {
  return `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${dataDir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = false
`;
}

/** A private Gitea on SQLite. It calls nothing but webhooks on loopback. */
export async function startGitea(fixedPort?: number): Promise<Gitea> {
  const binary = await findOrFetchBinary('gitea');
  const port = fixedPort ?? (await freePort());
  const url = `http://127.0.0.1:${port}`;
  let place: string[] = [];
  const server = await LocalServer.launch({
    binary,
    url,
    args(dataDir) {
      const file = join(dataDir, 'app.ini');
      // Gitea adds its own secrets to the file, which a restart must find again.
      if (!existsSync(file)) writeFileSync(file, configOf(port, dataDir));
      place = ['--work-path', dataDir, '--config', file];
      return [...place, 'web'];
    },
    listening: 'Starting new Web server',
  });

  async function addUser(name: string, ...flags: string[]): Promise<GiteaUser> {
    const account = ['--username', name, '--email', `${name}@example.com`, '--random-password'];
    const create = ['admin', 'user', 'create', ...account, '--must-change-password=false', '--access-token'];
    const { stdout } = await promisify(execFile)(binary, [...place, ...create, ...flags]);
    const token = /\b[0-9a-f]{40}\b/.exec(stdout)?.[0];
    if (!token) throw new Error(`Gitea made no token for ${name}: ${stdout}`);
    return { name, token, api: (method, path, body) => callApi(url, token, method, path, body) };
  }

  try {
    return { server, admin: await addUser('owner', '--admin'), addUser };
  } catch (error) {
    await server.stop();
    throw error;
  }
}

async function callApi<Answer>(
  url: string,
  token: string,
  method: string,
  path: string,
  body?: object,
): Promise<Answer> {
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
  return JSON.parse(text || 'null');
}
