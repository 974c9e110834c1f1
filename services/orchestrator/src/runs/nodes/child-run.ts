import {
  abridged,
  checkPayload,
  type Failure,
  firstChars,
  isJsonObject,
  isRefusal,
  type Json,
  jsonBytes,
  limits,
  MICRO_USD,
  type RunEvent,
  type RunEventOf,
  runIdOf,
  type WaitingOn,
  workspaceRequest,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { ExpressionError, type NodeOf, type Scope } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { limitFailure } from '../failures.ts';
import type { Run, Siblings, Step } from '../state.ts';
import { completeStep, failStep, refOf, StepFailure } from '../steps/closing.ts';
import { evaluateList, scopeOf } from '../steps/expressions.ts';
import { ORDERS_AT_ONCE } from '../tree/orders.ts';
import { shareOf } from '../tree/share.ts';
import { countsOf, liveCountOf, newSiblings, takeOver } from '../tree/siblings.ts';

/** Enough that the next delivery is full, and few enough that a cancel or a pause does not queue behind starts. */
const ORDERS_AHEAD = 2 * ORDERS_AT_ONCE;
const FAILURES_NAMED = 20;
const MESSAGE_CHARS = 500;
const TITLE_CHARS = 1000;

type Node = NodeOf<'child_run'>;
type Settings = Pick<RunEventOf<'ChildRequested'>, 'input' | 'title' | 'labels' | 'workspace' | 'error'>;

export function childRun(node: Node): Behaviour<Siblings> {
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    evolve(run, step, event) {
      if (event.type === 'ChildrenTakenOver' && step.own) step.own = takeOver(step, step.own);
      if (event.type !== 'ElementsListed') return;
      step.own = newSiblings(step, event.elements);
      run.data_bytes += jsonBytes(event.elements);
    },
    keptOnRetry: ({ own }) => own,
    authors: ({ own }) => [...(own?.completed ?? [])].flatMap(({ report }) => report?.authors ?? []),
    waitingOn: ({ own }) => (own ? [describe(node, own)] : []),
    stopsClock: () => true,
    isAtWork: ({ own }) => !own || own.at_work.size > 0 || liveCountOf(own) === 0,
    view: ({ own }) =>
      own ? { children: countsOf(own), children_cost_usd: own.cost_micro_usd / MICRO_USD } : {},
  };
}

function advance(run: Run, step: Step<Siblings>, node: Node, nowMs: number): RunEvent[] {
  const siblings = step.own;
  if (!siblings) return [{ type: 'ElementsListed', ...refOf(step), elements: elementsOf(run, step, node) }];
  if (siblings.step !== step) return [{ type: 'ChildrenTakenOver', ...refOf(step) }];

  const live = liveCountOf(siblings);
  const hasFailed = siblings.failed.size > node.max_failures;
  // The failures that a retry cannot mend still fail the step, but only after it has started the rest.
  const [index] = hasFailed && siblings.newlyFailed.size > 0 ? [] : siblings.toStart;
  if (index === undefined) {
    if (live > 0) return [];
    return hasFailed ? failStep(step, failureOf(node, siblings)) : complete(step, node, siblings);
  }
  const isFull = siblings.at_work.size >= node.max_concurrency || live >= node.max_open;
  if (isFull || run.pause || run.children.awaitingOrders.size >= ORDERS_AHEAD) return [];
  return startOrRetry(run, siblings, node, index, nowMs);
}

/** A step without `for_each` has one element, which nothing reads. */
function elementsOf(run: Run, step: Step, { for_each }: Node): Json[] {
  const elements = for_each ? evaluateList(run, step, for_each) : [null];
  if (elements.length > limits.step_children.max)
    throw new StepFailure(limitFailure('step_children', `A list of ${elements.length} elements`));
  if (run.children.all.size + elements.length > limits.run_children.max)
    throw new StepFailure(limitFailure('run_children', `Starting ${elements.length} more children`));
  return elements;
}

function startOrRetry(run: Run, siblings: Siblings, node: Node, index: number, nowMs: number): RunEvent[] {
  const { step, latest, elements } = siblings;
  // A cancelled run cannot be retried, so one that its parent cancelled is replaced.
  const failed = latest[index]?.isAbandoned ? undefined : latest[index];
  const share = shareOf(run, node.key, node.budget, failed?.report?.usage);
  if (!share) return [];
  const child = { ...refOf(step), index, ...share };
  if (failed) return [{ type: 'ChildRetried', ...child, run_id: failed.id }];
  return [
    {
      type: 'ChildRequested',
      ...child,
      run_id: nextChildId(run, nowMs),
      harness: node.harness,
      reserve: node.budget,
      ...settingsOrError(node, scopeOf(run, step, { item: elements[index] ?? null, index })),
    },
  ];
}

