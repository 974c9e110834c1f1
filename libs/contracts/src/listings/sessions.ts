import type { SessionEvent } from '../events/session.ts';
import type { Actor } from '../identity.ts';
import { sortByTime } from '../paging.ts';

/** A session's row in the list of sessions. It holds nothing that was said, so a delete leaves nothing in it. */
export type SessionListing = {
  started_by: string;
  team?: string;
  subagent: string;
  cwd: string;
  runner_id: string | null;
  has_connected: boolean;
  /** `gone`: deleted, or its agent never started. */
  standing: 'open' | 'closed' | 'gone';
  /** Lists can only ask for what is equal, so "not gone" has a field of its own. */
  listed: 'yes' | null;
  last_at_ms: number;
};

/** The projector keeps it. The orchestrator writes ahead of it, so that a caller finds what it just opened. */
export const sessionsView = {
  name: 'sessions',
  filters: ['started_by', 'team', 'subagent', 'cwd', 'runner_id', 'standing', 'listed'],
} as const;

export function sessionRowOf(key: string, body: SessionListing): { sort: string; body: SessionListing } {
  return { sort: sortByTime(body.last_at_ms, key), body };
}

const OPEN = { standing: 'open', listed: 'yes' } as const;
const GONE = { standing: 'gone', listed: null } as const;

export function listingAfter(
  listing: SessionListing | undefined,
  event: SessionEvent,
  { actor, at_ms }: { actor: Actor; at_ms: number },
): SessionListing {
  if (event.type === 'SessionCreated') {
    const { subagent, cwd, team } = event;
    const started_by = actor.principal;
    return {
      started_by,
      team,
      subagent,
      cwd,
      runner_id: null,
      has_connected: false,
      ...OPEN,
      last_at_ms: at_ms,
    };
  }
  if (!listing) throw new Error('The stream does not start with SessionCreated.');
  switch (event.type) {
    case 'ConnectRequested':
      return { ...listing, ...OPEN, runner_id: event.runner_id, last_at_ms: at_ms };
    case 'SessionConnected':
      return { ...listing, has_connected: true };
    case 'SessionClosed':
      return listing.has_connected ? { ...listing, standing: 'closed' } : { ...listing, ...GONE };
    case 'SessionDeleted':
      return { ...listing, ...GONE };
    case 'TurnStarted':
    case 'RequestDecided':
    case 'TurnEnded':
      return { ...listing, last_at_ms: at_ms };
    case 'SessionLeased':
    case 'BlobReserved':
    case 'CancelRequested':
    case 'ConfigRequested':
    case 'CloseRequested':
    case 'OrderSettled':
    case 'ReportStored':
    case 'ConfigChanged':
    case 'ProgressChanged':
    case 'NotificationsAcked':
    case 'SessionErased':
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      return listing;
  }
}
