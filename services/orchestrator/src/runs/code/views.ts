import type { CodeDiff, JsonObject, WorkspaceContext } from '@synod/contracts';
import { completionsOf } from '../lookup.ts';
import type { Code, Heads, Run, Step, WorkItem } from '../state.ts';
import { branchContextOf } from './branch.ts';
import { diffOf, headsOf, lineageOf } from './heads.ts';

/** The code that a step hands on: what its work made of what it was given. */
export function headsAfter(step: Step): Heads {
  const made = completionsOf(step).flatMap(({ change_set }) => change_set ?? []);
  return step.status === 'completed' && made.length > 0 ? made : step.heads;
}

export function workspaceFor(run: Run, code: Code, { step, work }: WorkItem): WorkspaceContext {
  const diff = diffOf(code, step.heads);
  return {
    ...code.workspace,
    default_ref: code.default_ref,
    submodules: code.submodules,
    // While a move is due, the only work is the join that carries all of the run's code.
    change_sets: code.carry_to === undefined ? lineageOf(code, step.heads) : [...code.change_sets.values()],
    carry_to: code.carry_to,
    diff: diff && !work.readsDiff ? withoutText(diff) : (diff ?? null),
    writable: work.writesCode,
    ...branchContextOf(run, code),
  };
}

function withoutText({ patch: _patch, truncated: _truncated, ...facts }: CodeDiff): WorkspaceContext['diff'] {
  return facts;
}

/** The patch's digest is part of it, so an approval is bound to the exact code. */
export function changeSubjectOf({ code }: Run, { heads }: Step): JsonObject {
  const diff = code && diffOf(code, heads);
  if (!diff) return {};
  const { commit, uncommitted } = code.workspace;
  return { change_set: { commit, ...(uncommitted?.included && { uncommitted }), ...diff } };
}

/** A completed run's code is what reached its end. Until then, it is all that was handed in. */
function headsOfRun(run: Run, code: Code): Heads {
  const end =
    run.phase === 'completed'
      ? run.steps.findLast(({ behaviour, status }) => behaviour.endsRun && status === 'completed')
      : undefined;
  return end?.heads ?? headsOf(code, [...code.change_sets.keys()]);
}

export function changeSetIdsOf(run: Run): string[] {
  return run.code ? lineageOf(run.code, headsOfRun(run, run.code)).map(({ artifact_id }) => artifact_id) : [];
}

/** The whole diff so far. While branches are apart it is the newest there is, with the change sets that it lacks. */
export function latestDiff(run: Run, code: Code): { diff: CodeDiff | undefined; unmerged: string[] } {
  const heads = headsOfRun(run, code);
  const all = changeSetIdsOf(run);
  const shown = [heads, ...all.toReversed().map((id) => [id])].find((some) => diffOf(code, some)) ?? [];
  const merged = new Set(lineageOf(code, shown).map(({ artifact_id }) => artifact_id));
  return { diff: diffOf(code, shown), unmerged: all.filter((id) => !merged.has(id)) };
}

/** A run may complete although its gate said no, if an edge takes that outcome. */
export function patchWarning(run: Run): string | null {
  const refused = [...run.latest.values()].find(
    ({ behaviour, outcome }) => behaviour.isGate && (outcome === 'rejected' || outcome === 'expired'),
  );
  if (run.phase === 'held' || run.phase === 'active') return `The run has not ended: it is ${run.status}.`;
  if (refused?.outcome === 'rejected') return `The run was rejected at its gate "${refused.node.key}".`;
  if (refused) return `Nobody approved the run before its gate "${refused.node.key}" expired.`;
  if (run.phase === 'failed') return `The run failed with ${run.error?.code}.`;
  return run.phase === 'cancelled' ? 'The run was cancelled.' : null;
}
