import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, ONLY_READS } from '../workspace/git.ts';
import { type Change, parseChanges } from './history.ts';

/**
 * The versions of files that an agent put in a stash, or committed on a branch that it then left. `known` are the
 * commits that its repository came with. Plumbing runs nothing that the agent's config names.
 */
export async function setAsideIn(sealed: Git, folder: string, known: ReadonlySet<string>): Promise<Change[]> {
  const own = join(folder, '.git');
  // Git starts a log with the first ref that moves.
  if (!existsSync(join(own, 'logs'))) return [];
  const git = sealed.with(ONLY_READS).with({ env: { GIT_DIR: own } });
  const stashes = (await git.find(['rev-list', '--walk-reflogs', 'refs/stash']))?.split('\n') ?? [];
  const tips = [...stashes, ...['HEAD', ...known].map((id) => `^${id}`)];
  const list = ['rev-list', '--ignore-missing', '--branches', '--stdin'];
  const { stdout: input } = await git.attempt(list, { input: Buffer.from(`${tips.join('\n')}\n`) });
  const options = [
    '--stdin',
    '-r',
    '-m',
    '--root',
    '--no-commit-id',
    '--no-renames',
    '--diff-filter=d',
    '-z',
  ];
  return parseChanges((await git.attempt(['diff-tree', ...options], { input })).stdout);
}
