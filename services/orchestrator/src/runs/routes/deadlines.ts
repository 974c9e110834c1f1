import { everyTeamOf, fireDeadline, SYSTEM_ACTOR } from '@synod/contracts';
import { handleMethod, type Route } from '@synod/eventing';
import { leaseEndOf } from '../../liveness/heartbeats.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { applyDueDeadlines, dueAtOf, type Liveness, leasesPastGrant } from '../engine/deadlines.ts';
import { runTarget, type Target } from '../engine/runs.ts';
import { leaseOf } from '../lookup.ts';

export function deadlineRoutes(orchestrator: Orchestrator): Route[] {
  return [
    handleMethod(fireDeadline, async ({ org, run_id, id }) => {
      const target = runTarget(everyTeamOf(org), run_id);
      const untilMs = await renewedUntil(orchestrator, target, id);
      if (untilMs !== undefined) return { due_at_ms: untilMs };
      const liveness = await livenessOf(orchestrator, target, id);
      return orchestrator.runs.change(target, {
        actor: SYSTEM_ACTOR,
        decide: (run, nowMs) => applyDueDeadlines(run, liveness, nowMs),
        answer: (run) => ({ due_at_ms: dueAtOf(run, id, liveness, orchestrator.env.clock.now()) }),
      });
    }),
  ];
}

/** When a lease ends that has been renewed past now, if that can be told without the run's state. */
async function renewedUntil(
  { env, heartbeats, heldLeases }: Orchestrator,
  { org, key }: Target,
  id: string,
): Promise<number | undefined> {
  const held = await heldLeases.of(org, key);
  const lease = [...(held?.byTokenHash.values() ?? [])].find(({ work_item_id }) => work_item_id === id);
  if (!lease) return undefined;
  const untilMs = leaseEndOf(lease, await heartbeats.expiry(lease, await heartbeats.last(org, lease)));
  return untilMs > env.clock.now() ? untilMs : undefined;
}

/** Looks up the heartbeats of one work item's lease, or of all of a run's that may have run out. */
export async function livenessOf(
  { env, runs, heartbeats }: Orchestrator,
  target: Target,
  onlyId?: string,
): Promise<Liveness> {
  const judgedAtMs = env.clock.now();
  const doubtful = await runs.read(target, (run) =>
    onlyId === undefined
      ? leasesPastGrant(run, judgedAtMs)
      : [...run.leased].filter(({ id }) => id === onlyId).map(leaseOf),
  );
  const heard = await heartbeats.lastOfEach(target.org, doubtful);
  const expiries = heard.map(
    async ({ lease, heartbeat }) => [lease.id, await heartbeats.expiry(lease, heartbeat)] as const,
  );
  return { judgedAtMs, expiries: new Map(await Promise.all(expiries)) };
}
