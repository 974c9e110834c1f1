import type { HarnessProblem } from '@synod/contracts';
import { edgeIdentity } from '../document/normal-form.ts';
import type { EdgeDocument, HarnessDocument } from '../document/shape.ts';
import { parseText } from '../document/text.ts';
import { formatPath, quote } from '../finding.ts';

/** The edges of a harness that no run took, each at its place in `source`, the text of `document`. */
export function untakenEdges(
  document: HarnessDocument,
  source: string | Uint8Array,
  taken: Iterable<EdgeDocument>,
): HarnessProblem[] {
  const known = new Set([...taken].map((edge) => edgeIdentity(edge, document)));
  const untaken = [...document.edges.entries()].filter(
    ([, edge]) => !known.has(edgeIdentity(edge, document)),
  );
  const locate = untaken.length > 0 ? parseText(source).locate : undefined;
  return untaken.map(([index, { from, to, on }]) => ({
    code: 'case.edge_untaken',
    message: `No case takes the edge from ${quote(from)} to ${quote(to)}${on ? ` on ${on}` : ''}.`,
    hint: 'Add a case whose stubs lead there.',
    path: formatPath(['edges', index]),
    ...locate?.(['edges', index]),
  }));
}
