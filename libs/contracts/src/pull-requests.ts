import { z } from 'zod';

/** A run's pull request, as the run last saw it. */
export const pullRequestView = z.object({
  url: z.string(),
  number: z.number(),
  state: z.enum(['open', 'merged', 'closed']),
  failing: z.literal(true).optional().describe('It is open, and a check of its present head has failed.'),
});
export type PullRequestView = z.infer<typeof pullRequestView>;
export type PullRequestState = PullRequestView['state'];

/** One word for a list or a count. */
export const pullRequestStanding = z.enum(['open', 'failing', 'merged', 'closed']);
export type PullRequestStanding = z.infer<typeof pullRequestStanding>;

export const pullRequestCounts = z.object({
  open: z.number().describe('Without those that are failing.'),
  failing: z.number(),
  merged: z.number(),
  closed: z.number(),
});
export type PullRequestCounts = z.infer<typeof pullRequestCounts>;

export function countPullRequests(standings: Iterable<PullRequestStanding>): PullRequestCounts {
  const counts = { open: 0, failing: 0, merged: 0, closed: 0 };
  for (const standing of standings) counts[standing]++;
  return counts;
}

export function standingOfPullRequest({ state, failing }: PullRequestView): PullRequestStanding {
  return failing ? 'failing' : state;
}

/** What a watch may wait for. `merged` and `closed` end every watch. */
export const awaitableEvents = [
  'checks_passed',
  'checks_failed',
  'changes_requested',
  'approved',
  'conflict',
] as const;
export type AwaitableEvent = (typeof awaitableEvents)[number];

export const watchEvent = z.enum([...awaitableEvents, 'merged', 'closed']);
export type WatchEvent = z.infer<typeof watchEvent>;

export type Check = {
  name: string;
  state: 'pending' | 'passed' | 'failed' | 'skipped';
  summary: string;
  url: string | null;
};

export type ReviewComment = { author: string; path: string | null; line: number | null; body: string };
