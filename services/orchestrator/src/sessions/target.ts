import {
  abridged,
  type Call,
  keyOf,
  notFound,
  type Ownership,
  ownershipOf,
  type Reach,
  type Refusal,
  reachOf,
  sessionIdOf,
} from '@synod/contracts';
import { sessionLeaseLost } from './rules/lifecycle.ts';

/** Which session a call is about, whose it must be, and what to say otherwise. */
export interface SessionTarget extends Reach {
  key: string;
  owner?: Ownership;
  evenIfDeleted?: true;
  missing(): Refusal;
}

export function sessionTarget(reach: Reach, id: string): SessionTarget {
  const missing = (): Refusal =>
    notFound('session', abridged(id), 'session.list has the ids of your sessions.');
  const key = keyOf(id);
  if (key === undefined || sessionIdOf(key) !== id) throw missing();
  return { ...reach, key, missing };
}

export function ownSession(call: Call, id: string): SessionTarget {
  return { ...sessionTarget(reachOf(call), id), owner: ownershipOf(call.caller) };
}

export function leasedSession(reach: Reach, token: string): SessionTarget {
  const missing = (): Refusal => sessionLeaseLost('unknown');
  const key = keyOf(token);
  if (key === undefined) throw missing();
  return { ...reach, key, missing };
}
