import {
  type BoardEvent,
  type BoardNode,
  childId,
  type createBoardNode,
  type Input,
  limitExceeded,
  limits,
  type Reach,
  Refusal,
  type updateBoardNode,
} from '@synod/contracts';
import { cycleText, findCycle } from './cycles.ts';
import { checkDependencyCount } from './plan.ts';
import { type BoardState, heldNode, isOpenNode, isTeamsNode } from './state.ts';

export type NewNode = Input<typeof createBoardNode>;
export type NodeUpdate = Input<typeof updateBoardNode>;

/** The id of the node that a call or a plan makes at this place, from 0. */
export function nodeIdOf(key: string, place: number): string {
  return childId('node', key, place + 1);
}

export function checkRoom(board: BoardState, opening: number): void {
  if (board.openNodes + opening > limits.board_nodes.max) throw limitExceeded('board_nodes', 'The board');
}

export function nodeCreated(
  node_id: string,
  node: NewNode,
  origin: Pick<BoardNode, 'run_id' | 'task_plan_id' | 'team'>,
): BoardEvent {
  const { title, kind = 'task', description = null, status = 'todo', parent_id = null } = node;
  const depends_on = [...new Set(node.depends_on)];
  return { type: 'NodeCreated', node_id, title, kind, description, status, parent_id, depends_on, ...origin };
}

export function createNode(board: BoardState, nodeId: string, node: NewNode, reach?: Reach): BoardEvent[] {
  if (isOpenNode({ status: node.status ?? 'todo' })) checkRoom(board, 1);
  checkLinks(board, node, node.team, reach);
  return [nodeCreated(nodeId, node, { run_id: null, task_plan_id: null, team: node.team })];
}

export function updateNode(board: BoardState, update: NodeUpdate, reach?: Reach): BoardEvent[] {
  const { node_id, title, kind, description, status } = update;
  const { node } = heldNode(board, node_id, reach);
  const parent_id = parentAfter(update);
  const depends_on = update.depends_on && [...new Set(update.depends_on)];
  if (status && isOpenNode({ status }) && !isOpenNode(node)) checkRoom(board, 1);
  checkLinks(board, update, node.team, reach);
  if (parent_id)
    checkNoCycle(board, node_id, [parent_id], (other) => (other.parent_id ? [other.parent_id] : []));
  if (depends_on) checkNoCycle(board, node_id, depends_on, (other) => other.depends_on);

  const changes = Object.entries({ title, kind, description, status, parent_id, depends_on }).filter(
    ([field, value]) =>
      value !== undefined && JSON.stringify(value) !== JSON.stringify(node[field as keyof BoardNode]),
  );
  return changes.length > 0 ? [{ type: 'NodeChanged', node_id, ...Object.fromEntries(changes) }] : [];
}

function parentAfter({ parent_id, clear_parent }: NodeUpdate): string | null | undefined {
  if (!clear_parent) return parent_id;
  if (parent_id === undefined) return null;
  throw new Refusal(
    'input.invalid',
    'parent_id and clear_parent contradict each other.',
    'Pass one of them.',
  );
}

function checkLinks(
  board: BoardState,
  { parent_id, depends_on }: Pick<NewNode, 'parent_id' | 'depends_on'>,
  team: string | undefined,
  reach: Reach | undefined,
): void {
  checkDependencyCount(depends_on);
  for (const id of [parent_id ?? [], depends_on ?? []].flat()) {
    const { node } = heldNode(board, id, reach);
    if (isTeamsNode(board, id, team)) continue;
    throw new Refusal(
      'input.invalid',
      `${id} is of ${node.team ? `the team ${node.team}` : 'no team'}, and a node links only to nodes of its own team.`,
      'Leave that link out, or create the node for the same team.',
    );
  }
}

/** The board has no cycle, so a new one would pass through this node. Only what its links lead to is visited. */
function checkNoCycle(
  board: BoardState,
  nodeId: string,
  newLinks: string[],
  linksOf: (node: BoardNode) => string[],
): void {
  const cycle = findCycle([nodeId], (id) => (id === nodeId ? newLinks : linksOf(heldNode(board, id).node)));
  if (!cycle) return;
  throw new Refusal(
    'state.conflict',
    `This would make a cycle: ${cycleText(cycle)}.`,
    'Remove one of the other links first.',
    { reason: 'cycle' },
  );
}
