import {
  abridged,
  type Call,
  guard,
  isOwnedFor,
  keyOf,
  notFound,
  type Ownership,
  ownershipOf,
  type Reach,
  Refusal,
  randomHex,
  reachOf,
  sessionIdOf,
  taskIdOf,
} from '@synod/contracts';

// A job is a task or a session: one principal's own stream, which one runner at a time holds under a lease.

const kinds = {
  task: { idOf: taskIdOf, listedBy: 'list_subagent_runs', ended: 'The task has ended.' },
  session: { idOf: sessionIdOf, listedBy: 'session.list', ended: 'The session is closed.' },
};
type JobKind = keyof typeof kinds;

/** Which job a call is about, whose it must be, and what to say otherwise. */
export interface JobTarget extends Reach {
  key: string;
  owner?: Ownership;
  /** For a session. */
  evenIfDeleted?: true;
  missing(): Refusal;
}

export function jobTarget(kind: JobKind, reach: Reach, id: string): JobTarget {
  const { idOf, listedBy } = kinds[kind];
  const missing = (): Refusal => notFound(kind, abridged(id), `${listedBy} has the ids of your ${kind}s.`);
  const key = keyOf(id);
  if (key === undefined || idOf(key) !== id) throw missing();
  return { ...reach, key, missing };
}

export function ownJob(kind: JobKind, call: Call, id: string): JobTarget {
  return { ...jobTarget(kind, reachOf(call), id), owner: ownershipOf(call.caller) };
}

export function leasedJob(kind: JobKind, reach: Reach, token: string): JobTarget {
  const missing = (): Refusal => jobLeaseLost(kind, 'unknown');
  const key = keyOf(token);
  if (key === undefined) throw missing();
  return { ...reach, key, missing };
}

/** Refuses a job that is another principal's or another team's. */
export function guardJob(target: JobTarget, job: { started_by: string; team?: string }): void {
  if (!isOwnedFor(target.owner, job)) throw target.missing();
  guard(target, job.team, target.missing);
}

export function newJobToken({ key }: JobTarget): string {
  return `lease_${key}_0_${randomHex(20)}`;
}

export function jobLeaseLost(kind: JobKind, reason: 'ended' | 'unknown'): Refusal {
  const message = reason === 'ended' ? kinds[kind].ended : `The ${kind} is not held under this lease.`;
  return new Refusal('lease.lost', message, 'Stop its agent.', { reason });
}
