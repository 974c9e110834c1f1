import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { repositoryRoot } from '../support/cli.ts';

const FROM_THE_CHECKOUT = /^(npm_(?!config_(registry|cache|userconfig))|GIT_|NODE_ENV|SYNOD_)/;

// As in a user's shell: without the checkout's tools on the PATH, or what an outer npm or git says of it.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !FROM_THE_CHECKOUT.test(name))),
  PATH: (process.env.PATH ?? '')
    .split(delimiter)
    .filter((dir) => !dir.includes('node_modules'))
    .join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

/** Rejects unless the command exits with 0. */
export function run(
  cwd: string,
  command: string,
  ...args: string[]
): Promise<{ stdout: string; stderr: string }> {
  return promisify(execFile)(command, args, { cwd, env });
}

/** The checkout as it is now, without what git ignores. */
export async function copyWorkingTree(target: string): Promise<void> {
  const { stdout } = await run(repositoryRoot, 'git', 'ls-files', '-zco', '--exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(repositoryRoot, name)))) {
    cpSync(join(repositoryRoot, file), join(target, file));
  }
  await addAddresses(join(target, 'package-lock.json'));
}

/** The lockfile names no registry. Without a package's address, npm reads the list of all its versions to find it. */
async function addAddresses(lockfile: string): Promise<void> {
  const registry = (await run(repositoryRoot, 'npm', 'config', 'get', 'registry')).stdout.trim();
  const lock: { packages: Record<string, Record<string, string>> } = JSON.parse(
    readFileSync(lockfile, 'utf8'),
  );
  for (const [path, locked] of Object.entries(lock.packages)) {
    const name = locked.name ?? path.replace(/.*node_modules\//, '');
    if (locked.integrity)
      locked.resolved ??= `${registry.replace(/\/$/, '')}/${name}/-/${basename(name)}-${locked.version}.tgz`;
  }
  writeFileSync(lockfile, JSON.stringify(lock));
}
