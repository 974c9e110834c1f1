import {
  type Arguments,
  type CarriedChanges,
  type completeWork,
  type FollowedBranch,
  MOST_PATHS,
  type Output,
  type PushedBranch,
  type PushOrder,
  pinCommit,
  type WorkspaceContext,
} from '@synod/contracts';
import type { Carried, ChangeSet, Code, Diff, Pin } from '../checkout/index.ts';
import { MissingCode } from '../workspace/failure.ts';
import type { Forge } from './forge.ts';
import type { WorkLease } from './lease.ts';
import { type Backoff, Postponement } from './setbacks.ts';

export const PATCH_TYPE = 'text/x-diff';
/** Short, since another runner may have the code and waits out the delay too. */
const MISSING_CODE_BACKOFF: Backoff = { firstSec: 1, longestSec: 60 };

/** Gets what the run starts from, which it pins if nobody has, and the change sets of the steps before. */
export async function rebuildCode(
  lease: WorkLease,
  workspace: WorkspaceContext,
  forge?: Forge,
): Promise<Code> {
  const { commit, branch, submodules, uncommitted } =
    workspace.commit === null
      ? await pin(lease, workspace, forge)
      : { ...workspace, commit: workspace.commit };
  const patch = uncommitted?.artifact_id ? await lease.download(uncommitted.artifact_id) : undefined;
  const changeSets: ChangeSet[] = [];
  for (const { artifact_id: id, parents, tree } of workspace.change_sets) {
    lease.stop.throwIfAborted();
    changeSets.push({ id, parents, tree: tree ?? undefined, patch: await lease.download(id) });
  }
  const code: Code = {
    project: workspace.project,
    forge,
    commit,
    branch: branch ?? undefined,
    submodules,
    uncommitted: uncommitted ? { files: uncommitted.files, patch } : undefined,
    changeSets,
    // Not `stop`: an agent that finished before a stop reached it still has its changes taken.
    signal: lease.closed,
  };
  const { carry_to: ref, pushed } = workspace;
  if (ref === undefined) return code;
  const moved = await (pushed ? follow(lease, code, pushed, ref) : carry(lease, code, ref));
  return rebuildCode(lease, { ...workspace, ...moved, carry_to: undefined }, forge);
}

/** Moves the run to the ref that a retry named. Until the last call, nothing of the run has changed. */
async function carry(lease: WorkLease, code: Code, ref: string): Promise<Output<typeof pinCommit>> {
  const { checkouts } = lease.runner;
  const onto = await lease.limited(() => checkouts.pin(code.project, ref, lease.stop, code.forge));
  return move(lease, onto, await fetching(lease, (stop) => checkouts.carry(code, onto, stop)));
}

/** The same for a run that has pushed, which also takes in what its branch has now. */
async function follow(
  lease: WorkLease,
  code: Code,
  pushed: PushedBranch,
  ref: string,
): Promise<Output<typeof pinCommit>> {
  const { onto, carried, head, merge } = await fetching(lease, (stop) =>
    lease.runner.checkouts.follow(code, pushed, ref, stop),
  );
  if (!merge) return move(lease, onto, carried, { head });
  const artifact_id = await storePatch(lease, 'merge.patch', merge.patch);
  return move(lease, onto, carried, {
    head,
    merge: { artifact_id, tree: merge.tree, clashes: firstPaths(merge.clashes) },
  });
}

async function storePatch(lease: WorkLease, name: string, patch?: Uint8Array): Promise<string | null> {
  return patch?.length ? lease.upload(name, PATCH_TYPE, patch) : null;
}

async function move(
  lease: WorkLease,
  { commit, branch, submodules }: Pin,
  changeSets: Carried[],
  followed?: FollowedBranch,
): Promise<Output<typeof pinCommit>> {
  const carried: CarriedChanges = [];
  for (const { id, tree, patch } of changeSets)
    carried.push({ change_set: id, artifact_id: await storePatch(lease, `${id}.patch`, patch), tree });
  const uncommitted = { included: false, files: [], artifact_id: null };
  return lease.call(pinCommit, {
    commit,
    branch,
    submodules: [...submodules],
    uncommitted,
    carried,
    followed,
  });
}

/** Two first steps may race, so only the answer counts. */
async function pin(
  lease: WorkLease,
  { project, ref, default_ref, pushes }: WorkspaceContext,
  forge?: Forge,
): Promise<Output<typeof pinCommit>> {
  const {
    uncommitted: work,
    submodules,
    ...tip
  } = await lease.limited(() =>
    lease.runner.checkouts.pin(project, default_ref && !pushes ? undefined : ref, lease.stop, forge),
  );
  const artifact_id = await storePatch(lease, 'uncommitted.patch', work?.patch);
  const uncommitted = { included: artifact_id !== null, files: firstPaths(work?.files ?? []), artifact_id };
  const place = forge && { connection: forge.connection, repository: forge.repository };
  return lease.call(pinCommit, { ...tip, submodules: [...submodules], uncommitted, forge: place });
}

/** The runner that pinned the run had all of its code, so what this one lacks is a reason to give the work back. */
export function fetching<Result>(
  lease: WorkLease,
  use: (stop: AbortSignal) => Promise<Result>,
): Promise<Result> {
  return lease
    .limited(() => use(lease.stop))
    .catch((error: unknown) => {
      if (!(error instanceof MissingCode)) throw error;
      const message = `The runner ${lease.runner.profile.name} cannot get the run's code. ${error.message}`;
      throw new Postponement(message, MISSING_CODE_BACKOFF);
    });
}

/** A join without change sets is there only to have the commit pinned. */
export async function handInJoin(lease: WorkLease, code: Code): Promise<void> {
  if (code.changeSets.length === 0) return lease.complete({});
  const joined = await fetching(lease, (stop) => lease.runner.checkouts.join(code, stop));
  await lease.complete({ diff: await storeDiff(lease, joined) });
}

/** The runner's part of a `pull_request` step. It needs no checkout, and runs nothing of the repository's. */
export async function handInPush(lease: WorkLease, code: Code, order: PushOrder): Promise<void> {
  const { run_id, work_item_id, context } = lease.claim;
  const { config, checkouts } = lease.runner;
  const plan = {
    ...order,
    run_id,
    work_item_id,
    pushed: context.workspace?.pushed,
    author: config.settings.commits,
  };
  await lease.complete({ output: await fetching(lease, (stop) => checkouts.push(code, plan, stop)) });
}

export async function storeDiff(
  lease: WorkLease,
  { patch, tree, changed_files, diff_summary }: Diff & { tree: string },
): Promise<NonNullable<Arguments<typeof completeWork>['diff']>> {
  const artifact_id = await lease.upload('whole.patch', PATCH_TYPE, patch);
  return { artifact_id, tree, changed_files: firstPaths(changed_files), diff_summary };
}

export function firstPaths(paths: string[]): string[] {
  return paths.slice(0, MOST_PATHS);
}
