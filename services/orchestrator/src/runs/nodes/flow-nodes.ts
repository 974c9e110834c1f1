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
import { requestEffect } from '../../effects/state.ts';
import { requestApproval } from '../approvals/approvals.ts';
import type { Behaviour } from '../behaviour.ts';
import { stepOf } from '../lookup.ts';
import type { Approval, Run, Step } from '../state.ts';
import { completeStep, failStep, refOf } from '../steps/closing.ts';
import { hasStepEffect, requestStepEffect } from '../steps/effects.ts';
import { latestOf } from '../steps/reads.ts';
import { whenRejected } from './gate.ts';

export const APPLY_PLAN = 'apply_plan';
export const UNDO_PLAN = 'undo_plan';

/** Set once the step may put its plan on the board. */
interface Confirmed {
  source: Step;
  confirmed_by: string[];
}

export function createFlowNodes(node: NodeOf<'create_flow_nodes'>): Behaviour<Confirmed> {
  return {
    advance: (run, step) => advance(run, step, node),
    evolve(run, step, event) {
      if (event.type === 'PlanConfirmed')
        step.own = { source: stepOf(run, event.source_step_id), confirmed_by: event.confirmed_by };
    },
    subjectFrom: (run) => plansBefore(run, node).slice(0, 1),
    unrouted: whenRejected,
  };
}

/** Gets the plan confirmed. Putting it on the board, which is another stream, is an effect. */
function advance(run: Run, step: Step<Confirmed>, node: NodeOf<'create_flow_nodes'>): RunEvent[] {
  if (step.own) return hasStepEffect(run, step, APPLY_PLAN) ? [] : [requestStepEffect(step, APPLY_PLAN)];
  const own = step.approval;
  if (own?.view.status === 'pending') return [];
  if (own?.view.status === 'rejected')
    return completeStep(step, 'rejected', { task_plan_id: null, node_ids: [] });

  const source = plansBefore(run, node)[0];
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

/** Nearest first. */
function plansBefore(run: Run, node: NodeOf<'create_flow_nodes'>): Step[] {
  return latestOf(run, node.from).filter((from) => flowNodesOf(from) !== null);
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

function planFailure({ code, message, details }: Refusal): Failure {
  return { code: code === 'limit.exceeded' ? code : 'task_plan.invalid', message, details };
}

export interface PlanToApply {
  /** Follows from the plan's source, so neither a crash nor a retry of the step applies it twice. */
  key: string;
  entries: PlanEntry[];
  confirmed_by: string[];
}

export function planOf(run: Run, step: Step): PlanToApply {
  const { source, confirmed_by } = step.own as Confirmed;
  const key = sha256(`${source.id}/${step.node.key}`).slice(0, run.key.length);
  return { key, entries: readPlan(flowNodesOf(source)), confirmed_by };
}

/** The step may have been cancelled while its plan was on the way. If its whole run was, the plan is taken back. */
export function afterPlan(
  run: Run,
  step: Step,
  applied: { task_plan_id: string; node_ids: string[] },
): RunEvent[] {
  if (step.status === 'running') return completeStep(step, 'done', applied);
  const { task_plan_id } = applied;
  const undo = requestEffect(`${UNDO_PLAN}_${step.number}`, UNDO_PLAN, { args: { task_plan_id } });
  return [
    { type: 'PlanApplied', ...refOf(step), task_plan_id },
    ...(run.phase === 'cancelled' ? [undo] : []),
  ];
}

export function afterRefusedPlan(step: Step, refusal: Refusal): RunEvent[] {
  return step.status === 'running' ? failStep(step, planFailure(refusal)) : [];
}
