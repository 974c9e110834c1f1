import { asMap, type HarnessProblem, isJsonObject, type Json } from '@synod/contracts';
import { edgeIdentity } from '../document/normal-form.ts';
import type { EdgeDocument, HarnessDocument } from '../document/shape.ts';
import { parseText } from '../document/text.ts';
import { formatPath, type Path, quote } from '../finding.ts';
import type { Case, CaseFile } from './file.ts';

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

/**
 * The stubs of these cases that are not among the `used`. A stub is known by its place in the text, so one that
 * cases share through an anchor needs only one of them to use it.
 */
export function unusedStubs(
  cases: Case[],
  { locate }: Pick<CaseFile, 'locate'>,
  used: Path[],
): HarnessProblem[] {
  const placeOf = (path: Path): string => JSON.stringify(locate(path));
  const reached = new Set(used.flatMap((path) => path.map((_, at) => placeOf(path.slice(0, at + 1)))));
  const isReached = (path: Path): boolean => reached.has(placeOf(path));

  function amongSteps(steps: Json | undefined, path: Path): Path[] {
    return Object.entries(asMap(steps)).flatMap(([node, stub]) =>
      isReached([...path, node]) ? inside(stub, [...path, node]) : [[...path, node]],
    );
  }

  /** An entry of a list keeps the later ones in their places, so only those at the end can be spared. */
  function inside(stub: Json, path: Path): Path[] {
    if (isJsonObject(stub)) return amongSteps(stub.steps, [...path, 'steps']);
    const entries = Array.isArray(stub) ? stub : [];
    const needed = entries.findLastIndex((_, at) => isReached([...path, at])) + 1;
    return [
      ...entries.slice(0, needed).flatMap((entry, at) => inside(entry, [...path, at])),
      ...(needed < entries.length ? [[...path, needed]] : []),
    ];
  }

  const unused = cases.flatMap(({ steps, path }) => amongSteps(steps, [...path, 'steps']));
  return [...new Map(unused.map((path) => [placeOf(path), path])).values()].map((path) => ({
    code: 'case.stub_unused',
    message: `No run asks for the stub ${formatPath(path.slice(path.indexOf('steps') + 1))}.`,
    hint: 'Check that the case takes the path that you meant. If it does, remove the stub.',
    path: formatPath(path),
    ...locate(path),
  }));
}
