import { isJsonObject, type Json } from './json.ts';
import type { RunView, StepView } from './operations/runs.ts';

/** What lies behind a run's error, which names only the last link. */
export interface Setbacks {
  rejections: { node: string; by: string; comment: string | null }[];
  printed: { node: string; output_tail: string }[];
}

function textIn(value: Json | undefined, field: string): string | undefined {
  const found = isJsonObject(value) ? value[field] : undefined;
  return typeof found === 'string' ? found : undefined;
}

/** With `check: false`, its step completes all the same. */
export function isFailedCommand({ type, status, output }: StepView): boolean {
  return type === 'command' && (status === 'failed' || (isJsonObject(output) && output.passed === false));
}

/** The end of what a step's command, or the project's setup before it, printed. */
export function outputTailOf({ type, output, error }: StepView): string | undefined {
  return (
    textIn(error?.details, 'output_tail') ?? (type === 'command' ? textIn(output, 'output_tail') : undefined)
  );
}

/** Each node's latest step, unless a retry has gone back before it. */
export function standingSteps({ steps }: Pick<RunView, 'steps'>): StepView[] {
  return [...new Map(steps.map((step) => [step.node, step])).values()].filter(
    ({ superseded }) => !superseded,
  );
}

export function setbacksOf(run: Pick<RunView, 'steps' | 'error'>): Setbacks {
  const steps = run.error ? standingSteps(run) : [];
  const { details } = run.error ?? {};
  return {
    rejections: steps.flatMap(({ step_id, node, outcome, output }) => {
      // A view may cut a step's output short, and never the run's error.
      const decision = details?.step_id === step_id && details.decided_by ? details : output;
      const by = outcome === 'rejected' && textIn(decision, 'decided_by');
      return by ? [{ node, by, comment: textIn(decision, 'comment') ?? null }] : [];
    }),
    printed: steps.flatMap((step) => {
      const output_tail = (step.error || isFailedCommand(step)) && outputTailOf(step)?.trimEnd();
      return output_tail ? [{ node: step.node, output_tail }] : [];
    }),
  };
}
