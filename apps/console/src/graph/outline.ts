import { isJsonObject } from '@synod/contracts';

export interface OutlineNode {
  key: string;
  type: string;
  role: string | undefined;
  /** What a `child_run` starts. */
  harness?: string;
}

export interface OutlineEdge {
  from: string;
  to: string;
  on: string | undefined;
}

/** As much of a harness as its picture shows. */
export interface Outline {
  nodes: OutlineNode[];
  edges: OutlineEdge[];
}

function nameIn(value: unknown): string | undefined {
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

/** Takes what it can from a document that may be half written. */
export function outlineOf(document: unknown): Outline {
  const { nodes, edges } = isJsonObject(document) ? document : {};
  const known = new Map(Object.entries(isJsonObject(nodes) ? nodes : {}));
  return {
    nodes: [...known].map(([key, node]) => {
      const { type, role, config } = isJsonObject(node) ? node : {};
      return {
        key,
        type: nameIn(type) ?? '',
        role: nameIn(role),
        harness: isJsonObject(config) ? nameIn(config.harness) : undefined,
      };
    }),
    edges: (Array.isArray(edges) ? edges : []).filter(isJsonObject).flatMap((edge) => {
      const [from = '', to = ''] = [nameIn(edge.from), nameIn(edge.to)];
      return known.has(from) && known.has(to) ? [{ from, to, on: nameIn(edge.on) }] : [];
    }),
  };
}
