import { advanceRun, pauseRun, type RunView } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { suggestion } from '../terminal/format.ts';
import { standingLine } from './view.ts';

export async function pause(
  context: Context,
  run_id: string,
  { reason }: { reason?: string },
): Promise<void> {
  answer(context, await context.call(pauseRun, { run_id, reason }));
}

export async function resume(context: Context, run_id: string): Promise<void> {
  answer(context, await context.call(advanceRun, { run_id }));
}

/** A resumed run may still be paused by an ancestor. */
function answer(context: Context, run: RunView): void {
  const { run_id, paused } = run;
  const cause = paused?.run_id === run_id ? '' : ` with its ancestor ${paused?.run_id}`;
  context.answer(run, () => [paused ? `${run_id} is paused${cause}.` : standingLine(run)]);
  if (paused) context.advise(suggestion('To resume it', `synod runs resume ${paused.run_id}`));
}
