import { changedPullRequest, type RunEventOf } from '@synod/contracts';
import type { Run } from '../state.ts';

export function evolvePullRequest(
  run: Run,
  event: RunEventOf<'PullRequestPushed' | 'PullRequestChanged'>,
): void {
  const view = changedPullRequest(run.pull_request?.view, event);
  const { head_sha } = event;
  if (event.type === 'PullRequestPushed') {
    const { connection, repository, branch, base } = event;
    run.pull_request = { view, connection, repository, branch, base, head_sha, pushed_sha: head_sha };
  } else if (run.pull_request) run.pull_request = { ...run.pull_request, view, head_sha };
}
