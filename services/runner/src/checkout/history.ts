import { randomUUID } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { limits, MOST_PATHS } from '@synod/contracts';
import { BINARY_PATCH, COUNT_LINES, DIFF, parseCounts } from '../workspace/diff-summary.ts';
import { unusable, WorkspaceFailure } from '../workspace/failure.ts';
import { entriesIn, fields, type Git, type TreeEntry } from '../workspace/git.ts';
import { allShown, listed, quoted, type RawPath } from '../workspace/paths.ts';
import { type Carried, type ChangeSet, type Diff, headsOf } from './change-set.ts';
import { createGitFolder, objectFormatOf } from './objects.ts';
import { tooLarge } from './too-large.ts';

export interface Merge {
  tree: string;
  clashes: RawPath[];
}

/** A path that differs between two trees, as the second has it. */
export interface Change extends TreeEntry {
  path: RawPath;
  status: string;
}

/** Change sets as commits on one base. */
interface Line {
  /** The commit that holds all of these. */
  join(ids: readonly string[]): Promise<string>;
  add(
    changeSet: ChangeSet,
    treeOn: (parent: string) => Promise<string>,
  ): Promise<{ parent: string; tree: string }>;
}

const CONFIG = { 'user.name': 'Synod', 'user.email': 'synod@localhost', 'merge.directoryRenames': 'false' };
const USAGE_ERROR = 129;

/** A run's code as trees and commits in a private git directory. Git then finds where branches parted. */
export class History {
  private constructor(
    readonly git: Git,
    readonly folder: string,
    readonly objectFormat: string,
  ) {}

  /** `commit` is any id of the repository whose objects it is to borrow. */
  static async create(git: Git, folder: string, commit: string): Promise<History> {
    await createGitFolder(git, folder, objectFormatOf(commit));
    return new History(
      git.with({ config: CONFIG, env: { GIT_DIR: folder } }),
      folder,
      objectFormatOf(commit),
    );
  }

  /** The tree that holds all of the change sets, each of which is listed after its parents. */
  async replay(base: string, changeSets: readonly ChangeSet[]): Promise<string> {
    if (changeSets.length === 0) return base;
    const line = await this.lineFrom(base);
    for (const changeSet of changeSets) await line.add(changeSet, (parent) => this.apply(parent, changeSet));
    return this.treeOf(await line.join(headsOf(changeSets)));
  }

  /**
   * Makes each change set anew on another base, as a rebase would. Branches that are apart stay apart.
   * Those that are `settled` are in that base already, as somebody may have changed or undone them there.
   */
  async carry(
    from: string,
    to: string,
    changeSets: readonly ChangeSet[],
    settled: readonly string[] = [],
  ): Promise<Carried[]> {
    const [before, after] = [await this.lineFrom(from), await this.lineFrom(to)];
    const carried: Carried[] = [];
    for (const changeSet of changeSets) {
      const was = await before.add(changeSet, (parent) => this.apply(parent, changeSet));
      const { parent, tree } = await after.add(changeSet, async (onto) => {
        if (settled.includes(changeSet.id)) return this.treeOf(onto);
        const merged = await this.mergeFrom(await this.treeOf(was.parent), await this.treeOf(onto), was.tree);
        if (merged.clashes.length === 0) return merged.tree;
        throw conflict(merged.clashes, (files) => `The run's changes clash with its new base in ${files}.`);
      });
      carried.push({ id: changeSet.id, tree, patch: (await this.diff(parent, tree)).patch });
    }
    return carried;
  }

  private async lineFrom(base: string): Promise<Line> {
    const root = await this.commit(base, []);
    const commits = new Map<string, string>();
    const commitOf = (id: string): string => {
      const commit = commits.get(id);
      if (commit !== undefined) return commit;
      throw new Error(`The change set ${id} is not listed before one that builds on it.`);
    };
    const join: Line['join'] = (ids) => {
      const [first = root, ...others] = ids.map(commitOf);
      return this.join(first, others);
    };
    return {
      join,
      add: async ({ id, parents }, treeOn) => {
        const parent = await join(parents);
        const tree = await treeOn(parent);
        commits.set(id, await this.commit(tree, [parent], id));
        return { parent, tree };
      },
    };
  }

  async apply(base: string, { id, patch, tree }: Omit<ChangeSet, 'parents'>): Promise<string> {
    const misfit = (why: string): WorkspaceFailure =>
      new WorkspaceFailure(
        'workspace.conflict',
        `The change set ${id} does not fit the code before it: ${why}`,
      );
    const git = this.git.with({ env: { GIT_INDEX_FILE: join(this.folder, 'edited-index') } });
    await git.run(['read-tree', base]);
    if (patch.length > 0) {
      const { exitCode, stderr } = await git.attempt(['apply', '--cached', '--whitespace=nowarn'], {
        input: patch,
      });
      if (exitCode !== 0) throw misfit(stderr);
    }
    const applied = await git.text(['write-tree', '--missing-ok']);
    if (tree === undefined || tree === applied) return applied;
    throw misfit(`it gave the tree ${tree} where it was made, and gives ${applied} here.`);
  }

