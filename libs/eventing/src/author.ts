import type { Actor, Call, PendingAudit } from '@synod/contracts';

/** Who and what a commit comes from. */
export interface Author {
  actor: Actor;
  traceparent?: string;
  operation?: string;
  /** With it, the commit is its own audit entry, so no crash parts the two. */
  audit?: PendingAudit;
}

/** For the commit that is a call's change. */
export function authorOf({ caller, traceparent, operation, audit }: Call): Author {
  return { actor: { principal: caller.principal }, traceparent, operation, audit };
}

/** For a commit that only prepares a call's change, which is to have one audit entry. */
export function preparing(author: Author): Author {
  return { ...author, audit: undefined };
}
