import {
  type BudgetLimit,
  type Failure,
  type FailureCode,
  Refusal,
  type RunEvent,
  type RunEventOf,
} from '@synod/contracts';
import { reserveFailure } from '../budget/reserves.ts';
import type { Run } from '../state.ts';
import { workBehind } from '../work/provenance.ts';

const MOST_OFFERED = 8;

/** These follow from what the run holds already, so the same step would fail in the same way. */
const SETTLED: FailureCode[] = ['expression.failed', 'output.schema_violation', 'run.failed'];

/** Of those that no step has: a limit, or what kept a child from starting. */
const FINAL: FailureCode[] = [
  'limit.exceeded',
  'expression.failed',
  'input.schema_violation',
  'workspace.required',
];

export function nodesToOffer(keys: string[]): string {
  return [...new Set(keys)]
    .slice(-MOST_OFFERED)
    .map((key) => `"${key}"`)
    .join(' or ');
}

/**
 * Refuses what is plain beforehand. `checkRetryHelps` would miss it where the run first waits: for a runner, or for a
 * concurrency slot.
 */
export function checkMayHelp(run: Run, retried: RunEventOf<'RunRetried'>): void {
  if (run.error && isRepeated(run, run.error, retried)) throw futile(run, run.error);
}

function isRepeated(run: Run, error: Failure, retried: RunEventOf<'RunRetried'>): boolean {
  const { nodes = [], dropped_change_sets = [], ref, budget } = retried;
  if (isOfSubmodule(error)) return ref === undefined && dropped_change_sets.length === 0;
  // What a run's code clashes with on a forge can change there.
  const isOnForge = run.code?.branch !== undefined || run.unrouted?.items[0]?.work.pushesCode;
  if (isClash(error) && !isOnForge) {
    const movesElsewhere = ref !== undefined && run.code?.carry_to !== undefined;
    return !movesElsewhere && dropped_change_sets.length === 0;
  }
  if (run.unrouted) return SETTLED.includes(error.code) && !nodes.includes(run.unrouted.node.key);
  if (error.code !== 'budget.exceeded') return FINAL.includes(error.code);
  // Work items are the one thing that a failure gives back, if nobody had claimed them.
  const limit = error.details?.limit as BudgetLimit;
  return limit !== 'max_work_items' && (budget?.[limit] ?? 0) <= (run.budget[limit] ?? 0);
}

/** A patch that one runner cannot apply has no `files`, and another runner may do better. */
function isClash({ code, details }: Failure): boolean {
  return code === 'workspace.conflict' && details?.files !== undefined;
}

/** No push can hold a change to a submodule. */
function isOfSubmodule({ code, details }: Failure): boolean {
  return code === 'workspace.conflict' && details?.submodules !== undefined;
}

/** Called with each reaction in a retry's own commit. Its refusal undoes the whole commit. */
export function checkRetryHelps(run: Run, events: RunEvent[]): void {
  const failure =
    events.length > 0
      ? events.find((event) => event.type === 'RunFailed')?.error
      : [...run.running].flatMap((step) => (step.live.size > 0 && reserveFailure(run, step)) || [])[0];
  if (failure) throw futile(run, failure);
}

function futile(run: Run, failure: Failure): Refusal {
  const { code, message, details } = failure;
  const again = `The run would fail again at once, with ${code}. ${message}`;
  if (code === 'budget.exceeded')
    return new Refusal(code, again, `Pass a budget with a higher ${details?.limit}.`, details);
  if (code === 'child.failed') {
    const hint =
      'A person rejected or cancelled those children. Retry the rejected ones themselves first, or start a new run.';
    return new Refusal('state.conflict', again, hint, { failure: code, from_nodes: [] });
  }
  const from_nodes = [...new Set(causesOf(run, failure))];
  const cures = [
    ...(from_nodes.length > 0 ? [`from_node ${nodesToOffer(from_nodes)} to have that work done anew`] : []),
    ...(run.code?.carry_to === undefined ? [] : ['another ref']),
  ];
  const hint =
    cures.length > 0
      ? `Pass ${cures.join(', or ')}.`
      : 'Start a new run, with the input or the harness mended.';
  return new Refusal('state.conflict', again, hint, { failure: code, from_nodes });
}

/** The nodes whose work led to a failure. */
function causesOf({ unrouted, code }: Run, failure: Failure): string[] {
  if (code && (isClash(failure) || isOfSubmodule(failure)))
    return [...code.change_sets.values()].map(({ node }) => node);
  return workBehind(unrouted ? [...unrouted.sources, ...(unrouted.read ?? [])] : []).map(
    ({ node }) => node.key,
  );
}
