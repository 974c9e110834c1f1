import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JsonObject } from '@synod/contracts';
import { isMissing, unlessMissing } from '../failure.ts';
import type { Git } from '../git.ts';
import { listed, type RawPath, shown } from '../paths.ts';
import { removeFolder } from '../scratch.ts';
import type { KeptSnapshot, Snapshot, SnapshotStore } from '../snapshot/store.ts';
import { changedIgnored, compare, concernsFile, splitAt } from './compare.ts';
import { changedSettings, compareRepositories, freezeAll, type GitReport } from './git/changes.ts';
import { type Repository, repositoriesOf } from './git/repositories.ts';
import type { ChangeRecords } from './records.ts';
import { type ChangeReport, report } from './report.ts';

export interface TaskChanges extends ChangeReport, GitReport {
  /** Changed and not revertible: what is ignored, too large or unreadable, and git's config and hooks. A folder ends in a slash. */
  ignored_changes: string[];
  /** Written after the agent of a killed runner had ended, and so left alone. */
  later_changes: string[];
}

export interface Subject {
  taskId: string;
  /** A real path, as `Workspaces.resolve` gives. */
  workspace: string;
  /** Handed back with the changes, if they have to be recovered. */
  note: JsonObject;
}

/** All that the runner's next life needs to finish a watch. */
interface Start extends Subject {
  snapshot: KeptSnapshot;
  repositories: Repository[];
}

export interface Tools {
  git: Git;
  store: SnapshotStore;
  records: ChangeRecords;
}

/** How often a watch shows that its runner lives. */
export const BEAT_MS = 1000;
const WATCHES = 'watches';
const START = 'start.json';
const CHANGES = 'changes.json';

/**
 * One task between its two snapshots. It has a folder in its store from before the agent starts until Synod
 * has the changes, and so outlasts a kill at any moment in between.
 */
export class Watch {
  private beat?: NodeJS.Timeout;

  private constructor(
    private readonly folder: string,
    readonly start: Start,
    private before?: Snapshot,
  ) {}

  static async begin(store: SnapshotStore, subject: Subject, signal?: AbortSignal): Promise<Watch> {
    const before = await store.take({ signal });
    const folder = join(store.folder, WATCHES, randomUUID());
    const repositories = repositoriesOf(subject.workspace, before);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const [snapshot] = await Promise.all([
        store.keep(before),
        freezeAll(repositories, folder, copiesIn(store)),
      ]);
      const watch = new Watch(folder, { ...subject, snapshot, repositories }, before);
      await writeWhole(join(folder, START), watch.start);
      const showLife = (): Promise<void> =>
        utimes(join(folder, START), new Date(), new Date()).catch(() => {});
      watch.beat = setInterval(showLife, BEAT_MS).unref();
      return watch;
    } catch (error) {
      await removeFolder(folder);
      throw error;
    }
  }

  /** Those that a process left in its store. One that was not written whole had no agent yet. */
  static async leftIn(storeFolder: string): Promise<Watch[]> {
    const names = (await readdir(join(storeFolder, WATCHES)).catch(unlessMissing)) ?? [];
    const watches: Watch[] = [];
    for (const folder of names.map((name) => join(storeFolder, WATCHES, name))) {
      const start = await readWhole<Start>(join(folder, START));
      if (start) watches.push(new Watch(folder, start));
    }
    return watches;
  }

  async lastBeatAtMs(): Promise<number> {
    return (await stat(join(this.folder, START))).mtimeMs;
  }

  /** What `finish` found, if it got that far. */
  finished(): Promise<TaskChanges | undefined> {
    return readWhole(join(this.folder, CHANGES));
  }

  /** Takes the second snapshot, and records what a revert needs. What was written after `untilMs` is not the task's. */
  async finish({ git, store, records }: Tools, untilMs?: number): Promise<TaskChanges> {
    clearInterval(this.beat);
    const { taskId, workspace: root, snapshot, repositories } = this.start;
    const before = this.before ?? (await store.recall(snapshot));
    const after = await store.take({ earlier: before });
    const compared = compare(before, after);
    const { changes, later } = splitAt(untilMs, compared.changes, after);
    const later_changes = later.map(shown);

    const [scratch, copies] = [join(this.folder, randomUUID()), copiesIn(store)];
    const paths: RawPath[] = changes.filter(concernsFile).map(({ path }) => path);
    const period = { fromMs: before.startedAtMs, untilMs };
    const left = repositoriesOf(root, after);
    const inGit = await compareRepositories(
      { git, root, repositories, folder: this.folder, copies },
      { repositories: left, paths, period },
      scratch,
    );
    const ignored_changes = [...compared.unkept, ...(await changedIgnored(root, before, after))]
      .map(shown)
      .concat(changedSettings(root, repositories, left))
      .sort();
    const contents = { workspace: root, changes, indexes: inGit.indexes, unkept: listed(ignored_changes) };
    const [described] = await records.save(taskId, contents, (files) =>
      Promise.all([
        report(store, changes, files),
        freezeAll(
          inGit.indexes.map(({ left }) => left),
          files.folder,
          copies,
        ),
      ]),
    );
    const found = {
      ...described,
      ...inGit.report,
      ignored_changes,
      later_changes,
    };
    await writeWhole(join(this.folder, CHANGES), found);
    return found;
  }

  async remove(): Promise<void> {
    clearInterval(this.beat);
    // In one step, since a watch that had lost only its changes would be finished a second time.
    await rename(join(this.folder, START), join(this.folder, 'over')).catch(unlessMissing);
    await removeFolder(this.folder);
  }
}

function copiesIn(store: SnapshotStore): string {
  return join(store.folder, 'copies');
}

async function writeWhole(file: string, value: unknown): Promise<void> {
  await writeFile(`${file}.new`, JSON.stringify(value), { mode: 0o600 });
  await rename(`${file}.new`, file);
}

/** After a loss of power, a file can have its name and not its content. */
async function readWhole<Value>(file: string): Promise<Value | undefined> {
  try {
    return JSON.parse(await readFile(file, 'utf8'));
  } catch (error) {
    if (isMissing(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
}
