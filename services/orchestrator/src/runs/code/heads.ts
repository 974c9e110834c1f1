import type { ChangeSetView, CodeDiff } from '@synod/contracts';
import type { Code, Heads } from '../state.ts';

function nameOf(heads: Heads): string {
  return heads.toSorted().join();
}

export function isSameCode(one: Heads, other: Heads): boolean {
  return nameOf(one) === nameOf(other);
}

/** What even a step with nothing before it starts from. */
export function rootOf({ branch }: Code): Heads {
  return branch?.root === undefined ? [] : [branch.root];
}

export function diffOf(code: Code, heads: Heads): CodeDiff | undefined {
  return code.diffs.get(nameOf(heads));
}

export function recordDiff(code: Code, heads: Heads, diff: CodeDiff): void {
  code.diffs.set(nameOf(heads), diff);
}

/** These change sets and all that they build on, parents first. */
export function lineageOf({ change_sets }: Code, ids: Heads): ChangeSetView[] {
  const found = new Set(ids);
  for (const id of found) for (const parent of change_sets.get(id)?.parents ?? []) found.add(parent);
  return [...change_sets.values()].filter(({ artifact_id }) => found.has(artifact_id));
}

export function headsOf(code: Code, ids: Heads): Heads {
  if (ids.length <= 1) return ids;
  const lineage = lineageOf(code, ids);
  const builtOn = new Set(lineage.flatMap(({ parents }) => parents));
  return lineage.map(({ artifact_id }) => artifact_id).filter((id) => !builtOn.has(id));
}
