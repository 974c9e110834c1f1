import { callAction } from './calls.ts';
import type { ConnectionUser } from './connections.ts';
import type { Failure } from './errors.ts';
import { method } from './method.ts';
import type { AwaitableEvent, Check, PullRequestState, ReviewComment, WatchEvent } from './pull-requests.ts';

export const forgeTypes = ['github', 'gitlab', 'gitea'] as const;
export type ForgeType = (typeof forgeTypes)[number];

const LONGEST_NAME = 255;

function isNamePart(part: string): boolean {
  return /^[\w.-]+$/.test(part) && !/^\.+$|\.git$/i.test(part);
}

/** A user, an organisation, or a GitLab group with its subgroups. It is safe in a path and in an address. */
export function isOwnerName(text: string): boolean {
  return (
    text.length <= LONGEST_NAME && text.split('/').every((part) => isNamePart(part) && !part.startsWith('-'))
  );
}

/** `OWNER/NAME`. Forges let the name start with a dash, which after its owner is never read as an option. */
export function isRepositoryName(text: string): boolean {
  const slash = text.lastIndexOf('/');
  return (
    text.length <= LONGEST_NAME &&
    slash > 0 &&
    isOwnerName(text.slice(0, slash)) &&
    isNamePart(text.slice(slash + 1))
  );
}

/** A run's use of a repository. */
export interface RepositoryUse {
  org: string;
  connection: string;
  user: ConnectionUser;
  repository: string;
  traceparent?: string;
}

/** For git over HTTP, as basic authentication. */
export interface GitCredential {
  /** The remote's address, which holds no credential. */
  url: string;
  username: string;
  password: string;
  /** An App's has at least ten minutes left. Null for a token. */
  expires_at_ms: number | null;
}

/**
 * An App's credential opens this repository alone; a token is given as it is. Refuses with `not_found` (the
 * connection, or an App's repository), `connection.forbidden`, `secret.missing`, `connection.failed`,
 * `rate.limited` or `input.invalid`.
 */
export const issueGitCredential = method<RepositoryUse & { access: 'read' | 'write' }, GitCredential>(
  'connector',
  'issue_git_credential',
);

export type RepositoryQuery = { owner: string; topic?: string; match?: string };

export const callListRepositories = callAction<RepositoryQuery, { repositories: string[] }>(
  'call_list_repositories',
);

/** The branch that a run pushes to. `number` is that of the pull request which the run has already. */
export type RunBranch = { repository: string; branch: string; run_id: string; number?: number };

export type FoundPullRequest = {
  url: string;
  number: number;
  state: PullRequestState;
  base: string;
};

export type BranchStanding = {
  default_branch: string;
  /** Null if there is no such branch yet. */
  head_sha: string | null;
  /** The run's own, in any state. */
  pull_request: FoundPullRequest | null;
};

/**
 * Asked before a push. It fails with `pull_request.branch_taken` if the branch is the default one, is protected
 * against the connection's user, or has an open pull request that is not the run's.
 */
export const callCheckBranch = callAction<RunBranch, BranchStanding>('call_check_branch');

export type PullRequestWish = RunBranch & {
  /** By default, the repository's default branch. */
  base?: string;
  title: string;
  /** The connector adds a link to the run, and the mark by which it knows the run's pull request again. */
  body: string;
  draft: boolean;
  labels: string[];
  reviewers: string[];
};

/**
 * Opens the run's pull request, or gives its open one this title and body. One that is merged or closed is answered
 * as it is. `warnings` names the labels and reviewers that the forge would not take.
 */
export const callPutPullRequest = callAction<PullRequestWish, FoundPullRequest & { warnings: string[] }>(
  'call_put_pull_request',
);

/** Closes it if it is open, and answers what it is then: null if it is gone, or the run may no longer reach it. */
export const closePullRequest = method<
  RepositoryUse & RunBranch,
  { state: PullRequestState | null } | { again_in_ms: number }
>('connector', 'close_pull_request');

export interface Watch extends RepositoryUse {
  number: number;
  /** Names the waiting step. A new one is polled at once. */
  watch_id: string;
  /** Each node is told of a head's checks and conflict once. */
  node: string;
  waited_ms: number;
  /** The head as the run knows it. */
  head_sha: string;
  until: readonly AwaitableEvent[];
  /** The ids of the reviews, comments and findings that earlier steps were told of. */
  reported: string[];
}

export interface Sighting {
  state: PullRequestState;
  failing: boolean;
  head_sha: string;
  /** Set if the wait is over. */
  ending?: {
    event: WatchEvent;
    checks: Check[];
    comments: ReviewComment[];
    /** The ids of what this tells. */
    reported: string[];
  };
}

/** `problem` is one that may pass, such as an expired credential. */
export type Polled = { again_in_ms: number; sighting?: Sighting; problem?: string } | { failure: Failure };

/** Polls the forge if it is this watch's turn. */
export const pollPullRequest = method<Watch, Polled>('connector', 'poll_pull_request');

/** How long a poll or a closing that has begun may wait for rate limits. */
export const POLL_PATIENCE_MS = 5 * 60_000;
