/** Gitea's API is modelled on GitHub's, and these are the answers that the two give alike. */
import type { Author, Comment, PullRequest, Review } from './forge.ts';

export type User = { id: number | bigint; login: string } | null;

export interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  body: string | null;
  draft?: boolean;
  head: { ref: string; sha: string };
  base: { ref: string };
}

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  REQUEST_CHANGES: 'changes_requested',
};

export function pullRequestOf(repository: string, pull: Pull): PullRequest {
  return {
    repository,
    number: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
    branch: pull.head.ref,
    base: pull.base.ref,
    head_sha: pull.head.sha,
    body: pull.body ?? '',
    isDraft: pull.draft ?? false,
  };
}

/** The reviews that approve or object. */
export function verdictsAmong(
  reviews: { id: number | bigint; user: User; state: string; commit_id: string | null }[],
  { head_sha }: PullRequest,
): Review[] {
  return reviews.flatMap(({ id, user, state, commit_id }) => {
    const verdict = VERDICTS[state];
    return verdict
      ? { id: String(id), author: authorOf(user), verdict, isStale: commit_id !== head_sha }
      : [];
  });
}

export function commentOf(
  id: string,
  { user, body = '' }: { user: User; body?: string },
  at: string,
): Comment {
  return { id, author: authorOf(user), at, path: null, line: null, body };
}

function authorOf(user: User): Author {
  return { id: Number(user?.id ?? 0), name: user?.login ?? '' };
}
