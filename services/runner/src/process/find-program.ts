import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';
import type { Variables } from './environment.ts';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The absolute path of a program. Relative entries of PATH are passed over: a workspace could fill them. */
export function findProgram(program: string, { PATH = '' }: Variables): string | undefined {
  const folders = program.includes('/') ? ['.'] : PATH.split(delimiter).filter(isAbsolute);
  return folders.map((folder) => resolve(folder, program)).find(isProgram);
}

/** For a program that `findProgram` did not find. `owner` and `install` each start a sentence, and `setting` names it. */
export function explainMissing(
  program: string,
  { owner, setting, install = 'Install it' }: { owner: string; setting: string; install?: string },
): { message: string; hint: string } {
  const place = `${setting} in the runner's config`;
  const [problem, fix] = program.includes('/')
    ? ['is not a file that the runner may run', `Correct ${place}`]
    : ["is not on the runner's PATH", `${install}, or set ${place} to its full path`];
  return {
    message: `${owner} needs ${program}, which ${problem}.`,
    hint: `${fix}. Then start the runner again.`,
  };
}