  /** The tree with these entries put in, in order. Null removes one. */
  async edit(tree: string, entries: [RawPath, TreeEntry | null][]): Promise<string> {
    if (entries.length === 0) return tree;
    const ref = `refs/edits/${randomUUID()}`;
    const commands = [
      `commit ${ref}\ncommitter Synod <> 0 +0000\ndata 0\nM 040000 ${tree} ""`,
      ...entries.map(([path, entry]) => `${entry ? `M ${entry.mode} ${entry.id}` : 'D'} ${quoted(path)}`),
    ];
    await this.git.run(['fast-import', '--quiet'], { input: Buffer.from(`${commands.join('\n')}\n`) });
    return this.treeOf(ref);
  }

  commit(tree: string, parents: string[], message = 'Join'): Promise<string> {
    return this.git.text([
      'commit-tree',
      tree,
      ...parents.flatMap((parent) => ['-p', parent]),
      '-m',
      message,
    ]);
  }

  treeOf(commit: string): Promise<string> {
    return this.git.text(['rev-parse', `${commit}^{tree}`]);
  }

  async filesOf(tree: string): Promise<Map<RawPath, TreeEntry>> {
    return entriesIn(await this.git.run(['ls-tree', '-r', '-z', tree]));
  }

  /** Of three trees. */
  async mergeFrom(base: string, one: string, other: string): Promise<Merge> {
    if (one === base) return { tree: other, clashes: [] };
    const parent = await this.commit(base, []);
    return this.merge(await this.commit(one, [parent]), await this.commit(other, [parent]));
  }

  async changes(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    return parseChanges(await this.git.run([...DIFF, '-z', from, to]));
  }

  async added(from: string, to: string): Promise<Set<RawPath>> {
    return new Set(
      (await this.changes(from, to)).filter(({ status }) => status === 'A').map(({ path }) => path),
    );
  }

  async diff(from: string, to: string): Promise<Diff> {
    const outputFile = join(this.folder, `${randomUUID()}.patch`);
    await this.git.run([...BINARY_PATCH, from, to], { outputFile });
    if ((await stat(outputFile)).size > limits.artifact_bytes.max) throw tooLarge(await this.sizes(from, to));
    return {
      ...parseCounts(await this.git.run([...COUNT_LINES, from, to])),
      patch: await readFile(outputFile),
    };
  }

  /** Of the files that differ. A patch holds a deleted file too. */
  private async sizes(from: string, to: string): Promise<[RawPath, number][]> {
    const deleted = (await this.changes(to, from)).filter(({ status }) => status === 'A');
    const files = [...(await this.changes(from, to)).filter(({ status }) => status !== 'D'), ...deleted];
    const input = Buffer.from(files.map(({ id }) => `${id}\n`).join(''));
    const sizes = (await this.git.text(['cat-file', '--batch-check=%(objectsize)'], { input })).split('\n');
    return files.map(({ path }, index) => [path, Number(sizes[index]) || 0]);
  }

  /** Of two commits. Files that clash have conflict markers in the tree. */
  async merge(one: string, other: string): Promise<Merge> {
    const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', one, other];
    const { exitCode, stdout, stderr } = await this.git.attempt(args);
    const [tree, ...clashes] = fields(stdout);
    if (tree !== undefined && exitCode <= 1) return { tree, clashes };
    const cause = exitCode === USAGE_ERROR ? 'Install git 2.38 or later.' : stderr;
    throw unusable(`git could not merge changes. ${cause}`);
  }

  private async join(first: string, others: string[]): Promise<string> {
    let joined = first;
    const clashing: RawPath[] = [];
    for (const other of others) {
      const { tree, clashes } = await this.merge(joined, other);
      clashing.push(...clashes);
      joined = await this.commit(tree, [joined, other]);
    }
    if (clashing.length === 0) return joined;
    throw conflict(
      clashing,
      (files) =>
        `Parallel steps made changes that cannot be merged in ${files}. Run those steps one after the other, or give them separate parts.`,
    );
  }
}

/** Reads the output of `diff-tree -z`. */
export function parseChanges(output: Buffer): Change[] {
  const rows = fields(output);
  return rows.flatMap((row, index) => {
    const [, mode = '', , id = '', status = ''] = row.split(' ');
    return index % 2 === 0 ? [{ path: rows[index + 1] ?? '', mode, id, status }] : [];
  });
}

/** Where a file clashes with a folder, git moves it aside under the name of its side. */
export function withoutSide(path: RawPath): RawPath {
  return path.replace(/~[0-9a-f]{40,64}$/, '');
}

export function conflict(clashes: RawPath[], message: (files: string) => string): WorkspaceFailure {
  const files = allShown(clashes.map(withoutSide));
  return new WorkspaceFailure('workspace.conflict', message(listed(files)), {
    files: files.slice(0, MOST_PATHS),
  });
}
