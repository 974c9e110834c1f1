import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { link, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isMissing } from '../../failure.ts';
import { copyIndex, type Git, type GitCall } from '../../git.ts';
import { onDisk } from '../../paths.ts';
import type { Repository } from './repositories.ts';

const CONFIG = {
  // An index that is written here is put in the user's repository, so it must stand alone.
  'core.splitIndex': 'false',
  'core.untrackedCache': 'false',
  'core.protectNTFS': 'false',
};

/**
 * Keeps a repository's large files as they are now, by links to them. Where the folder is on another disk,
 * each version of a file is copied once, into `copies`.
 */
export async function freeze({ files }: Repository, folder: string, copies: string): Promise<void> {
  for (const [name, { source, stamp }] of Object.entries(files)) {
    const target = join(folder, name);
    await mkdir(dirname(target), { recursive: true });
    await link(source, target)
      .catch(() =>
        linkCopy(source, join(copies, createHash('sha256').update(source).digest('hex'), stamp), target),
      )
      .catch((error: unknown) => {
        if (!isMissing(error) || existsSync(source)) throw error;
      });
  }
}

async function linkCopy(source: string, copy: string, target: string): Promise<void> {
  try {
    if (!existsSync(copy)) {
      await rm(dirname(copy), { recursive: true, force: true });
      await mkdir(dirname(copy), { recursive: true });
      const partial = `${copy}.${randomUUID()}`;
      await copyIndex(source, partial);
      await rename(partial, copy);
    }
    await link(copy, target);
  } catch {
    await copyIndex(source, target);
  }
}

/**
 * Git on a frozen repository. It shares only the objects with the user's, and so knows none of its hooks,
 * filters or remotes.
 */
export class FrozenGit {
  constructor(
    private readonly git: Git,
    readonly repository: Repository,
    readonly folder: string,
  ) {
    mkdirSync(join(folder, repository.texts.commondir ?? '', 'refs'), { recursive: true });
    for (const [name, text] of Object.entries(repository.texts)) {
      mkdirSync(onDisk(folder, dirname(name)), { recursive: true });
      writeFileSync(onDisk(folder, name), text);
    }
  }

  run(args: string[], input?: string, workTree: string = this.repository.top): Promise<Buffer> {
    return this.git.run(args, this.call(workTree, input));
  }

  /** The lines that a command prints, or none if its answer is no. */
  async ask(args: string[]): Promise<string[]> {
    const { stdout } = await this.git.attempt(args, this.call(this.repository.top));
    return stdout.toString().split('\n').filter(Boolean);
  }

  private call(workTree: string, input?: string): GitCall {
    return {
      cwd: workTree,
      config: CONFIG,
      input: input === undefined ? undefined : Buffer.from(input, 'latin1'),
      env: {
        GIT_DIR: this.folder,
        GIT_WORK_TREE: workTree,
        GIT_OBJECT_DIRECTORY: join(this.repository.commonFolder, 'objects'),
        GIT_LITERAL_PATHSPECS: '1',
      },
    };
  }
}
