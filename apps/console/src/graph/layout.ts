import { Graph, layout } from '@dagrejs/dagre';
import type { Outline, OutlineEdge, OutlineNode } from './outline.ts';

export const NODE_SIZE = { width: 148, height: 48 };
/** Dagre's time grows steeply with the ranks that edges cross, and soon freezes the page for minutes. */
const MOST_RANKS_CROSSED = 400;
const GRID_GAP = { along: 72, across: 20 };
/** Any smaller and names cannot be read. */
const READABLE_ZOOM = 0.65;
const MARGIN = 20;

type Direction = 'LR' | 'TB';

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** By their top left corners. */
  nodes: (OutlineNode & Point)[];
  edges: (OutlineEdge & { path: string; label: Point })[];
}

export function layOut(outline: Outline, direction: Direction): Layout {
  const ranks = ranksOf(outline);
  const crossed = outline.edges.reduce(
    (sum, { from, to }) => sum + Math.max(Math.abs((ranks.get(to) ?? 0) - (ranks.get(from) ?? 0)), 1),
    0,
  );
  return crossed > MOST_RANKS_CROSSED ? onGrid(outline, ranks, direction) : untangled(outline, direction);
}

/** The length of the longest path to each node, leaving out loops' ways back. A cycle is cut at its first node. */
export function ranksOf({ nodes, edges }: Outline): Map<string, number> {
  const ranks = new Map(nodes.map(({ key }) => [key, 0]));
  const successors = new Map(nodes.map(({ key }) => [key, [] as string[]]));
  /** How many predecessors each node without a final rank still waits for. */
  const waiting = new Map(ranks);
  for (const { from, to } of edges.filter(({ on }) => on !== 'repeat')) {
    successors.get(from)?.push(to);
    waiting.set(to, (waiting.get(to) ?? 0) + 1);
  }
  while (waiting.size > 0) {
    const left = [...waiting];
    const [key] = left.find(([, count]) => count === 0) ?? (left[0] as [string, number]);
    waiting.delete(key);
    for (const next of successors.get(key)?.filter((other) => waiting.has(other)) ?? []) {
      waiting.set(next, (waiting.get(next) ?? 0) - 1);
      ranks.set(next, Math.max(ranks.get(next) ?? 0, (ranks.get(key) ?? 0) + 1));
    }
  }
  return ranks;
}

/** Each rank in a line, in the document's order. An edge that skips ranks arches over them. */
function onGrid({ nodes, edges }: Outline, ranks: Map<string, number>, direction: Direction): Layout {
  const { width, height } = NODE_SIZE;
  const [length, breadth] = direction === 'LR' ? [width, height] : [height, width];
  const point = (along: number, across: number): Point =>
    direction === 'LR' ? { x: along, y: across } : { x: across, y: along };

  const filled: number[] = [];
  const corners = new Map<string, [along: number, across: number]>();
  for (const [key, rank] of ranks) {
    const place = filled[rank] ?? 0;
    filled[rank] = place + 1;
    corners.set(key, [rank * (length + GRID_GAP.along), breadth + place * (breadth + GRID_GAP.across)]);
  }
  const cornerOf = (key: string): [number, number] => corners.get(key) ?? [0, 0];

  function route({ from, to }: OutlineEdge): Point[] {
    const [[fromAlong, fromAcross], [toAlong, toAcross]] = [cornerOf(from), cornerOf(to)];
    if (toAlong - fromAlong === length + GRID_GAP.along) {
      return [
        point(fromAlong + length, fromAcross + breadth / 2),
        point(toAlong - GRID_GAP.along / 2, (fromAcross + toAcross + breadth) / 2),
        point(toAlong, toAcross + breadth / 2),
      ];
    }
    const [start, end] = [fromAlong + length / 2, toAlong + length / 2];
    const turn = (Math.sign(end - start) * length) / 2;
    return [
      point(start, fromAcross),
      point(start + turn, breadth / 2),
      point(end - turn, breadth / 2),
      point(end, toAcross),
    ];
  }

  const placed = nodes.map((node) => ({ ...node, ...point(...cornerOf(node.key)) }));
  return {
    width: Math.max(...placed.map(({ x }) => x)) + width,
    height: Math.max(...placed.map(({ y }) => y)) + height,
    nodes: placed,
    edges: edges.map((edge) => {
      const points = route(edge);
      return { ...edge, path: curveAlong(points), label: points[1] as Point };
    }),
  };
}

function untangled({ nodes, edges }: Outline, direction: Direction): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: direction, nodesep: 20, ranksep: 36, edgesep: 16 });
  // Dagre keeps nodes in plain objects, where a key such as `constructor` would be mistaken.
  const id = (key: string): string => `:${key}`;
  // A loop's way back is laid out forwards, so that it cannot upset the order of the steps.
  const ends = ({ from, to, on }: OutlineEdge): [string, string] =>
    on === 'repeat' ? [id(to), id(from)] : [id(from), id(to)];

  for (const { key } of nodes) graph.setNode(id(key), { ...NODE_SIZE });
  for (const [index, edge] of edges.entries()) {
    const label = edge.on ? { width: edge.on.length * 6 + 8, height: 16, labelpos: 'c' } : {};
    graph.setEdge(...ends(edge), { ...label, weight: edge.on === 'repeat' ? 1 : 4 }, String(index));
  }
  layout(graph);

  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: nodes.map((node) => {
      const { x, y } = graph.node(id(node.key));
      return { ...node, x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 };
    }),
    edges: edges.map((edge, index) => {
      const { points, x = 0, y = 0 } = graph.edge(...ends(edge), String(index));
      return {
        ...edge,
        path: curveAlong(edge.on === 'repeat' ? points.toReversed() : points),
        label: { x, y },
      };
    }),
  };
}

/** From the first point to the last, rounding each corner between. */
function curveAlong(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${x},${y}`;
    const last = points[index - 1] as Point;
    return `L${(last.x + x) / 2},${(last.y + y) / 2} Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return segments.join(' ');
}

/** Shows all of a graph that can be read whole. Of a larger one, it shows the part around a node, by default the first. */
export function frameOf(
  layout: Layout,
  room: { width: number; height: number },
  focus?: string,
): Point & { zoom: number } {
  const [width, height] = [room.width - 2 * MARGIN, room.height - 2 * MARGIN];
  const zoom = Math.max(Math.min(width / layout.width, height / layout.height, 1), READABLE_ZOOM);
  const { x = 0, y = 0 } = layout.nodes.find(({ key }) => key === focus) ?? layout.nodes[0] ?? {};

  function offset(space: number, size: number, centre: number): number {
    const spare = space - size * zoom;
    return MARGIN + (spare >= 0 ? spare / 2 : Math.min(Math.max(space / 2 - centre * zoom, spare), 0));
  }
  return {
    x: offset(width, layout.width, x + NODE_SIZE.width / 2),
    y: offset(height, layout.height, y + NODE_SIZE.height / 2),
    zoom,
  };
}