/** Like any key it starts with the time. The rest counts up from a hash, so siblings sort in the order of their starts. */
function nextChildId(run: Run, nowMs: number): string {
  const serial = (Number.parseInt(sha256(run.key).slice(0, 12), 16) + run.children.all.size) % 2 ** 48;
  return runIdOf([nowMs, serial].map((part) => part.toString(16).padStart(12, '0')).join(''));
}

/** One odd element fails its own child, not the step. That child keeps its names, by which people find it. */
function settingsOrError(node: Node, scope: Scope): Settings {
  const names: Pick<Settings, 'title' | 'labels'> = {};
  try {
    if (node.title) names.title = firstChars(node.title.render(scope), TITLE_CHARS);
    if (node.labels.length > 0)
      names.labels = Object.fromEntries(node.labels.map(({ name, value }) => [name, value.render(scope)]));
    return { ...names, ...settingsOf(node, scope) };
  } catch (error) {
    if (!(error instanceof ExpressionError) && !isRefusal(error, 'limit.exceeded')) throw error;
    const failure: Failure = isRefusal(error)
      ? { code: 'limit.exceeded', message: error.message, details: error.details }
      : { code: 'expression.failed', message: error.message };
    if (!node.for_each) throw new StepFailure(failure);
    return { ...names, input: {}, error: failure };
  }
}

function settingsOf(node: Node, scope: Scope): Settings {
  const input = node.input ? node.input.evaluate(scope) : {};
  if (!isJsonObject(input))
    throw new ExpressionError(
      `The expression ${node.input?.source} must give a map, but gave ${abridged(JSON.stringify(input))}.`,
    );
  checkPayload(input, "The child's input");
  const workspace = node.project && { project: node.project.render(scope), ref: node.ref?.render(scope) };
  const [issue] = (workspace && workspaceRequest.safeParse(workspace).error?.issues) || [];
  if (issue) {
    const given = abridged(JSON.stringify(workspace));
    throw new ExpressionError(
      `The ${issue.path.join('.')} in the child's workspace ${given} is not valid: ${issue.message}.`,
    );
  }
  return { input, workspace };
}

function failuresOf({ failed }: Siblings): { index: number; run_id: string; error: Failure | null }[] {
  return [...failed]
    .sort((a, b) => a.index - b.index)
    .map(({ index, id, report }) => ({ index, run_id: id, error: report?.error ?? null }));
}

function complete(step: Step, { for_each }: Node, siblings: Siblings): RunEvent[] {
  const results = siblings.latest.map((child) => (child && siblings.completed.has(child) ? child.id : null));
  if (!for_each) return completeStep(step, 'done', undefined, results[0] ?? undefined);
  return completeStep(step, 'done', { failures: failuresOf(siblings) }, { results });
}

function failureOf({ for_each, max_failures }: Node, siblings: Siblings): Failure {
  const failures = failuresOf(siblings);
  const named = failures.slice(0, FAILURES_NAMED).map(({ error, ...child }) => ({
    ...child,
    error: error && { code: error.code, message: firstChars(error.message, MESSAGE_CHARS) },
  }));
  const first = `${named[0]?.run_id}: ${named[0]?.error?.message}`;
  const message = for_each
    ? `${failures.length} of ${siblings.elements.length} children failed, and max_failures is ${max_failures}. The first is ${first}`
    : `The child failed. It is ${first}`;
  return { code: 'child.failed', message, details: { failed: failures.length, failures: named } };
}

function describe({ key, harness }: Node, siblings: Siblings): WaitingOn {
  const { at_work, waiting, waiting_for_user, toStart, completed, failed } = siblings;
  const counts = Object.entries({
    completed,
    failed,
    'at work': at_work,
    'waiting for a person': waiting_for_user,
    waiting,
    'to start': toStart,
  }).flatMap(([what, { size }]) => (size > 0 ? [`${size} ${what}`] : []));
  return { reason: 'children', message: `"${key}" waits for its runs of ${harness}: ${counts.join(', ')}.` };
}
