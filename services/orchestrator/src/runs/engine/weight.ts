import { completionsOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';
import { latestOf } from '../steps/reads.ts';
import { upstreamOf } from '../steps/sources.ts';

const BYTES_PER_RUN = 4096;
const BYTES_PER_RECORD = 900;
/** Smaller values free little, and are what conditions and loops tend to read. */
const LARGE_VALUE_BYTES = 4096;

/** Roughly the bytes that a run's state holds. */
export function weightOf(run: Run | undefined): number {
  if (!run) return BYTES_PER_RUN;
  const records = run.steps.length + run.items.length + run.children.all.size;
  return BYTES_PER_RUN + run.data_bytes - run.dropped_bytes + records * BYTES_PER_RECORD;
}

/** Lets go of large outputs and of finished items' prompts. The outputs that running steps are shown go last. */
export function lighten(run: Run, maxBytes: number, missed: () => never): void {
  const shown = [...run.running].flatMap((step) => [...upstreamOf(step), ...latestOf(run, [step.node.key])]);
  dropValues(run, new Set([...shown, ...shown.flatMap(completionsOf)]), missed);
  if (weightOf(run) > maxBytes) dropValues(run, new Set(), missed);
}

function dropValues(run: Run, spared: Set<object>, missed: () => never): void {
  /** Gives the bytes that it has let go of. */
  function drop<Holder extends object>(holder: Holder, field: keyof Holder, bytes: number): number {
    if (bytes < LARGE_VALUE_BYTES || spared.has(holder) || isDropped(holder, field)) return 0;
    Object.defineProperty(holder, field, { get: missed });
    return bytes;
  }

  for (const item of run.items) {
    const { completion, step } = item;
    if (completion) run.dropped_bytes += drop(completion, 'output', completion.output_bytes);
    if (!step.live.has(item) && !isDropped(item, 'prompt')) {
      run.dropped_bytes += drop(item, 'prompt', Buffer.byteLength(item.prompt ?? ''));
    }
  }
  const parents = new Set<Step>();
  for (const { result, siblings } of run.children.all.values()) {
    if (result) run.dropped_bytes += drop(result, 'output', result.output_bytes);
    parents.add(siblings.step);
  }
  for (const step of run.steps) {
    const bytes = drop(step, 'output', step.output_bytes);
    // An output that is made of its items', its children's or its approval's was never counted a second time.
    if (step.items.length === 0 && !step.approval && !parents.has(step) && completionsOf(step).length === 0)
      run.dropped_bytes += bytes;
  }
}

function isDropped(holder: object, field: PropertyKey): boolean {
  return Object.getOwnPropertyDescriptor(holder, field)?.get !== undefined;
}
