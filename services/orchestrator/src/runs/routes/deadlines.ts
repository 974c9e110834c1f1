import { fireDeadline, SYSTEM_ACTOR } from '@synod/contracts';
import { handleMethod, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { applyDueDeadlines, dueAtOf, type Liveness, leasesPastGrant } from '../engine/deadlines.ts';
import { runTarget, type Target } from '../engine/runs.ts';
import { applyPlans } from './plans.ts';

export function deadlineRoutes(orchestrator: Orchestrator): Route[] {
  return [
    handleMethod(fireDeadline, async ({ org, run_id, id }) => {
      const target = runTarget(org, run_id);
      if (id.startsWith('step_')) await applyPlans(orchestrator, target);
      const liveness = await livenessOf(orchestrator, target, id);
      return orchestrator.runs.change(target, {
        actor: SYSTEM_ACTOR,
        decide: (run, nowMs) => applyDueDeadlines(run, liveness, nowMs),
        answer: (run) => ({ due_at_ms: dueAtOf(run, id, liveness, orchestrator.env.clock.now()) }),
      });
    }),
  ];
}

/** Looks up the renewals of the leases that may have run out: all of a run's, or one work item's. */
export async function livenessOf(
  { env, runs, renewals, reachability }: Orchestrator,
  target: Target,
  onlyId?: string,
): Promise<Liveness> {
  const judgedAtMs = env.clock.now();
  const doubtful = await runs.read(target, (run) =>
    leasesPastGrant(run, judgedAtMs).filter(({ item }) => onlyId === undefined || item.id === onlyId),
  );
  const renewed = await renewals.of(target.org, doubtful);
  return {
    judgedAtMs,
    renewedUntilMs: new Map(doubtful.map(({ id }) => [id, renewed.get(id)?.until_ms ?? 0])),
    reachableSinceMs: doubtful.length > 0 ? await reachability.since() : 0,
  };
}
