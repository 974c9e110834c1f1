import { existsSync } from 'node:fs';
import { chmod, chown, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '@synod/contracts';
import { errorCode, unusable } from '../../failure.ts';
import type { Git } from '../../git.ts';
import { ancestorsOf, listed, type RawPath, shown } from '../../paths.ts';
import type { IndexRecord } from './changes.ts';
import { FrozenGit, freeze } from './frozen.ts';
import {
  type Index,
  type IndexChange,
  prunedPaths,
  readCommitted,
  readIndex,
  undoInIndex,
} from './index-entries.ts';
import { inRepository, inWorkspace, type Repository, repositoryAt } from './repositories.ts';

/** Its paths are those of the workspace. */
export interface IndexPlan {
  restored: RawPath[];
  conflicts: RawPath[];
  warnings: string[];
}

interface Place {
  git: Git;
  root: string;
  /** Holds the index that the task left, frozen. */
  leftFolder: string;
  /** A folder to work in. */
  scratch: string;
}

/**
 * Undoes what a task did to one index, path by path, by git's own protocol: the new index is written to
 * `index.lock`, which keeps other writers out until it is renamed.
 */
export class IndexRevert {
  private readonly index: string;
  private readonly lockFile: string;
  private holdsLock = false;
  private plans = 0;
  private pending?: { git: FrozenGit; undos: IndexChange[] };

  constructor(
    private readonly record: IndexRecord,
    private readonly place: Place,
  ) {
    this.index = join(record.left.gitFolder, 'index');
    this.lockFile = `${this.index}.lock`;
  }

  /** Reads the repository and writes nothing. `files` are those that the revert restores. */
  async plan(files: RawPath[]): Promise<IndexPlan> {
    const { left, changes } = this.record;
    const { root, scratch } = this.place;
    const plan: IndexPlan = { restored: [], conflicts: [], warnings: [] };
    this.pending = undefined;
    const current = this.current();
    if (!current) {
      if (changes.length > 0)
        plan.warnings.push(`The repository at ${left.top} is gone, so its index was not restored.`);
      return plan;
    }
    const isAsLeft = current.files.index?.stamp === left.files.index?.stamp;
    if (changes.length === 0 && isAsLeft) return plan;
    if (changes.length > 0 && !this.holdsLock && existsSync(this.lockFile)) throw this.locked();

    const folder = join(scratch, String(++this.plans));
    await freeze(current, folder, join(scratch, 'copies'));
    const git = new FrozenGit(this.place.git, current, folder);
    const now = await readIndex(git);
    const reverted = new Set(files.flatMap((path) => inRepository(root, left, path) ?? []));
    const open = changes.filter(({ path, before }) => now.get(path) !== before);
    const restaged = new Set([
      ...open.filter(({ path, after }) => now.get(path) !== after).map(({ path }) => path),
      ...(isAsLeft ? [] : await this.stagedSince(now, reverted)),
    ]);
    // An entry that is as in `HEAD` was committed or unstaged. Nothing is lost with it, so it follows its file.
    const committed = restaged.size > 0 ? await readCommitted(git) : now;
    const due = open.filter(({ path }) => !restaged.has(path) || reverted.has(path));
    const conflicts = [
      ...[...restaged].filter((path) => now.get(path) !== committed.get(path)),
      ...inTheWay(now, due),
    ];
    const pruned = await prunedPaths(git, due);
    const undos = due.filter(({ path }) => !pruned.has(path));
    if (undos.length > 0) this.pending = { git, undos };

    const inside = (paths: RawPath[]): RawPath[] =>
      paths.flatMap((path) => inWorkspace(root, left, path) ?? []);
    if (pruned.size > 0) {
      plan.warnings.push(
        `Git has pruned what was staged before the task, so the index keeps these as they are: ${listed(inside([...pruned]).map(shown))}.`,
      );
    }
    return { ...plan, restored: inside(undos.map(({ path }) => path)), conflicts: inside(conflicts) };
  }

  /** A plan holds only if it was made under the lock. */
  async lock(): Promise<void> {
    if (this.record.changes.length === 0 || !this.current()) return;
    await writeFile(this.lockFile, '', { flag: 'wx' }).catch((error: unknown) => {
      if (errorCode(error) === 'EEXIST') throw this.locked();
      throw unusable(`Nothing was reverted, because ${this.index} cannot be written (${errorCode(error)}).`);
    });
    this.holdsLock = true;
  }

  /** Does all that can fail, and leaves the index as it is. */
  async prepare(): Promise<void> {
    if (!this.pending) return;
    await undoInIndex(this.pending.git, this.pending.undos);
    const made = join(this.pending.git.folder, 'index');
    await writeFile(this.lockFile, await readFile(made));
    // Git trusts an entry's cached times only if they are older than the index.
    const { mtime } = await stat(made);
    await utimes(this.lockFile, mtime, mtime);
    if (!existsSync(this.index)) return;
    const { mode, uid, gid } = await stat(this.index);
    await chmod(this.lockFile, mode);
    if (process.getuid?.() === 0) await chown(this.lockFile, uid, gid);
  }

  async commit(): Promise<void> {
    if (!this.pending) return;
    await rename(this.lockFile, this.index);
    this.holdsLock = false;
  }

  async unlock(): Promise<void> {
    if (this.holdsLock) await rm(this.lockFile, { force: true });
    this.holdsLock = false;
  }

  private current(): Repository | undefined {
    const { top, gitFolder } = this.record.left;
    const found = repositoryAt(top);
    return found?.gitFolder === gitFolder ? found : undefined;
  }

  /** Of the files that the task changed without staging them, those whose entries have changed since. */
  private async stagedSince(now: Index, files: Set<RawPath>): Promise<RawPath[]> {
    const staged = new Set(this.record.changes.map(({ path }) => path));
    const then = await readIndex(new FrozenGit(this.place.git, this.record.left, this.place.leftFolder));
    return [...files].filter((path) => !staged.has(path) && now.get(path) !== then.get(path));
  }

  private locked(): Refusal {
    return new Refusal(
      'state.conflict',
      `Nothing was reverted, because git's index is locked by ${this.lockFile}.`,
      'Let the git command that holds it end, or delete that file if none is running. Then revert again.',
    );
  }
}

/** Git would drop these without a word, as a path cannot be both a file and a folder. */
function inTheWay(now: Index, undos: IndexChange[]): RawPath[] {
  const undone = new Set(undos.map(({ path }) => path));
  const files = new Set(undos.filter(({ before }) => before !== undefined).map(({ path }) => path));
  const folders = new Set([...files].flatMap(ancestorsOf));
  return [...now.keys()].filter(
    (path) =>
      !undone.has(path) && (folders.has(path) || ancestorsOf(path).some((folder) => files.has(folder))),
  );
}
