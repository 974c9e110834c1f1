import { posix } from 'node:path';

/** The formatter leaves an import no other form. Imports of types count too, as they tie code together no less. */
const RELATIVE_IMPORT = /(?:from |import |import\()'(\.[^']*)'/g;

/** For each folder, the sibling folders that its files import, with one such import. */
type Graph = Map<string, Map<string, string>>;

/**
 * Describes one cycle for each group of sibling folders that import each other, with all that lies below them.
 * A file beside those folders belongs to none: it may wire them together, or hold what they share.
 */
export function cyclesIn(sources: ReadonlyMap<string, string>): string[] {
  const graph = graphOf(sources);
  const [cycles, seen] = [[] as string[], new Set<string>()];
  function visit(folder: string, trail: [folder: string, example: string][]): void {
    const start = trail.findIndex(([earlier]) => earlier === folder);
    if (start >= 0)
      cycles.push(
        trail
          .slice(start)
          .map(([, example]) => example)
          .join('\n'),
      );
    if (seen.has(folder)) return;
    seen.add(folder);
    for (const [next, example] of graph.get(folder) ?? []) visit(next, [...trail, [folder, example]]);
  }
  for (const folder of graph.keys()) visit(folder, []);
  return cycles;
}

function graphOf(sources: ReadonlyMap<string, string>): Graph {
  const graph: Graph = new Map();
  for (const [file, text] of sources) {
    for (const [, specifier = ''] of text.matchAll(RELATIVE_IMPORT)) {
      const target = posix.join(posix.dirname(file), specifier);
      const [from, to] = [posix.dirname(file).split('/'), posix.dirname(target).split('/')];
      const depth = from.findIndex((name, index) => name !== to[index]) + 1;
      if (depth === 0 || depth > to.length) continue;
      const [importer, imported] = [from.slice(0, depth).join('/'), to.slice(0, depth).join('/')];
      graph.set(importer, (graph.get(importer) ?? new Map()).set(imported, `${file} imports ${target}`));
    }
  }
  return graph;
}
