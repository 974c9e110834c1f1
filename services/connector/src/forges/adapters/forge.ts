import type { Check, FoundPullRequest, GitCredential, ReviewComment } from '@synod/contracts';
import type { CallOptions } from '../../connections/line.ts';

/**
 * All that Synod asks of a forge, for the repositories of one owner. An adapter only translates: the rules are in
 * the folder above. Each call may throw a `ForgeError`, or a refusal of the connection's line.
 */
export interface Forge {
  /** Makes one call that needs a valid credential. */
  checkCredential(): Promise<void>;
  gitLogin(repository: string, access: 'read' | 'write'): Promise<Omit<GitCredential, 'url'>>;

  /** May include repositories of other owners. */
  repositories(): Promise<Repository[]>;
  defaultBranch(repository: string): Promise<string>;
  branch(repository: string, name: string): Promise<{ head_sha: string; mayPush: boolean }>;

  /** From this branch of the repository itself, and not of a fork. */
  pullRequestsFrom(repository: string, branch: string): Promise<PullRequest[]>;
  pullRequest(repository: string, number: number): Promise<Inspected>;
  open(
    repository: string,
    wanted: Text & { branch: string; base: string; draft: boolean },
  ): Promise<PullRequest>;
  /** A draft stays one, and so does one that is ready. */
  rewrite(pull: PullRequest, text: Text): Promise<void>;
  close(pull: PullRequest): Promise<void>;
  /** These two answer the names that the forge does not know. */
  addLabels(pull: PullRequest, names: string[]): Promise<string[]>;
  addReviewers(pull: PullRequest, names: string[]): Promise<string[]>;

  /** Oldest first, without those that are dismissed or not yet submitted. */
  reviews(pull: PullRequest): Promise<Review[]>;
  /** All that people have written, the reviews' own texts included. */
  comments(pull: PullRequest): Promise<Comment[]>;
  mayWrite(pull: PullRequest, author: Author): Promise<boolean>;
}

interface Repository {
  name: string;
  topics: string[];
  isArchived: boolean;
  isEmpty(): Promise<boolean>;
}

export interface Text {
  title: string;
  body: string;
}

export interface PullRequest extends FoundPullRequest {
  repository: string;
  branch: string;
  head_sha: string;
  body: string;
  isDraft: boolean;
}

export interface Inspected extends PullRequest {
  /** `perhaps` is from a forge that says the same while it is still working that out. */
  conflict: 'yes' | 'perhaps' | 'no';
  /** The latest of each, for `head_sha` alone. A check that is run again has a new id. */
  checks(): Promise<(Check & { id: string })[]>;
}

export interface Author {
  id: number;
  name: string;
}

export interface Review {
  id: string;
  author: Author;
  verdict: 'approved' | 'changes_requested';
  /** Commits were pushed after it. */
  isStale: boolean;
}

export interface Comment extends Omit<ReviewComment, 'author'> {
  id: string;
  author: Author;
  at: string;
}

/** An answer that says no, and would do so again. */
export class ForgeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Gives undefined in place of the errors with these statuses. */
export async function unless<Value>(statuses: number[], call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ForgeError && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

/** A `fetch` whose answer is a success, and JSON or empty. */
export type Send = (url: string, init: CallOptions) => Promise<Response>;
