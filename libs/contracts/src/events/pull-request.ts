import { z } from 'zod';
import { type PullRequestView, pullRequestView, watchEvent } from '../pull-requests.ts';
import { event, type Revision } from './stream.ts';

const step = { step_id: z.string(), node: z.string() };

export const pullRequestEvents = [
  // A step has pushed `head_sha`, and has opened the run's pull request or brought it up to date.
  event('PullRequestPushed', {
    ...step,
    connection: z.string(),
    repository: z.string(),
    url: z.string(),
    number: z.number(),
    state: pullRequestView.shape.state,
    branch: z.string(),
    base: z.string(),
    head_sha: z.string(),
  }),
  // The forge shows it otherwise than the run knew it.
  event('PullRequestChanged', {
    state: pullRequestView.shape.state,
    failing: z.boolean(),
    head_sha: z.string(),
  }),
  // `event` is null when the time is up. `reported` has the ids of what the step tells, which no later one repeats.
  event('WatchEnded', { ...step, event: watchEvent.nullable(), reported: z.array(z.string()) }),
  // Why the forge cannot be read for now, or null once it can again.
  event('WatchHindered', { ...step, problem: z.string().nullable() }),
  // A cancel has the pull requests of this run and of its descendants closed.
  event('PullRequestsWithdrawn', {}),
] as const;
export type PullRequestEvent = z.infer<(typeof pullRequestEvents)[number]>;

export const pullRequestsAdded: Revision<PullRequestEvent['type']> = {
  PullRequestPushed: 'new',
  PullRequestChanged: 'new',
  WatchEnded: 'new',
  WatchHindered: 'new',
  PullRequestsWithdrawn: 'new',
};

/** The one fold behind a run's view and its row. */
export function changedPullRequest(
  before: PullRequestView | undefined,
  change: Extract<PullRequestEvent, { state: string }>,
): PullRequestView {
  const { url, number } = change.type === 'PullRequestPushed' ? change : (before as PullRequestView);
  const isFailing = change.type === 'PullRequestChanged' && change.failing;
  return { url, number, state: change.state, ...(isFailing && { failing: true }) };
}
