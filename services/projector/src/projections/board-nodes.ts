import {
  BOARD_KEY,
  type BoardEvent,
  type BoardNode,
  type BoardNodeSummary,
  boardStream,
  changedNode,
  createdNode,
  nodeSummary,
} from '@synod/contracts';
import type { EventOrigin, Row, View } from '@synod/eventing';
import type { Projection } from '../projection.ts';

/** A view filters by strings alone, so `ready` is also there as a word. */
type Listed = BoardNodeSummary & { readiness: string };

export const boardNodesView: View<Listed> = {
  name: 'board_nodes',
  filters: ['run_id', 'parent_id', 'status', 'kind', 'readiness', 'team'],
};

export function readiness(ready: boolean): string {
  return ready ? 'ready' : 'unready';
}

/** Sorts a board's nodes or plans in the order in which they were made. */
export function sortByPlace(place: number): string {
  return String(place).padStart(10, '0');
}
export const PLACE_FORM = /^\d{10}$/;

interface NodeRows {
  nodes: Map<string, { node: BoardNode }>;
  dependents: Map<string, Set<string>>;
  rows: Map<string, Omit<Row<Listed>, 'org'>>;
}

function writeRow({ nodes, rows }: NodeRows, id: string, version: number): void {
  const held = nodes.get(id);
  if (!held) return;
  const summary = nodeSummary(held.node, nodes);
  const sort = rows.get(id)?.sort ?? sortByPlace(rows.size);
  rows.set(id, { id, version, sort, body: { ...summary, readiness: readiness(summary.ready) } });
}

function setNode(board: NodeRows, node: BoardNode, version: number): void {
  const { nodes, dependents } = board;
  const before = nodes.get(node.node_id)?.node;
  nodes.set(node.node_id, { node });
  for (const id of before?.depends_on ?? []) dependents.get(id)?.delete(node.node_id);
  for (const id of node.depends_on)
    dependents.set(id, (dependents.get(id) ?? new Set<string>()).add(node.node_id));
  writeRow(board, node.node_id, version);
  if ((before?.status === 'done') === (node.status === 'done')) return;
  for (const id of dependents.get(node.node_id) ?? []) writeRow(board, id, version);
}

function evolve(board: NodeRows, event: BoardEvent, { version, at_ms }: EventOrigin): NodeRows {
  switch (event.type) {
    case 'NodeCreated':
      setNode(board, createdNode(event, at_ms), version);
      return board;
    case 'NodeChanged': {
      const held = board.nodes.get(event.node_id);
      if (held) setNode(board, changedNode(held.node, event, at_ms), version);
      return board;
    }
    case 'PlanDrafted':
    case 'PlanConfirmed':
    case 'PlanApplied':
    case 'PlanDiscarded':
      return board;
  }
}

export const boardNodeProjection: Projection<NodeRows, BoardEvent> = {
  kind: boardStream,
  initial: () => ({ nodes: new Map(), dependents: new Map(), rows: new Map() }),
  evolve,
  main: { name: 'board_nodes_progress', filters: [] },
  mainRow: () => ({ sort: BOARD_KEY, body: {} }),
  children: [{ view: boardNodesView, rows: ({ rows }) => [...rows.values()] }],
};
