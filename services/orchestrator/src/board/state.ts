import {
  type BoardEvent,
  type BoardNode,
  boardStream,
  changedNode,
  changedPlan,
  createdNode,
  draftedPlan,
  guard,
  notFound,
  type Reach,
  type Refusal,
  type TaskPlanSummary,
} from '@synod/contracts';
import type { Aggregate, EventOrigin } from '@synod/eventing';

const BYTES_PER_ENTRY = 1024;

/** Long texts stay in the store. Their holder knows the version of the commit that has them. */
export interface HeldNode {
  node: BoardNode;
  described_in: number | null;
}

export interface HeldPlan {
  plan: TaskPlanSummary;
  drafted_in: number;
}

/** What the maps hold is replaced on each change, never edited, so an answer may keep it. */
export interface BoardState {
  nodes: Map<string, HeldNode>;
  plans: Map<string, HeldPlan>;
  openNodes: number;
}

export function isOpenNode({ status }: Pick<BoardNode, 'status'>): boolean {
  return status === 'todo' || status === 'in_progress';
}

/** Without `reach`, for an id that the board itself holds or that has passed the guard. */
export function heldNode(board: BoardState, id: string, reach?: Reach): HeldNode {
  const missing = (): Refusal => notFound('board node', id, 'board.list_nodes gives the ids.');
  const held = board.nodes.get(id);
  if (!held) throw missing();
  if (reach) guard(reach, held.node.team, missing);
  return held;
}

export function heldPlan(board: BoardState, id: string, reach?: Reach): HeldPlan {
  const missing = (): Refusal => notFound('task plan', id, 'task_plan.list gives the ids.');
  const held = board.plans.get(id);
  if (!held) throw missing();
  if (reach) guard(reach, held.plan.team, missing);
  return held;
}

/** A node links only to its own team's, since its links are shown with it. */
export function isTeamsNode({ nodes }: BoardState, id: string, team: string | undefined): boolean {
  const held = nodes.get(id);
  return held !== undefined && held.node.team === team;
}

function evolve(board: BoardState, event: BoardEvent, { version, at_ms, actor }: EventOrigin): BoardState {
  switch (event.type) {
    case 'NodeCreated': {
      const described_in = event.description === null ? null : version;
      board.nodes.set(event.node_id, { node: createdNode(event, at_ms), described_in });
      board.openNodes += Number(isOpenNode(event));
      return board;
    }
    case 'NodeChanged': {
      const held = heldNode(board, event.node_id);
      const described_in = event.description === undefined ? held.described_in : version;
      const node = changedNode(held.node, event, at_ms);
      board.nodes.set(event.node_id, { node, described_in });
      board.openNodes += Number(isOpenNode(node)) - Number(isOpenNode(held.node));
      return board;
    }
    case 'PlanDrafted':
      board.plans.set(event.task_plan_id, {
        plan: draftedPlan(event, actor.principal, at_ms),
        drafted_in: version,
      });
      return board;
    case 'PlanConfirmed':
    case 'PlanApplied':
    case 'PlanDiscarded': {
      const held = heldPlan(board, event.task_plan_id);
      board.plans.set(event.task_plan_id, { ...held, plan: changedPlan(held.plan, event, at_ms) });
      return board;
    }
  }
}

export const boardAggregate: Aggregate<BoardState, BoardEvent> = {
  kind: boardStream,
  initial: () => ({ nodes: new Map(), plans: new Map(), openNodes: 0 }),
  evolve,
  weigh: ({ nodes, plans }) => (1 + nodes.size + plans.size) * BYTES_PER_ENTRY,
};
