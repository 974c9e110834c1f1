import { callPutPullRequest, type PullRequestWish, type RunBranch, type RunEvent } from '@synod/contracts';
import { requestEffect } from '../../effects/state.ts';
import type { Run } from '../state.ts';
import { giveOrder } from '../tree/children.ts';

export const CLOSE = 'close_pull_request';

/** Where the run's pull request may be. One that was being opened when its step ended is known only by its branch. */
export function placeOf(run: Run): (RunBranch & { connection: string }) | undefined {
  if (run.pull_request) {
    const { connection, repository, branch, view } = run.pull_request;
    return view.state === 'open'
      ? { connection, repository, branch, run_id: run.id, number: view.number }
      : undefined;
  }
  const put = run.steps.findLast(({ call }) => call?.requested.action === callPutPullRequest.name)?.call
    ?.requested;
  if (!put) return undefined;
  const { repository, branch } = put.request as PullRequestWish;
  return { connection: put.connection, repository, branch, run_id: run.id };
}

/** Has the pull requests of a run and of all its descendants closed, also of those that have ended. */
export function closePullRequests(run: Run): RunEvent[] {
  const place = placeOf(run);
  if (run.closesPullRequests || (!place && run.children.all.size === 0)) return [];
  const closing = place ? [requestEffect(CLOSE, CLOSE, { args: { connection: place.connection } })] : [];
  return [{ type: 'PullRequestsWithdrawn' }, ...closing];
}

export function evolveWithdrawal(run: Run): void {
  run.closesPullRequests = true;
  for (const child of run.children.all.values()) giveOrder(run, child);
}
