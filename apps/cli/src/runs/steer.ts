import {
  advanceRun,
  type Budget,
  cancelRun,
  type Labels,
  pauseRun,
  type RunView,
  retryStep,
  signalRun,
  startRun,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { type FieldOptions, readPayload } from '../client/payload.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { chooseVersion } from '../harness/reference.ts';
import { suggestion } from '../terminal/format.ts';
import { failureLines, standingLine } from './view.ts';
import { watch } from './watch.ts';

interface StartOptions extends FieldOptions {
  input?: string;
  watch?: boolean;
  title?: string;
  team?: string;
  label?: Labels;
  project?: string;
  ref?: string;
  priority?: number;
  budget?: Budget;
  idempotencyKey?: string;
}

export async function start(context: Context, harness: string, options: StartOptions): Promise<void> {
  const { title, project, ref, priority, budget } = options;
  if (ref !== undefined && project === undefined)
    throw new CommandError('--ref needs --project.', exitCodes.usage);
  const started = await context.call(startRun, {
    input: await readPayload(context.invocation, options.input, options),
    ...(await chooseVersion(context, harness)),
    title,
    team: options.team,
    labels: options.label,
    priority,
    budget,
    workspace: project === undefined ? undefined : { project, ref },
    idempotency_key: options.idempotencyKey,
  });
  const { run_id } = started;
  context.warn(started.warning);
  if (started.joined)
    context.warn(
      'No run was started, and the input is not kept: this live one has the same concurrency key.',
    );
  if (!options.watch || !context.wantsJson) context.answer(started, () => [run_id]);
  if (options.watch) await watch(context, run_id);
  else context.advise(suggestion('To follow it', `synod runs watch ${run_id}`));
}

export async function retry(
  context: Context,
  run_id: string,
  options: { step?: string; fromNode?: string; ref?: string; budget?: Budget; watch?: boolean },
): Promise<void> {
  const { step: step_id, fromNode: from_node, ref, budget } = options;
  const run = await context.call(retryStep, { run_id, step_id, from_node, ref, budget });
  if (options.watch) return watch(context, run_id);
  context.answer(run, () => [standingLine(run), ...failureLines(run)]);
  if (run.status === 'failed') throw new QuietExit(exitCodes.notCompleted);
}

export async function signal(
  context: Context,
  named: string,
  name: string,
  options: FieldOptions & { key?: string; team?: string; payload?: string; idempotencyKey?: string },
): Promise<void> {
  if (options.key === undefined && !named.startsWith('run_'))
    throw new CommandError(`"${named}" is no run's id. With a harness, give --key.`, exitCodes.usage);
  const sent = await context.call(signalRun, {
    ...(options.key === undefined ? { run_id: named } : { harness_id: named, concurrency_key: options.key }),
    team: options.team,
    signal: name,
    payload: await readPayload(context.invocation, options.payload, options),
    idempotency_key: options.idempotencyKey,
  });
  context.answer(sent, () => [standingLine({ run_id: sent.run_id, status: sent.run_status })]);
}

export async function cancel(
  context: Context,
  run_id: string,
  { reason, closePullRequests }: { reason?: string; closePullRequests?: boolean },
): Promise<void> {
  const run = await context.call(cancelRun, { run_id, reason, close_pull_requests: closePullRequests });
  context.answer(run, () => [standingLine(run)]);
}

export async function pause(
  context: Context,
  run_id: string,
  { reason }: { reason?: string },
): Promise<void> {
  answerPause(context, await context.call(pauseRun, { run_id, reason }));
}

export async function resume(context: Context, run_id: string): Promise<void> {
  answerPause(context, await context.call(advanceRun, { run_id }));
}

/** A resumed run may still be paused by an ancestor. */
function answerPause(context: Context, run: RunView): void {
  const { run_id, paused } = run;
  const cause = paused?.run_id === run_id ? '' : ` with its ancestor ${paused?.run_id}`;
  context.answer(run, () => [paused ? `${run_id} is paused${cause}.` : standingLine(run)]);
  if (paused) context.advise(suggestion('To resume it', `synod runs resume ${paused.run_id}`));
}
