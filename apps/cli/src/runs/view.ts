import {
  type ApprovalView,
  denialCures,
  isFailedCommand,
  type RunSummary,
  type RunView,
  type StepView,
  setbacksOf,
  standingOfPullRequest,
  type UncommittedWork,
} from '@synod/contracts';
import { counted, facts, section, spending, status, suggestion, took } from '../terminal/format.ts';
import type { Screen } from '../terminal/screen.ts';
import { type Column, table } from '../terminal/table.ts';
import { indented, type Line, linesIn, toned } from '../terminal/text.ts';
import { valueLines } from '../terminal/value.ts';
import { childLines } from './children.ts';

const LATEST_STEPS = 30;
const MOST_FILES = 20;
const LAST_PRINTED_LINES = 20;

const stepColumns: Column<StepView>[] = [
  { heading: 'NODE', cell: ({ node, iteration }) => passName(node, iteration), isProse: true },
  { heading: 'STATUS', cell: (step) => status(step.status) },
  { heading: 'TOOK', cell: ({ started_at, ended_at }) => (ended_at ? took(started_at, ended_at) : '') },
  { heading: 'OUTCOME', cell: outcomeOf },
  { heading: 'ID', cell: ({ step_id }) => toned('dim', step_id) },
];

function outcomeOf(step: StepView): string {
  const outcome = step.error?.code ?? (isFailedCommand(step) ? 'not passed' : step.outcome);
  return [outcome, step.superseded && '(undone)'].filter(Boolean).join(' ');
}

export function passName(node: string, iteration: number): string {
  return iteration > 1 ? `${node} #${iteration}` : node;
}

export function versionName({ harness_key, version }: RunSummary): string {
  return `${harness_key}@${version}`;
}

export function labelsText({ labels }: RunSummary): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

export function pullRequestText({ pull_request }: RunSummary): string {
  return pull_request ? `${standingOfPullRequest(pull_request)} ${pull_request.url}` : '';
}

export function standingLine(run: Pick<RunSummary, 'run_id'> & { status: string }): Line {
  return [`${run.run_id} is `, status(run.status), '.'];
}

export function approvalSuggestions({ approval_id }: Pick<ApprovalView, 'approval_id'>): Line[] {
  return [
    suggestion('To read it', `synod approvals get ${approval_id}`),
    suggestion('To approve', `synod approvals approve ${approval_id}`),
  ];
}

export function fileLines(paths: string[]): Line[] {
  const more = paths.length - MOST_FILES;
  return [
    ...paths.slice(0, MOST_FILES),
    ...(more > 0 ? [toned('dim', 'And more, which --json lists.')] : []),
  ];
}

/** What the run made of the uncommitted work in its project's folder, if there was any. */
export function uncommittedHeading(work: UncommittedWork | null | undefined): string {
  const files = counted(work?.files.length ?? 0, 'uncommitted file');
  return work?.included ? `Started from ${files}` : `Started without ${files}`;
}

export function failureLines(run: RunView): Line[] {
  if (!run.error) return [];
  const { rejections, printed } = setbacksOf(run);
  const reasons = rejections.map(({ node, by, comment }) => because(`${by} rejected ${node}`, comment));
  return [
    ...section(
      'Error',
      indented([
        toned('red', run.error.code),
        ...[run.error.message, ...reasons].flatMap((text) => linesIn(text)),
      ]),
    ),
    ...printed.flatMap(({ node, output_tail }) =>
      section(`The end of what ${node} printed`, indented(linesIn(output_tail).slice(-LAST_PRINTED_LINES))),
    ),
  ];
}

export function outcomeLines(run: RunView): Line[] {
  return [
    ...failureLines(run),
    ...section('Output', run.output === null ? [] : indented(valueLines(run.output))),
  ];
}

export function because(what: string, why: string | null | undefined): string {
  return why ? `${what}: ${why}` : what;
}

export function runLines(screen: Screen, run: RunView, { all }: { all?: boolean }): Line[] {
  const { workspace, steps } = run;
  const shown = steps.filter(
    (step, index) =>
      all || index >= steps.length - LATEST_STEPS || ['running', 'failed'].includes(step.status),
  );
  const hidden = run.steps_total - shown.length;
  return [
    ...facts({
      Run: run.run_id,
      Title: run.title,
      Labels: labelsText(run) || null,
      Harness: versionName(run),
      Team: run.team,
      Status: status(run.status),
      Parent: run.parent_run_id,
      Concurrency: run.concurrency_key,
      Started: `${run.created_at} by ${run.started_by}`,
      Cancelled: run.cancelled && because(`by ${run.cancelled.by}`, run.cancelled.reason),
      Took: run.ended_at && took(run.created_at, run.ended_at),
      Used: spending(run.usage),
      Code:
        workspace &&
        `${workspace.project} at ${workspace.commit ?? workspace.ref}${workspace.branch ? ` (${workspace.branch})` : ''}`,
      'Pull request': pullRequestText(run) || null,
      Trace: run.trace_id,
    }),
    ...section(
      uncommittedHeading(workspace?.uncommitted),
      indented(fileLines(workspace?.uncommitted?.files ?? [])),
    ),
    ...section('Input', Object.keys(run.input).length > 0 ? indented(valueLines(run.input)) : []),
    ...section('Steps', [
      ...table(screen, stepColumns, shown),
      ...(hidden > 0 ? [toned('dim', `--all shows ${counted(hidden, 'earlier step')} too.`)] : []),
    ]),
    ...section(
      'Written, but not handed on',
      indented(
        fileLines([
          ...new Set(
            steps.flatMap(({ node, discarded_files = [] }) =>
              discarded_files.map((path) => `${node}: ${path}`),
            ),
          ),
        ]),
      ),
    ),
    ...section(
      'Refused by the sandbox',
      indented([
        ...steps.flatMap(({ node, sandbox_denials = [] }) =>
          sandbox_denials.map((denial) => `${node}: ${denial}`),
        ),
        ...denialCures(steps.flatMap(({ sandbox_denials = [] }) => sandbox_denials)),
      ]),
    ),
    ...section('Children', indented(childLines(run))),
    ...section('Working', indented(run.leases.map(leaseLine))),
    ...section(
      'Waiting',
      indented([
        ...run.waiting_on.map(({ message }) => message),
        ...run.approvals.flatMap(approvalSuggestions),
      ]),
    ),
    ...outcomeLines(run),
  ];
}

function leaseLine({ node, agent_id, principal, attempt, progress }: RunView['leases'][number]): Line {
  return `${node}: ${agent_id} (${principal}), attempt ${attempt}${progress ? `: ${progress}` : ''}`;
}
