import { setTimeout as sleep } from 'node:timers/promises';
import {
  denialCures,
  getTaskResult,
  getTaskStatus,
  historyLines,
  type Output,
  riskInWords,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { NOT_ANSWERING, POLL_GAP_MS, unlessAway } from '../client/patience.ts';
import { exitCodes, QuietExit } from '../command-error.ts';
import { counted, duration, spending, status, suggestion, took } from '../terminal/format.ts';
import { Progress } from '../terminal/progress.ts';
import { indented, type Line, linesIn, toned } from '../terminal/text.ts';

const WAIT_MS = 800;
const TAIL_LINES = 8;

type Status = Output<typeof getTaskStatus>;
type Result = Output<typeof getTaskResult>;

/** Only the agent's answer goes to stdout, so that it can be piped on. */
export async function watch(context: Context, run_id: string): Promise<void> {
  const first = await context.call(getTaskStatus, { run_id, detail: true });
  await untilEnded(context, first).catch((error: unknown) => {
    context.err.print([
      suggestion('To follow the task again', `synod tasks watch ${run_id}`),
      suggestion('To stop it', `synod tasks cancel ${run_id}`),
    ]);
    throw error;
  });
  const result = await context.call(getTaskResult, { run_id });
  context.answer(result, () => linesIn(result.summary));
  if (!context.wantsJson) context.err.print(resultLines(result));
  const hasChanges = result.changed_files.length + result.index_changes.length > 0;
  if (hasChanges && result.mode === 'workspace-write' && !result.reverted_at)
    context.advise(suggestion('To undo it', `synod tasks revert ${run_id}`));
  if (result.status !== 'COMPLETED') throw new QuietExit(exitCodes.notCompleted);
}

async function untilEnded(context: Context, first: Status): Promise<void> {
  const { run_id } = first;
  const sinceMs = first.created_at ? Date.parse(first.created_at) : Date.now();
  let task: Status | undefined = first;
  let said = '';
  const progress = context.wantsJson
    ? undefined
    : new Progress(context.err, ({ spinner, nowMs }) => [
        [
          spinner,
          ` ${run_id} ${standingOf(task)} `,
          toned(
            'dim',
            [duration(nowMs - sinceMs), task?.usage && spending(task.usage)].filter(Boolean).join(', '),
          ),
        ],
        ...linesIn(task?.recent_output_tail ?? '')
          .slice(-TAIL_LINES)
          .map((line) => toned('dim', `  ${line}`)),
      ]);
  try {
    while (!task?.is_terminal) {
      if (!progress?.isLive && standingOf(task) !== said) progress?.log(`${run_id} ${standingOf(task)}`);
      said = standingOf(task);
      await sleep(POLL_GAP_MS);
      task = await unlessAway(context.call(getTaskStatus, { run_id, wait_ms: WAIT_MS }));
    }
  } finally {
    progress?.close();
  }
}

function standingOf(task: Status | undefined): string {
  if (!task) return `waits: ${NOT_ANSWERING}`;
  return task.queue_reason ? `${task.status}: ${task.queue_reason}` : task.status;
}

export function warningLines(warnings: string[]): Line[] {
  return warnings.map((warning) => [toned('yellow', 'warning: '), warning]);
}

/** Nothing for an empty list. */
export function listUnder(heading: string, lines: string[]): Line[] {
  return lines.length > 0 ? [heading, ...indented(lines)] : [];
}

function resultLines(result: Result): Line[] {
  const { error, usage, changed_files, ignored_changes, diff_summary: diff, started_at, ended_at } = result;
  const time = started_at && ended_at ? ` after ${took(started_at, ended_at)}` : '';
  const tally = [result.agent, result.model, usage && spending(usage)].filter(Boolean).join(', ');
  const lines = diff.lines_counted ? ` (+${diff.additions} -${diff.deletions})` : '';
  return [
    [`${result.run_id} `, status(result.status), `${time}: ${tally}.`],
    ...indented(
      error ? [toned('red', error.code), ...linesIn(error.message), ...linesIn(error.hint ?? '')] : [],
    ),
    ...(started_at && !result.changed_files_available ? ['What it changed is not known.'] : []),
    ...listUnder(`Changed ${counted(diff.files, 'file')}${lines}:`, changed_files),
    ...listUnder("Changed in git's index:", result.index_changes),
    ...listUnder(
      "Changed in git's history, which a revert keeps:",
      historyLines(result.commits, result.ref_changes),
    ),
    ...listUnder('Changed what git ignores, which a revert leaves as it is:', ignored_changes),
    ...listUnder('Written after its agent had ended, which a revert leaves as it is:', result.later_changes),
    ...listUnder('Refused by the sandbox:', result.sandbox_denials),
    ...denialCures(result.sandbox_denials),
    ...result.artifacts.map(({ name, artifact_id }) => `Handed in ${name} as ${artifact_id}.`),
    ...warningLines([...result.warnings, ...result.risk_flags.map(riskInWords)]),
  ];
}
