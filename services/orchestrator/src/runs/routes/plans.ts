import {
  type Call,
  isRefusal,
  type JsonObject,
  type RunEvent,
  reachOf,
  SYSTEM_ACTOR,
} from '@synod/contracts';
import { updateNode } from '../../board/nodes.ts';
import { heldNode, heldPlan } from '../../board/state.ts';
import type { EffectKind } from '../../effects/driver.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunStream } from '../engine/aggregate.ts';
import { leaseTarget } from '../engine/runs.ts';
import { afterPlan, afterRefusedPlan, planOf } from '../nodes/flow-nodes.ts';
import { planIn } from '../nodes/plan-output.ts';
import { runAndStep } from '../steps/effects.ts';
import { findLease, type LeaseRef } from '../work/lease-token.ts';

export function applyPlan({ board }: Orchestrator): EffectKind<RunStream, RunEvent> {
  return {
    prepare(stream, effect, { org }) {
      const [run, step] = runAndStep(stream, effect);
      const plan = { ...planOf(run, step), org, run_id: run.id, team: run.created.team, actor: SYSTEM_ACTOR };
      return async () => {
        try {
          const applied = await board.applyRunPlan(plan);
          return (later) => afterPlan(...runAndStep(later, effect), applied);
        } catch (error) {
          if (!isRefusal(error, 'task_plan.invalid', 'limit.exceeded')) throw error;
          return (later) => afterRefusedPlan(runAndStep(later, effect)[1], error);
        }
      };
    },
  };
}

/** Cancels those of the plan's nodes that nobody has taken up. */
export function undoPlan({ board }: Orchestrator): EffectKind<RunStream, RunEvent> {
  return {
    prepare:
      (_stream, { args }, { org }) =>
      async () => {
        await board.change({
          org,
          actor: SYSTEM_ACTOR,
          decide: (state) =>
            heldPlan(state, String(args?.task_plan_id))
              .plan.node_ids.filter((id) => heldNode(state, id).node.status === 'todo')
              .flatMap((node_id) => updateNode(state, { node_id, status: 'cancelled' })),
          answer: () => undefined,
        });
        return () => [];
      },
  };
}

/** Refuses a plan that names nodes which are not on the board, while its agent can still correct it. */
export async function checkPlanReferences(
  { runs, board }: Orchestrator,
  call: Call,
  input: LeaseRef & { output?: JsonObject },
): Promise<void> {
  const { output } = input;
  if (output?.flow_nodes === undefined) return;
  const { entries, team } = await runs.read(leaseTarget(reachOf(call), input.lease_token), (run) => {
    const lease = findLease(run, input);
    const entries = lease.ended ? undefined : planIn(run.harness, lease.item.step.node, output);
    return { entries, team: run.created.team };
  });
  if (entries) await board.checkReferences(call.caller.org, entries, team);
}
