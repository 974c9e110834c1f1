import { type CarriedChanges, type FollowedBranch, Refusal, type RunEventOf } from '@synod/contracts';
import { completionsOf } from '../lookup.ts';
import type { Code, Heads, Run } from '../state.ts';
import { takeFollowed } from './branch.ts';
import { headsOf, lineageOf, rootOf } from './heads.ts';
import { codeOf, newCode } from './workspace.ts';

/** The change sets that no step has a use for once these nodes run anew. */
export function changeSetsOnlyOf({ code, latest, interrupted }: Run, nodes: string[]): string[] | undefined {
  if (!code) return undefined;
  const anew = new Set(nodes);
  const used = [...latest.values(), ...interrupted.values()]
    .filter(({ node }) => !anew.has(node.key))
    .flatMap((step) => [...step.heads, ...completionsOf(step).flatMap(({ change_set }) => change_set ?? [])]);
  const kept = new Set(lineageOf(code, [...rootOf(code), ...used]).map(({ artifact_id }) => artifact_id));
  return [...code.change_sets.keys()].filter((id) => !kept.has(id));
}

/** The run keeps its old base until its changes are on the new one, so a clash loses nothing. */
export function evolveRetriedCode(
  code: Code,
  { ref, dropped_change_sets = [] }: RunEventOf<'RunRetried'>,
): void {
  for (const id of dropped_change_sets) code.change_sets.delete(id);
  code.carry_to = ref ?? code.carry_to;
  if (code.carry_to === undefined || code.change_sets.size > 0 || code.branch) return;
  Object.assign(code, newCode({ project: code.workspace.project, ref: code.carry_to }), {
    carry_to: undefined,
  });
}

export function checkCarried({ change_sets }: Code, carried: CarriedChanges | undefined): void {
  const ids = [...change_sets.keys()];
  const made = carried?.flatMap(({ artifact_id }) => artifact_id ?? []) ?? [];
  const isWhole =
    carried?.length === ids.length && carried.every(({ change_set }, at) => change_set === ids[at]);
  if (isWhole && new Set([...ids, ...made]).size === ids.length + made.length) return;
  throw new Refusal(
    'input.invalid',
    'The run moves to another ref, and all of its change sets must be carried there.',
    'You still hold the lease. Pass carried, with a new artifact for each of workspace.change_sets, in order.',
  );
}

/** Puts each carried change set in its original's place, everywhere, so that nothing else need know of the move. */
export function takeCarried(run: Run, carried: CarriedChanges, followed?: FollowedBranch): void {
  const code = codeOf(run);
  const { change_sets: originals, made_by: makers } = code;
  Object.assign(code, { change_sets: new Map(), made_by: new Map(), diffs: new Map(), default_ref: false });
  code.workspace = { ...code.workspace, ref: code.carry_to ?? code.workspace.ref };
  code.carry_to = undefined;

  if (followed) takeFollowed(code, followed);
  const root = rootOf(code);
  const rootMaker = [...makers.values()].at(-1) ?? run.steps.at(-1);
  for (const artifact_id of root) {
    if (!rootMaker) throw new Error(`${run.id} has moved before its first step.`);
    const tree = followed?.merge?.tree ?? null;
    code.change_sets.set(artifact_id, { artifact_id, node: rootMaker.node.key, parents: [], tree });
    code.made_by.set(artifact_id, rootMaker);
  }

  // One that the new base has already gives way to its parents.
  const places = new Map<string, Heads>();
  const moved = (heads: Heads): Heads =>
    headsOf(code, [...root, ...heads.flatMap((id) => places.get(id) ?? [])]);
  for (const { change_set, artifact_id, tree } of carried) {
    const [original, maker] = [originals.get(change_set), makers.get(change_set)];
    if (!original || !maker) throw new Error(`${run.id} has no change set ${change_set}.`);
    const parents = [...moved(original.parents)];
    places.set(change_set, artifact_id === null ? parents : [artifact_id]);
    if (artifact_id === null) continue;
    code.change_sets.set(artifact_id, { ...original, artifact_id, parents, tree });
    code.made_by.set(artifact_id, maker);
  }
  const successors = new Map(carried.map(({ change_set, artifact_id }) => [change_set, artifact_id]));
  for (const step of run.steps) step.heads = moved(step.heads);
  for (const { completion } of run.items) {
    if (completion?.change_set) completion.change_set = successors.get(completion.change_set) ?? undefined;
  }
}
