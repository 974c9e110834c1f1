import { SYSTEM_ACTOR } from '@synod/contracts';
import type { JobTarget } from '../jobs.ts';
import { expiryOf } from '../liveness/heartbeats.ts';
import type { Orchestrator } from '../orchestrator.ts';
import { abandonSession, PICKUP_MS } from './rules/lifecycle.ts';
import type { Session } from './state/session.ts';

const author = { actor: SYSTEM_ACTOR };

/** Closes a session whose runner is gone. Resolves to when to look next, if ever. */
export async function closeIfAbandoned(orchestrator: Orchestrator, named: JobTarget): Promise<number | null> {
  const { env, sessions } = orchestrator;
  const target: JobTarget = { ...named, evenIfDeleted: true };
  const judged = await sessions.read(target);
  const judgedAtMs = env.clock.now();
  const dueAtMs = await dueTimeOf(orchestrator, target.org, judged);
  if (dueAtMs === null || judgedAtMs < dueAtMs) return dueAtMs;
  await sessions.change(target, author, (session) => abandonSession(session, judged));
  return null;
}

async function dueTimeOf(
  { heartbeats, reachability }: Orchestrator,
  org: string,
  { closed, connection }: Session,
): Promise<number | null> {
  if (closed) return null;
  const { lease, expires_at_ms } = connection;
  if (lease) return heartbeats.expiry(lease, await heartbeats.last(org, lease));
  return expiryOf({ lease_sec: PICKUP_MS / 1000 }, expires_at_ms - PICKUP_MS, await reachability.since());
}
