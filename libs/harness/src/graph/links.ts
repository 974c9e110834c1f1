import { nearest } from '@synod/contracts';
import type { EdgeDocument } from '../document/shape.ts';
import { type Finding, quote, suggest } from '../finding.ts';
import { outcomesOf, usualOutcome } from '../nodes/node-types.ts';
import { Graph, type GraphNode, type Link } from './graph.ts';

/** Each search for a near name looks at every node. */
const MAX_MENDED_EDGES = 20;

type Nodes = ReadonlyMap<string, GraphNode>;

function unknownNodes(edge: EdgeDocument, position: number, nodes: Nodes): Finding[] {
  return (['from', 'to'] as const)
    .filter((side) => !nodes.has(edge[side]))
    .map((side) => ({
      code: 'edge.unknown_node',
      path: ['edges', position, side],
      message: `There is no node ${quote(edge[side])}.`,
      hint: () => suggest(edge[side], nodes.keys()),
    }));
}

function unknownOutcome({ from, on }: EdgeDocument, position: number, nodes: Nodes): Finding | undefined {
  const type = nodes.get(from)?.type;
  const path = on === undefined ? ['edges', position] : ['edges', position, 'on'];
  if (type === 'end') {
    const message = `${quote(from)} is an end, which has no outcomes.`;
    return {
      code: 'edge.unknown_outcome',
      path,
      message,
      hint: 'Remove the edge: nothing runs after an end.',
    };
  }
  if (type === undefined || on === undefined || outcomesOf(type).includes(on)) return undefined;
  const message = `The ${type} ${quote(from)} has no outcome ${quote(on)}.`;
  const hint =
    type === 'review'
      ? 'A review is "done" or "failed". To act on its verdict, follow it with a condition or a loop.'
      : suggest(on, outcomesOf(type));
  return { code: 'edge.unknown_outcome', path, message, hint };
}

function duplicate(position: number): Finding {
  const message = 'This edge is already listed.';
  return { code: 'edge.duplicate', path: ['edges', position], message, hint: 'Remove one of the two.' };
}

/** The edge that was probably meant, so that one misspelt name gives one error and leaves the graph whole. */
function mended(edge: EdgeDocument, nodes: Nodes): EdgeDocument {
  const meant = (name: string, known: string[]): string =>
    known.includes(name) ? name : (nearest(name, known) ?? name);
  const keys = [...nodes.keys()];
  const from = meant(edge.from, keys);
  const type = nodes.get(from)?.type;
  return { from, to: meant(edge.to, keys), on: edge.on && type ? meant(edge.on, outcomesOf(type)) : edge.on };
}

/** Joins nodes by their edges. An entry of `edges` is undefined when it is too malformed to read. */
export function linkNodes(
  nodes: Nodes,
  edges: (EdgeDocument | undefined)[],
): { graph: Graph; findings: Finding[] } {
  const findings: Finding[] = [];
  const links = new Map<string, Link>();
  let mendsLeft = MAX_MENDED_EDGES;
  edges.forEach((written, position) => {
    if (!written) return;
    const slips = [
      ...unknownNodes(written, position, nodes),
      unknownOutcome(written, position, nodes) ?? [],
    ].flat();
    findings.push(...slips);
    const edge = slips.length > 0 && mendsLeft-- > 0 ? mended(written, nodes) : written;
    if (!nodes.has(edge.from) || !nodes.has(edge.to)) return;

    const type = nodes.get(edge.from)?.type;
    const on = unknownOutcome(edge, position, nodes) ? undefined : (edge.on ?? (type && usualOutcome(type)));
    const identity = JSON.stringify([edge.from, edge.to, on ?? edge.on]);
    if (links.has(identity)) findings.push(duplicate(position));
    else links.set(identity, { position, from: edge.from, to: edge.to, on });
  });
  return { graph: new Graph(nodes, [...links.values()]), findings };
}
