import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gitId } from '@synod/contracts';
import { entriesIn, type Git } from '../workspace/git.ts';
import type { RawPath } from '../workspace/paths.ts';

export const GITLINK = '160000';
export const TREE = '040000';

export function objectFormatOf(id: string): string {
  return id.length === 64 ? 'sha256' : 'sha1';
}

export async function createGitFolder(git: Git, folder: string, objectFormat: string): Promise<void> {
  await git.run(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`, folder]);
}

/** Lets a git directory read the objects of another, without a copy. */
export function borrowObjects(gitFolder: string, lender: string): Promise<void> {
  return appendFile(join(gitFolder, 'objects/info/alternates'), `${join(lender, 'objects')}\n`);
}

export async function commitOf(git: Git, ref: string): Promise<string | undefined> {
  if (ref.includes('\0')) return undefined;
  const answer = await git.find(['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`]);
  return gitId.safeParse(answer).data;
}

/** What a repository without commits starts from. Its id is the same on every machine. */
export async function writeEmptyCommit(git: Git): Promise<string> {
  const nobody = 'Synod <synod@localhost> 0 +0000';
  const text = `tree ${await git.text(['mktree'])}\nauthor ${nobody}\ncommitter ${nobody}\n\nEmpty\n`;
  return git.text(['hash-object', '-w', '-t', 'commit', '--stdin'], { input: Buffer.from(text) });
}

/** The commit of each submodule that a tree holds. */
export async function gitlinksIn(git: Git, tree: string): Promise<Map<RawPath, string>> {
  const entries = entriesIn(await git.run(['ls-tree', '-r', '-d', '-z', '--full-tree', tree]));
  return new Map([...entries].filter(([, { mode }]) => mode === GITLINK).map(([path, { id }]) => [path, id]));
}
