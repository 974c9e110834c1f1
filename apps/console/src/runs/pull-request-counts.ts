import {
  type ChildReport,
  countPullRequests,
  type EventView,
  type PullRequestCounts,
  type PullRequestStanding,
} from '@synod/contracts';

export interface Moment {
  atMs: number;
  counts: PullRequestCounts;
}

/** How a parent's children's pull requests stood at `length` even times, from the first one's opening to `endMs`. */
export function countsOverTime(events: EventView[], endMs: number, length: number): Moment[] {
  const changes = events.flatMap(({ type, at, data }) => {
    const standing = type === 'ChildReported' && (data.report as ChildReport).pull_request;
    return standing ? [{ atMs: Date.parse(at), child: String(data.run_id), standing }] : [];
  });
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return [];
  // A cancel closes pull requests after its run has ended.
  const spanMs = Math.max(endMs, last.atMs) - first.atMs;
  const standings = new Map<string, PullRequestStanding>();
  let taken = 0;
  return Array.from({ length }, (_, place) => {
    const atMs = first.atMs + Math.ceil((spanMs * place) / (length - 1));
    for (let next = changes[taken]; next && next.atMs <= atMs; next = changes[++taken])
      standings.set(next.child, next.standing);
    return { atMs, counts: countPullRequests(standings.values()) };
  });
}
