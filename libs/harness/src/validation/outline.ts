import { asMap, type Json, type JsonObject } from '@synod/contracts';
import type { EdgeDocument } from '../document/shape.ts';
import type { Path } from '../finding.ts';
import type { GraphNode } from '../graph/graph.ts';
import { isNodeType } from '../nodes/node-types.ts';

export interface NodeOutline extends GraphNode {
  role: Json | undefined;
  config: JsonObject;
}

/** As much of a document as can be read however malformed it is, so that checks go on past a mistake. */
export interface Outline {
  roles: ReadonlyMap<string, JsonObject>;
  nodes: ReadonlyMap<string, NodeOutline>;
  edges: (EdgeDocument | undefined)[];
  /** The templates that are rendered as a run starts, before it has any step. */
  atStart: { path: Path; source: Json | undefined }[];
}

export function asList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function outlineNode(node: Json): NodeOutline {
  const { type, role, config } = asMap(node);
  const settings = asMap(config);
  return { type: isNodeType(type) ? type : undefined, role, config: settings, hasUntil: 'until' in settings };
}

function outlineEdge(edge: Json): EdgeDocument | undefined {
  const { from, to, on } = asMap(edge);
  if (typeof from !== 'string' || typeof to !== 'string') return undefined;
  return { from, to, on: typeof on === 'string' ? on : undefined };
}

export function outlineOf({ roles, nodes, edges, concurrency, labels }: JsonObject): Outline {
  return {
    roles: new Map(Object.entries(asMap(roles)).map(([key, role]) => [key, asMap(role)])),
    nodes: new Map(Object.entries(asMap(nodes)).map(([key, node]) => [key, outlineNode(node)])),
    edges: asList(edges).map(outlineEdge),
    atStart: [
      { path: ['concurrency', 'key'], source: asMap(concurrency).key },
      ...Object.entries(asMap(labels)).map(([name, source]) => ({ path: ['labels', name], source })),
    ],
  };
}
