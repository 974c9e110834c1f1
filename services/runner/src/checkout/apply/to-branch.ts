import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { BINARY_PATCH } from '../../workspace/diff-summary.ts';
import { unusable } from '../../workspace/failure.ts';
import { asFields, type Git } from '../../workspace/git.ts';
import { type Change, conflict, type History, type Merge } from '../history.ts';
import { commitOf, GITLINK } from '../objects.ts';
import { flatten, foldersOf, ownTree, type Part } from '../parts.ts';
import type { Local } from '../source.ts';
import { filtersOf } from '../staging.ts';
import { mergeIntoUsers } from './merge.ts';
import { type LocalPart, localOf, partsOf, type Target } from './target.ts';
import type { RunTrees } from './to-folder.ts';

interface BranchPlan extends RunTrees {
  name: string;
  message: string;
  commit: string;
}

export interface Committed {
  /** A submodule's path, or '.'. */
  path: string;
  commit: string;
}

interface Step {
  from: string;
  to: string;
  message: string;
  /** Whether its LFS files hold their content, and have yet to become pointers. */
  isRaw: boolean;
}

/**
 * Commits a run's changes on a branch, which starts at the run's commit if it is new. The uncommitted work that the
 * run started from gets a commit before them. A changed submodule gets a branch of the same name.
 */
export async function commitToBranch(
  git: Git,
  target: Target,
  plan: BranchPlan,
): Promise<{ changes: Change[]; commits: Committed[] }> {
  const { top, history, isUnborn } = target;
  const ref = `refs/heads/${plan.name}`;
  if ((await top.git.find(['check-ref-format', '--branch', plan.name])) !== plan.name)
    throw unusable(`${JSON.stringify(plan.name)} cannot be the name of a branch. Choose another.`);
  const tip = await commitOf(top.git, ref);
  const parts = await partsOf(git, target, tip ?? plan.commit, plan.touched);
  const start = await flatten(history, parts);
  const heads = new Map<Part, string>();
  const parentOf = (part: Part): string | undefined =>
    heads.get(part) ?? (isUnborn && !tip && part.path === '' ? undefined : part.commit);

  const merge = (base: string, users: string, runs: string): Promise<Merge> =>
    mergeIntoUsers(history, parts, { base, users, runs });

  // On a branch that has it all, the uncommitted work alone would clash with the run's changes to it.
  const whole = await merge(plan.committed, start, plan.changed);
  if (whole.tree === start && whole.clashes.length === 0) return { changes: [], commits: [] };
  let tree = start;
  for (const step of stepsOf(plan)) {
    const merged = await merge(step.from, tree, step.to);
    if (merged.clashes.length > 0)
      throw conflict(
        merged.clashes,
        (files) => `The run's changes clash with the branch ${plan.name} in ${files}. Name a new branch.`,
      );
    const [before, after] = [
      await foldersOf(history, tree, parts),
      await foldersOf(history, merged.tree, parts),
    ];
    const links = new Map(heads);
    for (const part of [...after.keys()].reverse()) {
      if (before.get(part) === after.get(part)) continue;
      const from = await ownTree(history, part, before, (inner) => links.get(inner) ?? inner.commit);
      const to = await ownTree(history, part, after, (inner) => heads.get(inner) ?? inner.commit);
      heads.set(part, await commitIn(localOf(part), history, parentOf(part), { ...step, from, to }));
    }
    tree = merged.tree;
  }
  const moved = parts.flatMap((part) => (heads.has(part) ? [{ ...part, head: heads.get(part) ?? '' }] : []));
  await moveBranches(moved, ref, plan.name);
  return {
    changes: await history.changes(start, tree),
    commits: moved.map(({ path, head }) => ({ path: path || '.', commit: head })),
  };
}

function stepsOf({ committed, base, changed, message }: BranchPlan): Step[] {
  return [
    { from: committed, to: base, message: 'Uncommitted work that a Synod run started from', isRaw: false },
    { from: base, to: changed, message, isRaw: true },
  ];
}

/** Makes a commit in one of the user's repositories, through an index and a folder of Synod's own. */
async function commitIn(
  local: Local,
  history: History,
  parent: string | undefined,
  step: Step,
): Promise<string> {
  const folder = join(history.folder, randomUUID());
  await mkdir(folder);
  const git = local.git.with({
    cwd: folder,
    env: { GIT_DIR: local.commonFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: `${folder}.index` },
    config: { 'core.splitIndex': 'false', 'core.sparseCheckout': 'false', 'core.safecrlf': 'false' },
  });
  await git.run(['read-tree', parent ?? '--empty']);
  const patch = await history.git.run([...BINARY_PATCH, step.from, step.to]);
  await git.run(['apply', '--cached', '--whitespace=nowarn'], { input: patch });
  const changes = step.isRaw ? await history.changes(step.from, step.to) : [];
  const files = changes
    .filter(({ status, mode }) => status !== 'D' && mode !== GITLINK)
    .map(({ path }) => path);
  const filtered = [...(await filtersOf(git, files, '--cached'))].flatMap(([path, filter]) =>
    filter === 'lfs' ? [path] : [],
  );
  if (filtered.length > 0) {
    const call = { input: asFields(filtered), env: { GIT_LITERAL_PATHSPECS: '1' } };
    await git.run(['checkout-index', '-z', '--stdin'], call);
    await git.run(['add', '--renormalize', '--pathspec-file-nul', '--pathspec-from-file=-'], call);
  }
  const tree = await git.text(['write-tree', '--missing-ok']);
  return git.text(['commit-tree', tree, ...(parent ? ['-p', parent] : [])], {
    input: Buffer.from(`${step.message}\n`),
  });
}

/** The project's own moves last, so that it never points at commits that no branch holds. */
async function moveBranches(
  moved: (LocalPart & { head: string })[],
  ref: string,
  name: string,
): Promise<void> {
  const tips = new Map<LocalPart, string>();
  for (const part of moved) {
    const { git } = localOf(part);
    const tip = await commitOf(git, ref);
    const worktrees = (await git.text(['worktree', 'list', '--porcelain']))
      .split('\n\n')
      .map((lines) => lines.split('\n'));
    const holder = worktrees.find((lines) => lines.includes(`branch ${ref}`))?.[0]?.replace('worktree ', '');
    if (holder)
      throw unusable(`The branch ${name} is checked out in ${holder}. Leave --branch out, or name another.`);
    if (tip !== undefined && tip !== part.commit)
      throw unusable(`The submodule ${part.path} has a branch ${name} with other work on it. Name another.`);
    // A transaction that is only prepared finds a name that clashes with another branch's.
    const input = Buffer.from(`start\nupdate ${ref} ${part.head} ${tip ?? ''}\nprepare\nabort\n`);
    const trials = [await git.attempt(['update-ref', '--stdin'], { input })];
    // Setting a branch to its own tip fails while it is being rebased or bisected.
    if (tip) trials.push(await git.attempt(['branch', '--force', '--no-track', name, tip]));
    const failed = trials.find(({ exitCode }) => exitCode !== 0);
    if (failed) throw unusable(`The branch ${name} cannot be set. Name another. git said: ${failed.stderr}`);
    tips.set(part, tip ?? '');
  }
  for (const part of moved.toReversed())
    await localOf(part).git.run([
      'update-ref',
      '-m',
      'synod runs apply',
      ref,
      part.head,
      tips.get(part) ?? '',
    ]);
}
