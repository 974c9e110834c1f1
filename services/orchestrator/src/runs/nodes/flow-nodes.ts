import {
  canonicalJson,
  type Failure,
  isJsonObject,
  isRefusal,
  type Json,
  type PlanEntry,
  type Refusal,
  type RunEvent,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import type { NodeOf } from '@synod/harness';
import { readPlan } from '../../board/plan.ts';
import { requestApproval } from '../approvals/approvals.ts';
import type { Approval, Run, Step } from '../state.ts';
import { completeStep, failStep, refOf } from '../steps/closing.ts';

/** Gets the plan confirmed. Putting it on the board is an effect, which `plansToApply` hands to the edge. */
export function advanceFlowNodes(run: Run, step: Step, node: NodeOf<'create_flow_nodes'>): RunEvent[] {
  const own = step.approval;
  if (step.plan || own?.view.status === 'pending') return [];
  if (own?.view.status === 'rejected')
    return completeStep(step, 'rejected', { task_plan_id: null, node_ids: [] });

  const source = node.from
    .flatMap((key) => run.latest.get(key) ?? [])
    .find((from) => flowNodesOf(from) !== null);
  if (!source) {
    const message = `No step before "${node.key}" has flow_nodes in its output.`;
    return failStep(step, { code: 'task_plan.invalid', message });
  }
  const flow_nodes = flowNodesOf(source);
  try {
    readPlan(flow_nodes);
  } catch (error) {
    if (isRefusal(error)) return failStep(step, planFailure(error));
    throw error;
  }

  const approval = own ?? confirmingApproval(run, source);
  if (!approval)
    return requestApproval(run, step, { message: 'Put this plan on the board?', subject: { flow_nodes } });
  const confirmed_by = approval.view.decisions.map(({ decided_by }) => decided_by);
  return [{ type: 'PlanConfirmed', ...refOf(step), source_step_id: source.id, confirmed_by }];
}

function flowNodesOf({ output }: Step): Json {
  return (isJsonObject(output) ? output.flow_nodes : null) ?? null;
}

/** That of a gate which came after the plan was written, and whose approver was shown exactly this plan. */
function confirmingApproval(run: Run, source: Step): Approval | undefined {
  const plan = canonicalJson(flowNodesOf(source));
  return [...run.latest.values()].find(
    ({ node, number, approval }) =>
      node.type === 'human_gate' &&
      number > source.number &&
      approval?.view.status === 'approved' &&
      holds(approval.view.subject, plan),
  )?.approval;
}

function holds(value: Json, plan: string): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value) && canonicalJson(value) === plan) return true;
  return Object.values(value).some((inner) => holds(inner, plan));
}

export function planFailure({ code, message, details }: Refusal): Failure {
  return { code: code === 'limit.exceeded' ? code : 'task_plan.invalid', message, details };
}

export interface PlanToApply {
  step_id: string;
  /** Follows from the plan's source, so neither a crash nor a retry of the step applies it twice. */
  key: string;
  entries: PlanEntry[];
  confirmed_by: string[];
}

export function plansToApply(run: Run): PlanToApply[] {
  return [...run.running].flatMap(({ id, node, plan }) => {
    if (!plan) return [];
    const key = sha256(`${plan.source.id}/${node.key}`).slice(0, run.key.length);
    return { step_id: id, key, entries: readPlan(flowNodesOf(plan.source)), confirmed_by: plan.confirmed_by };
  });
}
