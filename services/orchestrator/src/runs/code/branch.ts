import type { FollowedBranch, PushOrder, PushResult, RunEventOf, WorkspaceContext } from '@synod/contracts';
import type { Code, Run, Step } from '../state.ts';
import { lineageOf } from './heads.ts';

/** Whether the run's harness opens a pull request. */
export function pushes({ behaviours }: Run): boolean {
  for (const { work } of behaviours.values()) if (work?.pushesCode) return true;
  return false;
}

export function takePush(code: Code, step: Step, order: PushOrder, { head_sha, is_ahead }: PushResult): void {
  if (head_sha === null) return;
  const earlier = code.branch;
  code.branch = {
    name: order.branch,
    base: order.base,
    head: head_sha,
    commit: is_ahead ? (earlier?.commit ?? code.workspace.commit ?? head_sha) : head_sha,
    change_sets: lineageOf(code, step.heads).map(({ artifact_id }) => artifact_id),
    root: earlier?.root,
    // A push that adds nothing mends nothing.
    has_conflict: earlier?.has_conflict === true && earlier.head === head_sha,
    clashes: [],
  };
}

/** The run learns of other people's commits, and of a conflict, when a watch ends. */
export function takeWatchEnd({ code, pull_request }: Run, { event }: RunEventOf<'WatchEnded'>): void {
  if (!code?.branch || !pull_request) return;
  const { head_sha: head, base } = pull_request;
  const has_conflict = code.branch.has_conflict || event === 'conflict';
  code.branch = {
    ...code.branch,
    head,
    base,
    has_conflict: has_conflict && pull_request.view.state === 'open',
  };
}

/**
 * The ref that the run's code must move to before this step begins: its base after a conflict, or its own branch
 * after somebody else's push. Work that is under way rests on the code as it is, so the move waits for a later step.
 */
export function moveDueBefore(run: Run, { branch }: Code, step: Step): string | undefined {
  const { work, seesCode, endsRun } = step.behaviour;
  if (!branch || endsRun || !(work ?? seesCode) || step.approval || step.call) return undefined;
  const merges = branch.has_conflict && work?.writesCode === true && branch.base !== null;
  if (!merges && branch.head === branch.commit) return undefined;
  if ([...run.running].some(({ items, join }) => items.length > 0 || join)) return undefined;
  return merges ? (branch.base ?? undefined) : branch.name;
}

/** After a move, the run's code has all that the branch has. */
export function takeFollowed(code: Code, { head, merge }: FollowedBranch): void {
  if (!code.branch) return;
  const root = merge?.artifact_id ?? undefined;
  code.branch = {
    ...code.branch,
    head,
    commit: head,
    change_sets: root === undefined ? [] : [root],
    root,
    has_conflict: code.branch.has_conflict && !merge,
    clashes: merge?.clashes ?? [],
  };
}

export function branchContextOf(run: Run, { branch }: Code): Partial<WorkspaceContext> {
  if (!branch) return pushes(run) ? { pushes: true } : {};
  const { root: _root, has_conflict: _hasConflict, clashes, ...pushed } = branch;
  return { pushes: true, pushed, ...(clashes.length > 0 && { clashes }) };
}
