import { type BoardEvent, keyOf, type PlanEntry, Refusal, type TaskPlanSummary } from '@synod/contracts';
import { checkRoom, nodeCreated, nodeIdOf } from './nodes.ts';
import { checkPlanLinks, placesByKey } from './plan.ts';
import { type BoardState, heldPlan, isTeamsNode } from './state.ts';

/** A plan whose entries have passed `readPlan`. */
export interface PlanDraft {
  task_plan_id: string;
  run_id: string | null;
  team?: string;
  flow_nodes: PlanEntry[];
}

export function planIdOf(key: string): string {
  return `plan_${key}`;
}

/** No node ever leaves the board, so references that hold now still hold when the plan is applied. */
export function draftPlan(board: BoardState, draft: PlanDraft): BoardEvent[] {
  checkPlanLinks(draft.flow_nodes, (id) => isTeamsNode(board, id, draft.team));
  return [{ type: 'PlanDrafted', ...draft }];
}

export function confirmPlan(board: BoardState, task_plan_id: string, principal: string): BoardEvent[] {
  const { plan } = heldPlan(board, task_plan_id);
  if (plan.status === 'discarded')
    throw wrongStatus(plan, 'confirmed', 'Draft a new one with task_plan.create.');
  return plan.status === 'draft' ? [{ type: 'PlanConfirmed', task_plan_id, confirmed_by: [principal] }] : [];
}

export function discardPlan(board: BoardState, task_plan_id: string): BoardEvent[] {
  const { plan } = heldPlan(board, task_plan_id);
  if (plan.status === 'applied')
    throw wrongStatus(plan, 'discarded', 'Cancel its nodes with board.update_node.');
  return plan.status === 'discarded' ? [] : [{ type: 'PlanDiscarded', task_plan_id }];
}

export function applyPlan(board: BoardState, draft: PlanDraft): BoardEvent[] {
  const { plan } = heldPlan(board, draft.task_plan_id);
  switch (plan.status) {
    case 'draft':
      throw wrongStatus(plan, 'applied', 'An approver must call task_plan.confirm first.');
    case 'discarded':
      throw wrongStatus(plan, 'applied', 'Draft a new one with task_plan.create.');
    case 'confirmed':
      return placeNodes(board, draft);
    case 'applied':
      return [];
  }
}

/** The whole life of a plan that was approved in its run. */
export function applyApprovedPlan(board: BoardState, draft: PlanDraft, confirmed_by: string[]): BoardEvent[] {
  const { task_plan_id } = draft;
  if (board.plans.has(task_plan_id)) return [];
  return [
    ...draftPlan(board, draft),
    { type: 'PlanConfirmed', task_plan_id, confirmed_by },
    ...placeNodes(board, draft),
  ];
}

function placeNodes(board: BoardState, { task_plan_id, run_id, team, flow_nodes }: PlanDraft): BoardEvent[] {
  checkRoom(board, flow_nodes.length);
  const idAt = (place: number): string => nodeIdOf(keyOf(task_plan_id) as string, place);
  const places = placesByKey(flow_nodes);
  const resolve = (reference: string): string => {
    const place = places.get(reference);
    return place === undefined ? reference : idAt(place);
  };
  const created = flow_nodes.map(({ parent, depends_on, ...entry }, place) => {
    const links = { parent_id: parent && resolve(parent), depends_on: depends_on?.map(resolve) };
    return nodeCreated(idAt(place), { ...entry, ...links }, { run_id, task_plan_id, team });
  });
  return [
    ...created,
    { type: 'PlanApplied', task_plan_id, node_ids: flow_nodes.map((_, place) => idAt(place)) },
  ];
}

function wrongStatus({ status }: TaskPlanSummary, wanted: string, hint: string): Refusal {
  return new Refusal('state.conflict', `The plan's status is ${status}, so it cannot be ${wanted}.`, hint, {
    status,
  });
}
