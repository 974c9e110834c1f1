import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { findProgram, type Variables } from '../process/index.ts';
import { pathsIn, realPath } from './mounts.ts';

/** What programs need beside their `bin` or `shims`. The whole prefix may hold credentials, as `~/.cargo` does. */
const BESIDE_PROGRAMS = [
  ...['bin', 'lib', 'lib64', 'libexec', 'include', 'share', 'conf', 'pyvenv.cfg'],
  // The installations of version managers.
  ...['versions', 'version', 'installs', 'plugins'],
];
/** A prefix that is no toolchain's own. Its `share` holds keyrings and every application's data. */
const SHARED_PREFIX = '.local';

/** What must be readable for the programs in a folder to run. */
function needsOfFolder(folder: string, home: string | undefined): string[] {
  const [packages] = /^.*?\/node_modules(?=\/)/.exec(folder) ?? [];
  if (packages) return [packages];
  const prefix = dirname(folder);
  if (!['bin', 'shims'].includes(basename(folder)) || prefix === home) return [];
  if (realPath(join(prefix, 'go.env'))) return [prefix];
  if (basename(prefix) === '.cargo') return [join(dirname(prefix), '.rustup')];
  return (basename(prefix) === SHARED_PREFIX ? ['lib'] : BESIDE_PROGRAMS).map((name) => join(prefix, name));
}

/** What must be readable for a program, or a script, to run. */
export function needsOfProgram(path: string, { HOME }: Variables): string[] {
  const real = realPath(path);
  return real === undefined ? [] : [path, ...needsOfFolder(dirname(real), HOME)];
}

/** What must be readable for all that is on PATH to run, of the paths that `isUnseen` picks. */
export function needsOfPath(variables: Variables, isUnseen: (real: string) => boolean): string[] {
  const { PATH = '', HOME } = variables;
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder) && folder !== HOME);
  const linked = folders
    .flatMap((folder) => pathsIn(folder, (entry) => entry.isSymbolicLink()))
    .flatMap((link) => realPath(link) ?? [])
    .filter((real) => isUnseen(real) && findProgram(real, variables));
  return [
    ...new Set([
      ...folders.flatMap((folder) => [folder, ...needsOfFolder(folder, HOME)]),
      ...linked.flatMap((program) => needsOfProgram(program, variables)),
    ]),
  ];
}
