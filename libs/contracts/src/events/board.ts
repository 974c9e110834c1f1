import { z } from 'zod';
import {
  type BoardNodeSummary,
  boardNodeKind,
  boardNodeStatus,
  planEntry,
  type TaskPlanSummary,
} from '../operations/board.ts';
import { isoTime } from '../time.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const nodeFields = z.object({
  title: z.string(),
  kind: boardNodeKind,
  description: z.string().nullable(),
  status: boardNodeStatus,
  parent_id: z.string().nullable(),
  depends_on: z.array(z.string()),
});
const run = { run_id: z.string().nullable(), team: z.string().optional() };
const plan = { task_plan_id: z.string() };

const boardEvent = z.discriminatedUnion('type', [
  event('NodeCreated', {
    node_id: z.string(),
    ...nodeFields.shape,
    ...run,
    task_plan_id: z.string().nullable(),
  }),
  // It holds only the fields that changed.
  event('NodeChanged', { node_id: z.string(), ...nodeFields.partial().shape }),

  event('PlanDrafted', { ...plan, ...run, flow_nodes: z.array(planEntry) }),
  event('PlanConfirmed', { ...plan, confirmed_by: z.array(z.string()) }),
  // It follows the NodeCreated of each of its entries, in the same commit.
  event('PlanApplied', { ...plan, node_ids: z.array(z.string()) }),
  event('PlanDiscarded', plan),
]);
export type BoardEvent = z.infer<typeof boardEvent>;
export type BoardEventOf<Type extends BoardEvent['type']> = Extract<BoardEvent, { type: Type }>;

/** One stream holds an organisation's nodes and plans, so one commit applies a plan or rules out a cycle. */
export const boardStream: StreamKind<BoardEvent> = streamKind('board', boardEvent);
export const BOARD_KEY = 'main';

/** What a node's own events say of it, short of its description. */
export type BoardNode = Omit<BoardNodeSummary, 'ready'>;

export function createdNode(created: BoardEventOf<'NodeCreated'>, atMs: number): BoardNode {
  const { type: _type, description: _description, ...fields } = created;
  return { ...fields, created_at: isoTime(atMs), updated_at: isoTime(atMs) };
}

export function changedNode(node: BoardNode, change: BoardEventOf<'NodeChanged'>, atMs: number): BoardNode {
  const { type: _type, description: _description, ...fields } = change;
  return { ...node, ...fields, updated_at: isoTime(atMs) };
}

export function nodeSummary(
  node: BoardNode,
  nodes: ReadonlyMap<string, { node: BoardNode }>,
): BoardNodeSummary {
  const ready =
    node.status === 'todo' && node.depends_on.every((id) => nodes.get(id)?.node.status === 'done');
  return { ...node, ready };
}

export function draftedPlan(drafted: BoardEventOf<'PlanDrafted'>, by: string, atMs: number): TaskPlanSummary {
  const { task_plan_id, run_id, team, flow_nodes } = drafted;
  return {
    task_plan_id,
    status: 'draft',
    run_id,
    team,
    node_count: flow_nodes.length,
    node_ids: [],
    created_by: by,
    confirmed_by: [],
    created_at: isoTime(atMs),
    updated_at: isoTime(atMs),
  };
}

const statusAfter = {
  PlanConfirmed: 'confirmed',
  PlanApplied: 'applied',
  PlanDiscarded: 'discarded',
} as const;

export function changedPlan(
  before: TaskPlanSummary,
  { type, ...fields }: BoardEventOf<keyof typeof statusAfter>,
  atMs: number,
): TaskPlanSummary {
  return { ...before, ...fields, status: statusAfter[type], updated_at: isoTime(atMs) };
}
