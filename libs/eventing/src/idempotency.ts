import { type Call, canonicalJson, type Json, Refusal, reaches, reachOf } from '@synod/contracts';
import { sha256 } from './digest.ts';
import type { EventStore } from './ports/event-store.ts';
import { erasedRefusal, tombstoneOf } from './tombstone.ts';

export interface Idempotency {
  key: string;
  fingerprint: string;
}

/**
 * Scopes a caller's key to its principal, operation and teams, since two teams' tokens may share a name. The store
 * scopes it to the organisation.
 */
export function idempotencyOf(
  call: Call,
  input: { idempotency_key?: string; team?: string },
): Idempotency | undefined {
  const { idempotency_key, team } = input;
  if (idempotency_key === undefined) return undefined;
  const reach = reachOf(call);
  const teams = team !== undefined && reaches(reach, team) ? [team] : (reach.teams ?? []);
  return {
    key: sha256(JSON.stringify([call.caller.principal, call.operation, idempotency_key, ...teams])),
    fingerprint: sha256(canonicalJson(input)),
  };
}

/** The answer that this key was given before, if it was. It refuses a key whose answer has been erased. */
export async function findFirstAnswer(
  store: EventStore,
  org: string,
  idempotency: Idempotency | undefined,
): Promise<Json | undefined> {
  const commit = idempotency && (await store.findByIdempotencyKey(org, idempotency.key));
  if (!commit) return undefined;
  const tombstone = tombstoneOf(commit);
  if (tombstone) throw erasedRefusal(commit, tombstone);
  const first = commit.idempotency;
  if (first && first.fingerprint !== idempotency.fingerprint) {
    throw new Refusal(
      'idempotency.conflict',
      'This idempotency_key was used before with other arguments.',
      'Send the same arguments to get the first answer, or use a new key.',
    );
  }
  return first?.answer;
}
