import type { JsonObject, RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import type { FanOut, Run, Step } from '../state.ts';
import { completeStep, failStep, refOf } from '../steps/closing.ts';
import { evaluateList, scopeOf } from '../steps/expressions.ts';
import { checkRoomForItems, openItems } from './agent.ts';

/** Prompts are rendered a few at a time, so that the limit on a run's data is checked in between. */
const OPENED_AT_ONCE = 32;

type ForEach = NonNullable<NodeOf<'parallel_group'>['for_each']>;

export function advanceFanOut(run: Run, step: Step, forEach: ForEach, nowMs: number): RunEvent[] {
  const { fanOut } = step;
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
  const items = nextIndexes(fanOut, Math.min(room, OPENED_AT_ONCE)).map((index) => ({
    index,
    prompt: forEach.prompt?.render(scopeOf(run, step, { item: fanOut.elements[index] ?? null, index })),
  }));
  if (items.length > 0) return openItems(run, step, items, nowMs);
  return step.live.size === 0 ? completeStep(step, 'done') : [];
}

function nextIndexes(fanOut: FanOut, most: number): number[] {
  const indexes: number[] = [];
  for (let index = fanOut.next; index < fanOut.elements.length && indexes.length < most; index++) {
    if (!fanOut.completed[index]) indexes.push(index);
  }
  return indexes;
}

/** A retry keeps the elements and the results, and repeats only the rest. */
export function resumedFanOut({ elements, completed }: FanOut): FanOut {
  return { elements, completed: [...completed], failures: [], next: 0 };
}

export function fanOutOutput({ completed, failures }: FanOut): JsonObject {
  return {
    results: completed.map((item) => item?.completion?.output ?? null),
    failures: failures.toSorted((a, b) => a.index - b.index),
  };
}
