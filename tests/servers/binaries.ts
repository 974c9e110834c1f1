import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const run = promisify(execFile);
const CACHE = fileURLToPath(new URL('../../.cache/servers', import.meta.url));
const FETCH_TIMEOUT_MS = 10 * 60_000;

interface Source {
  /** Where the program lies in what `unpack` makes. */
  path: string;
  unpack(target: string, scratch: string): Promise<void>;
}

const sources = {
  alertmanager: { path: 'usr/bin/prometheus-alertmanager', unpack: fromDebian('prometheus-alertmanager') },
  bwrap: { path: 'usr/bin/bwrap', unpack: fromDebian('bubblewrap') },
  mongod: { path: 'bin/mongod', unpack: fromCondaForge('mongodb=8.0') },
  'nats-server': { path: 'usr/sbin/nats-server', unpack: fromDebian('nats-server') },
  'docker-compose': { path: 'bin/docker-compose', unpack: fromCondaForge('docker-compose=5') },
  etcd: { path: 'bin/etcd', unpack: fromCondaForge('etcd=3') },
  gitea: { path: 'bin/gitea', unpack: fromCondaForge('gitea=1.25') },
  'git-lfs': { path: 'usr/bin/git-lfs', unpack: fromDebian('git-lfs') },
  helm: { path: 'bin/helm', unpack: fromCondaForge('kubernetes-helm=4') },
  'kube-apiserver': { path: 'bin/kube-apiserver', unpack: fromCondaForge('kubernetes-server=1.34') },
  kubectl: { path: 'bin/kubectl', unpack: fromCondaForge('kubernetes-client=1.34') },
  mongodump: { path: 'bin/mongodump', unpack: fromCondaForge('mongo-tools=100') },
  mongosh: { path: 'node_modules/.bin/mongosh', unpack: fromNpm('mongosh@2.5.10') },
  prometheus: { path: 'usr/bin/prometheus', unpack: fromDebian('prometheus') },
  temporal: { path: 'bin/temporal', unpack: fromCondaForge('temporalio-cli=1.7') },
  tini: { path: 'usr/bin/tini', unpack: fromDebian('tini') },
} satisfies Record<string, Source>;
export type Program = keyof typeof sources;
export const programs = Object.keys(sources) as Program[];

/** Looks on PATH, then in the project's cache folder. */
export function findBinary(program: Program): string | undefined {
  const file = process.platform === 'win32' ? `${program}.exe` : program;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...folders.map((folder) => join(folder, file)), cachedPath(program)].find(existsSync);
}

export async function findOrFetchBinary(program: Program): Promise<string> {
  return findBinary(program) ?? fetchBinary(program);
}

/** For the runners that this process and its children start. Other systems have no bubblewrap. */
export async function putBubblewrapOnPath(): Promise<void> {
  if (process.platform !== 'linux') return;
  process.env.PATH = [process.env.PATH, dirname(await findOrFetchBinary('bwrap'))].join(delimiter);
}

/** Never from PATH: for a test that compares a program's output, which differs between its versions. */
export async function pinnedBinary(program: Program): Promise<string> {
  return existsSync(cachedPath(program)) ? cachedPath(program) : fetchBinary(program);
}

/** The cache gets the program whole or not at all, even when two test runs fetch it at once. */
async function fetchBinary(program: Program): Promise<string> {
  console.error(`Fetching ${program} into ${CACHE}`);
  await mkdir(CACHE, { recursive: true });
  const scratch = await mkdtemp(join(CACHE, 'fetching-'));
  try {
    await sources[program].unpack(join(scratch, program), scratch);
    await rename(join(scratch, program), join(CACHE, program));
  } catch (cause) {
    if (!existsSync(cachedPath(program))) {
      throw new Error(`${program} could not be fetched: ${(cause as Error).message}`);
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return cachedPath(program);
}

function cachedPath(program: Program): string {
  return join(CACHE, program, sources[program].path);
}

function fromCondaForge(spec: string): Source['unpack'] {
  return async (target) => {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await run('micromamba', ['create', '--yes', '--quiet', '--prefix', target, ...channel, spec], {
      timeout: FETCH_TIMEOUT_MS,
    });
  };
}

function fromNpm(spec: string): Source['unpack'] {
  return async (target) => {
    const flags = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund'];
    await run('npm', ['install', '--prefix', target, ...flags, spec], { timeout: FETCH_TIMEOUT_MS });
  };
}

function fromDebian(name: string): Source['unpack'] {
  return async (target, scratch) => {
    const apt = (...args: string[]): Promise<unknown> =>
      run('apt-get', args, { cwd: scratch, timeout: FETCH_TIMEOUT_MS });
    try {
      await apt('download', name);
    } catch {
      // The system's package lists are missing or stale. Lists of our own need no root.
      await mkdir(join(scratch, 'lists', 'partial'), { recursive: true });
      const ownLists = ['-o', `Dir::State::Lists=${join(scratch, 'lists')}`, '-o', `Dir::Cache=${scratch}`];
      // A source that fails here may not be the one with the package, so the download has the last word.
      await apt(...ownLists, 'update').catch(() => {});
      await apt(...ownLists, 'download', name);
    }
    const archives = (await readdir(scratch)).filter((name) => name.endsWith('.deb'));
    await run('dpkg-deb', ['--extract', ...archives, target], { cwd: scratch });
  };
}
