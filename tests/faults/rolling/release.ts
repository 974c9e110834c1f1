import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { serviceNames } from '@synod/contracts';
import { repositoryRoot } from '../../support/cli.ts';

/** The last commit of 0.1.0. */
const RELEASE = 'b5596d5';
const CLI = 'apps/cli/dist/synod.js';

export const releasedServices = serviceNames.filter((name) => name !== 'connector');

/** The CLI in a checkout that has been built. Without one, it builds the last release from git's history, once. */
export function releasedCli(checkout?: string): string {
  const folder =
    checkout === undefined ? join(repositoryRoot, '.cache/releases', RELEASE) : resolve(checkout);
  const cli = join(folder, CLI);
  if (existsSync(cli)) return cli;
  if (checkout !== undefined) throw new Error(`${cli} is missing. Run npm ci in ${folder}, which builds it.`);

  const run = (program: string, ...args: string[]): void =>
    void execFileSync(program, args, { cwd: folder, stdio: 'inherit' });
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run('git', 'clone', '--quiet', '--no-checkout', repositoryRoot, '.');
  run('git', 'checkout', '--quiet', '--detach', RELEASE);
  run('npm', 'ci', '--no-audit', '--no-fund');
  return cli;
}
