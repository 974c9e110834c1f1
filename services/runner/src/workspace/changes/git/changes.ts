import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { TaskFindings } from '@synod/contracts';
import { z } from 'zod';
import { unusable, WorkspaceFailure } from '../../failure.ts';
import type { Git } from '../../git.ts';
import { listed, type RawPath, shown } from '../../paths.ts';
import { FrozenGit, freeze } from './frozen.ts';
import { compareHistory, type Period } from './history.ts';
import { compareIndexes, type IndexChange, indexChange, readIndex } from './index-entries.ts';
import { inRepository, inWorkspace, isIndexFile, type Repository, repository } from './repositories.ts';

/** An index as a task left it, and what the task changed in it. */
export const indexRecord = z.object({ left: repository, changes: z.array(indexChange) });
export type IndexRecord = z.infer<typeof indexRecord>;

export type GitReport = Pick<TaskFindings, 'index_changes' | 'commits' | 'ref_changes' | 'warnings'>;

/** What a task's repositories are compared with, and where. */
interface GitWatch {
  git: Git;
  root: string;
  /** As they were before the task. */
  repositories: Repository[];
  /** Holds them, frozen. */
  folder: string;
  copies: string;
}

interface Outcome {
  repositories: Repository[];
  /** The files that the task changed. */
  paths: RawPath[];
  period: Period;
}

export async function freezeAll(repositories: Repository[], folder: string, copies: string): Promise<void> {
  await Promise.all(repositories.map((each, at) => freeze(each, frozenAt(folder, at), copies)));
}

export function frozenAt(folder: string, at: number): string {
  return join(folder, `git-${at}`);
}

/** Runs git only for a repository whose index or refs were written. `scratch` is a folder to work in. */
export async function compareRepositories(
  watch: GitWatch,
  outcome: Outcome,
  scratch: string,
): Promise<{ report: GitReport; indexes: IndexRecord[] }> {
  const { git, root } = watch;
  const staged: RawPath[] = [];
  const report: Omit<GitReport, 'index_changes'> = { commits: [], ref_changes: [], warnings: [] };
  const indexes: IndexRecord[] = [];

  async function compareOne(is: Repository, folder: string, name: string): Promise<void> {
    const at = watch.repositories.findIndex(({ gitFolder }) => gitFolder === is.gitFolder);
    const was = watch.repositories[at];
    const hasIndex = was?.top === is.top;
    const isRestaged = hasIndex && was.files.index?.stamp !== is.files.index?.stamp;
    const hasMoved = !was || !isDeepStrictEqual(refsOf(was), refsOf(is));
    let changes: IndexChange[] = [];
    if (isRestaged || hasMoved) {
      await freeze(is, folder, watch.copies);
      // A repository that was moved took its objects along.
      const before = was && new FrozenGit(git, { ...was, top: is.top }, frozenAt(watch.folder, at));
      const after = new FrozenGit(git, is, folder);
      if (hasMoved) {
        const { commits, ref_changes } = await compareHistory(before, after, outcome.period);
        report.commits.push(...commits.map((commit) => ({ repository: name, ...commit })));
        report.ref_changes = report.ref_changes.concat(
          ref_changes.map((ref) => ({ repository: name, ...ref })),
        );
      }
      if (before && isRestaged) changes = await stagedBy(before, after);
    }
    const hasFiles = outcome.paths.some((path) => inRepository(root, is, path) !== undefined);
    if (hasIndex && (hasFiles || changes.length > 0)) indexes.push({ left: onlyIndex(is), changes });
  }

  async function stagedBy(before: FrozenGit, after: FrozenGit): Promise<IndexChange[]> {
    const [was, is] = [before, after].map(({ folder }) =>
      statSync(join(folder, 'index'), { throwIfNoEntry: false }),
    );
    if (was && was.ino === is?.ino) {
      throw unusable('Its index was overwritten by another program than git.');
    }
    const all = compareIndexes(...(await Promise.all([readIndex(before), readIndex(after)])));
    // An index that was written after the agent's end may hold anybody's staging.
    const isShared = is !== undefined && is.mtimeMs > (outcome.period.untilMs ?? is.mtimeMs);
    const changed = new Set(outcome.paths);
    const [own, left]: [IndexChange[], string[]] = [[], []];
    for (const change of all) {
      const path = inWorkspace(root, after.repository, change.path);
      if (path === undefined || (isShared && !changed.has(path))) {
        left.push(relative(root, join(after.repository.top, shown(change.path))));
      } else {
        own.push(change);
        staged.push(path);
      }
    }
    if (left.length > 0) {
      const where = isShared ? "outside the workspace or after the agent's end" : 'outside the workspace';
      report.warnings.push(`A revert leaves what changed in git's index ${where}: ${listed(left.sort())}.`);
    }
    return own;
  }

  for (const [at, is] of outcome.repositories.entries()) {
    const name = relative(root, is.top) || '.';
    await compareOne(is, frozenAt(scratch, at), name).catch((error: unknown) => {
      if (!(error instanceof WorkspaceFailure)) throw error;
      report.warnings.push(
        `What the task did in the repository at ${name} is not known, so a revert leaves its index. ${error.message}`,
      );
    });
  }
  return { report: { ...report, index_changes: staged.sort().map(shown) }, indexes };
}

/** The config files and hooks that differ, in the repositories that were there before. */
export function changedSettings(root: string, before: Repository[], after: Repository[]): string[] {
  const paths = after.flatMap(({ gitFolder, settings }) => {
    const earlier = before.find((was) => was.gitFolder === gitFolder)?.settings ?? settings;
    return Object.keys({ ...earlier, ...settings }).filter((path) => earlier[path] !== settings[path]);
  });
  return [...new Set(paths)].map((path) => relative(root, path));
}

function refsOf({ texts, files }: Repository): unknown {
  return [texts, Object.entries(files).filter(([name]) => !isIndexFile(name))];
}

function onlyIndex({ texts, files, ...place }: Repository): Repository {
  const isNeeded = (name: string): boolean => /^(HEAD|commondir|(common\/)?config)$/.test(name);
  return {
    ...place,
    texts: Object.fromEntries(Object.entries(texts).filter(([name]) => isNeeded(name))),
    files: Object.fromEntries(Object.entries(files).filter(([name]) => isIndexFile(name))),
  };
}
