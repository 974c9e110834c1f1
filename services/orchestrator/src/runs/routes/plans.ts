import {
  type Call,
  isRefusal,
  type JsonObject,
  type RunEvent,
  runIdOf,
  SYSTEM_ACTOR,
} from '@synod/contracts';
import type { Orchestrator } from '../../orchestrator.ts';
import { leaseTarget, type Target } from '../engine/runs.ts';
import { stepOf } from '../lookup.ts';
import { type PlanToApply, planFailure, plansToApply } from '../nodes/flow-nodes.ts';
import { planIn } from '../nodes/plan-output.ts';
import type { Step } from '../state.ts';
import { completeStep, failStep } from '../steps/closing.ts';
import { findLease, type LeaseRef } from '../work/lease-token.ts';

/** A confirmed plan is a deadline that is due at once, so it is asked for until its step has an outcome. */
export async function applyPlans(orchestrator: Orchestrator, target: Target): Promise<void> {
  const { runs } = orchestrator;
  for (const plan of await runs.read(target, plansToApply)) {
    const close = await apply(orchestrator, target, plan);
    await runs.change(target, {
      actor: SYSTEM_ACTOR,
      decide(run) {
        const step = stepOf(run, plan.step_id);
        return step.status === 'running' ? close(step) : [];
      },
      answer: () => undefined,
    });
  }
}

async function apply(
  { board }: Orchestrator,
  target: Target,
  plan: PlanToApply,
): Promise<(step: Step) => RunEvent[]> {
  try {
    const output = await board.applyRunPlan({
      ...plan,
      org: target.org,
      run_id: runIdOf(target.key),
      actor: SYSTEM_ACTOR,
    });
    return (step) => completeStep(step, 'done', output);
  } catch (error) {
    if (!isRefusal(error, 'task_plan.invalid', 'limit.exceeded')) throw error;
    return (step) => failStep(step, planFailure(error));
  }
}

/** Refuses a plan that names nodes which are not on the board, while its agent can still correct it. */
export async function checkPlanReferences(
  { runs, board }: Orchestrator,
  { caller: { org } }: Call,
  input: LeaseRef & { output?: JsonObject },
): Promise<void> {
  const { output } = input;
  if (output?.flow_nodes === undefined) return;
  const entries = await runs.read(leaseTarget(org, input.lease_token), (run) => {
    const lease = findLease(run, input);
    return lease.ended ? undefined : planIn(run.harness, lease.item.step.node, output);
  });
  if (entries) await board.checkReferences(org, entries);
}
