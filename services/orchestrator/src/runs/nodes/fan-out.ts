import { type Failure, type Json, jsonBytes, type RunEvent } from '@synod/contracts';
import { costSoFar, type NodeOf } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { itemOf } from '../lookup.ts';
import type { Run, Step, WorkItem } from '../state.ts';
import { completeStep, failStep, refOf } from '../steps/closing.ts';
import { evaluateList, scopeOf } from '../steps/expressions.ts';
import { withoutKeys } from '../work/context-policy.ts';
import { COMPLETE } from '../work/instructions.ts';
import { checkRoomForItems, openItems } from '../work/items.ts';
import { checkSchemas, shownSchema } from '../work/outputs.ts';

/** Prompts are rendered a few at a time, so that the limits on a run's data and on a commit's work are checked in between. */
const OPENED_AT_ONCE = 32;
const COST_AT_ONCE = 100_000;

type ForEach = NonNullable<NodeOf<'parallel_group'>['for_each']>;

export interface FanOut {
  elements: Json[];
  /** By element; undefined until it has a result. */
  completed: (WorkItem | undefined)[];
  failures: { index: number; error: Failure }[];
  /** No element before this one is left to open. */
  next: number;
}

export function parallelGroup({ key, for_each }: NodeOf<'parallel_group'>): Behaviour<FanOut> {
  if (!for_each) return { advance: (_run, step) => completeStep(step, 'done'), onlySteers: true };
  const { role, timeout_sec } = for_each;
  const schemas = role.output_schema ? [role.output_schema] : [];
  return {
    advance: (run, step, nowMs) => advance(run, step, for_each, nowMs),
    evolve,
    // A retry keeps the elements and the results, and repeats only the rest.
    keptOnRetry: ({ own }) => own && { ...own, completed: [...own.completed], failures: [], next: 0 },
    results: ({ own }) => own?.completed ?? [],
    work: {
      role,
      timeout_sec,
      writesCode: role.executor?.mode !== 'read-only',
      elementSources: for_each.elements.paths,
      brief: ({ harness }, { item: { step, index = 0 } }) => ({
        prompt: `Do the step "${key}" for the one element in item, as your role's instructions say. Other agents have the rest.`,
        output_schema: shownSchema(schemas),
        next_action: COMPLETE,
        item: withoutKeys((step.own as FanOut).elements[index] ?? null, harness.policies.context.exclude),
        index,
      }),
      checkOutput: (_lease, output) => checkSchemas(schemas, output),
    },
  };
}

function advance(run: Run, step: Step<FanOut>, forEach: ForEach, nowMs: number): RunEvent[] {
  const fanOut = step.own;
  if (!fanOut) {
    const elements = evaluateList(run, step, forEach.elements);
    checkRoomForItems(run, elements.length);
    return [{ type: 'ElementsListed', ...refOf(step), elements }];
  }

  const oneTooMany = fanOut.failures[forEach.max_failures];
  if (oneTooMany) {
    const { index, error } = oneTooMany;
    return failStep(step, {
      ...error,
      details: { ...error.details, index, failures: fanOut.failures.length },
    });
  }

  const room = (forEach.max_concurrency ?? Number.POSITIVE_INFINITY) - step.live.size;
  const items: { index: number; prompt?: string }[] = [];
  const costBefore = costSoFar();
  for (const index of nextIndexes(fanOut, Math.min(room, OPENED_AT_ONCE))) {
    const scope = scopeOf(run, step, { item: fanOut.elements[index] ?? null, index });
    items.push({ index, prompt: forEach.prompt?.render(scope) });
    if (costSoFar() - costBefore > COST_AT_ONCE) break;
  }
  if (items.length > 0) return openItems(run, step, items, nowMs);
  if (step.live.size > 0) return [];
  const failures = fanOut.failures.toSorted((a, b) => a.index - b.index);
  return completeStep(
    step,
    'done',
    { failures },
    { results: fanOut.completed.map((item) => item?.id ?? null) },
  );
}

function nextIndexes(fanOut: FanOut, most: number): number[] {
  const indexes: number[] = [];
  for (let index = fanOut.next; index < fanOut.elements.length && indexes.length < most; index++) {
    if (!fanOut.completed[index]) indexes.push(index);
  }
  return indexes;
}

function evolve(run: Run, step: Step<FanOut>, event: RunEvent): void {
  if (event.type === 'ElementsListed') {
    const { elements } = event;
    step.own = { elements, completed: elements.map(() => undefined), failures: [], next: 0 };
    run.data_bytes += jsonBytes(elements);
  }
  if (!step.own || !('work_item_id' in event && event.work_item_id)) return;
  const item = itemOf(run, event.work_item_id);
  const { index = 0 } = item;
  if (event.type === 'WorkItemOpened') step.own.next = index + 1;
  if (event.type === 'WorkItemCompleted') step.own.completed[index] = item;
  if (event.type === 'WorkItemFailed') step.own.failures.push({ index, error: event.error });
}
