import { z } from 'zod';
import {
  forTeam,
  id,
  idempotencyKey,
  longText,
  name,
  nextCursor,
  onlyTeam,
  ownTeam,
  paging,
  shortText,
  time,
} from '../fields.ts';
import { operation } from '../operation.ts';
import { policedRefusals } from './work.ts';

export const boardNodeKind = z.enum(['epic', 'feature', 'task', 'bug', 'doc']);
export const boardNodeStatus = z.enum(['todo', 'in_progress', 'done', 'cancelled']);
const taskPlanStatus = z.enum(['draft', 'confirmed', 'applied', 'discarded']);

const title = shortText
  .min(1)
  .regex(/\S/, 'must not be blank')
  .describe('One line that says what is to be done.');
const description = longText.describe('The details.');
const kind = boardNodeKind.describe('What sort of work it is. A new node is a task by default.');

export const planEntry = z.strictObject({
  title,
  key: name.optional().describe('A name by which the other entries of this plan refer to it.'),
  kind: kind.optional(),
  description: description.optional(),
  parent: name.optional().describe('What it is a part of: a key in this plan, or a node_id on the board.'),
  depends_on: z
    .array(name)
    .optional()
    .describe('What must be done first: keys in this plan, or node_ids on the board.'),
});
export type PlanEntry = z.infer<typeof planEntry>;

const boardNodeSummary = z.object({
  node_id: z.string(),
  title: z.string(),
  kind: boardNodeKind,
  status: boardNodeStatus,
  ready: z.boolean().describe('It is todo, and all that it depends on is done.'),
  parent_id: z.string().nullable(),
  depends_on: z.array(z.string()),
  run_id: z.string().nullable().describe('The run that made it.'),
  task_plan_id: z.string().nullable().describe('The plan that made it.'),
  team: ownTeam,
  created_at: time,
  updated_at: time,
});
export type BoardNodeSummary = z.infer<typeof boardNodeSummary>;

const boardNodeView = boardNodeSummary.extend({ description: z.string().nullable() });
export type BoardNodeView = z.infer<typeof boardNodeView>;

const taskPlanSummary = z.object({
  task_plan_id: z.string(),
  status: taskPlanStatus,
  run_id: z.string().nullable(),
  node_count: z.number(),
  node_ids: z.array(z.string()).describe('Once it is applied, the node of each entry, in order.'),
  created_by: z.string(),
  confirmed_by: z.array(z.string()),
  team: ownTeam,
  created_at: time,
  updated_at: time,
});
export type TaskPlanSummary = z.infer<typeof taskPlanSummary>;

const board = { toolset: 'board', scope: 'team', service: 'orchestrator' } as const;
const nodeId = id.describe('From board.list_nodes or an applied plan.');
const parentId = id.optional().describe('The node that it is a part of.');
const onePlan = z.strictObject({ task_plan_id: id.describe('From task_plan.create or task_plan.list.') });

export const listBoardNodes = operation({
  ...board,
  service: 'projector',
  name: 'board.list_nodes',
  description:
    'List the nodes of the board, oldest first. Use ready: true for those that can be started now.',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({
    run_id: id.optional().describe('Only those that this run made.'),
    parent_id: id.optional().describe("Only this node's children."),
    status: boardNodeStatus.optional().describe('Only those with this status.'),
    kind: boardNodeKind.optional().describe('Only those of this kind.'),
    ready: z
      .boolean()
      .optional()
      .describe('Only those that are todo with every dependency done, or only the others.'),
    newest_first: z.boolean().default(false).describe('Turn the order round.'),
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ nodes: z.array(boardNodeSummary), next_cursor: nextCursor }),
});

export const getBoardNode = operation({
  ...board,
  name: 'board.get_node',
  description: 'Read one node of the board, with its description.',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({ node_id: nodeId }),
  output: boardNodeView,
});

export const createBoardNode = operation({
  ...board,
  name: 'board.create_node',
  description: 'Put one node on the board. For several that refer to each other, use task_plan.create.',
  roles: ['operator'],
  input: z.strictObject({
    title,
    kind: kind.optional(),
    description: description.optional(),
    status: boardNodeStatus.optional().describe('By default, todo.'),
    parent_id: parentId,
    depends_on: z.array(id).optional().describe('The nodes that must be done first.'),
    team: forTeam,
    idempotency_key: idempotencyKey,
  }),
  output: boardNodeView,
  refusals: ['idempotency.conflict'],
});

export const updateBoardNode = operation({
  ...board,
  name: 'board.update_node',
  description:
    'Change a node of the board. What is left out stays. A change that would make a cycle is refused with state.conflict.',
  roles: ['operator'],
  input: z.strictObject({
    node_id: nodeId,
    title: title.optional(),
    kind: kind.optional(),
    description: description.optional(),
    status: boardNodeStatus.optional().describe('The new status.'),
    parent_id: parentId,
    clear_parent: z.boolean().optional().describe('Move it to the top of the tree.'),
    depends_on: z
      .array(id)
      .optional()
      .describe('The nodes that must be done first. Replaces the whole list.'),
  }),
  output: boardNodeView,
});

export const createTaskPlan = operation({
  ...board,
  name: 'task_plan.create',
  description:
    'Draft nodes for the board. Nothing reaches the board until the plan is confirmed and applied. A worker passes its lease_token.',
  roles: ['operator', 'worker'],
  input: z.strictObject({
    flow_nodes: z.array(planEntry).describe('One entry for each node.'),
    lease_token: id.optional().describe("From work.claim. The plan then belongs to the lease's run."),
    work_item_id: id.optional().describe("If given, it must be the lease's."),
    run_id: id.optional().describe('The run that the plan belongs to.'),
    team: forTeam,
    idempotency_key: idempotencyKey,
  }),
  output: taskPlanSummary,
  refusals: ['task_plan.invalid', ...policedRefusals, 'idempotency.conflict'],
});

export const getTaskPlan = operation({
  ...board,
  name: 'task_plan.get',
  description: 'Read one plan, with its entries.',
  roles: ['viewer'],
  readOnly: true,
  input: onePlan,
  output: taskPlanSummary.extend({ flow_nodes: z.array(planEntry) }),
});

export const listTaskPlans = operation({
  ...board,
  service: 'projector',
  name: 'task_plan.list',
  description: 'List plans, newest first. Use status "draft" for those that wait for confirmation.',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({
    run_id: id.optional().describe("Only this run's."),
    status: taskPlanStatus.optional().describe('Only those with this status.'),
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ task_plans: z.array(taskPlanSummary), next_cursor: nextCursor }),
});

export const confirmTaskPlan = operation({
  ...board,
  name: 'task_plan.confirm',
  description: "Confirm a draft on a person's behalf, so that it can be applied. Repeating it is harmless.",
  roles: ['approver'],
  input: onePlan,
  output: taskPlanSummary,
});

export const applyTaskPlan = operation({
  ...board,
  name: 'task_plan.apply',
  description: 'Put all the nodes of a confirmed plan on the board. Repeating it gives the same node_ids.',
  roles: ['operator'],
  input: onePlan,
  output: taskPlanSummary,
});

export const discardTaskPlan = operation({
  ...board,
  name: 'task_plan.discard',
  description: 'Give up a plan that has not been applied. Repeating it is harmless.',
  roles: ['operator', 'approver'],
  input: onePlan,
  output: taskPlanSummary,
});
