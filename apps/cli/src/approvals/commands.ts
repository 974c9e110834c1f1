import {
  type ApprovalRow,
  type ApprovalStatus,
  type ApprovalView,
  decideApproval,
  decideApprovals,
  getApproval,
  getRun,
  listApprovals,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { CommandError } from '../command-error.ts';
import { standingLine } from '../runs/view.ts';
import { counted, facts, section, status } from '../terminal/format.ts';
import { teamColumn, timeColumn } from '../terminal/table.ts';
import { indented, type Line, linesIn } from '../terminal/text.ts';
import { valueLines } from '../terminal/value.ts';

type Decision = 'approve' | 'reject';

interface DecisionOptions {
  option?: string;
  comment?: string;
  digest?: string;
}

export function list(
  context: Context,
  options: { status: ApprovalStatus | 'all'; run?: string; team?: string; limit: number },
): Promise<void> {
  const only = options.status === 'all' ? undefined : options.status;
  return printList<'approvals', ApprovalRow>(context, {
    field: 'approvals',
    limit: options.limit,
    page: (paging) =>
      context.call(listApprovals, { status: only, run_id: options.run, team: options.team, ...paging }),
    columns: [
      { heading: 'ID', cell: ({ approval_id }) => approval_id },
      { heading: 'STATUS', cell: (approval) => status(approval.status) },
      { heading: 'MESSAGE', cell: ({ message }) => message, isProse: true },
      timeColumn('ASKED', ({ requested_at }) => requested_at),
      teamColumn,
    ],
    whenEmpty: only === 'pending' ? 'Nothing waits for approval.' : 'No approvals were found.',
  });
}

export async function get(context: Context, id: string): Promise<void> {
  const approval = await context.call(getApproval, { approval_id: await approvalIdOf(context, id) });
  context.answer(approval, () => approvalLines(approval));
}

export function approve(context: Context, ids: string[], options: DecisionOptions): Promise<void> {
  return decide(context, ids, 'approve', options);
}

export function reject(context: Context, ids: string[], options: DecisionOptions): Promise<void> {
  return decide(context, ids, 'reject', options);
}

async function decide(
  context: Context,
  ids: string[],
  decision: Decision,
  options: DecisionOptions,
): Promise<void> {
  const [id = ''] = ids;
  if (ids.length > 1) return decideMany(context, ids, decision, options);
  const { option, comment, digest } = options;
  const approval_id = await approvalIdOf(context, id);
  const decided = await context.call(decideApproval, { approval_id, decision, option, comment, digest });
  const missing = decided.min_approvals - decided.decisions.length;
  context.answer(decided, () => [
    decided.status === 'pending'
      ? `${approval_id} needs ${counted(missing, 'more approval')}.`
      : [`${approval_id} is `, status(decided.status), '.'],
    standingLine({ run_id: decided.run_id, status: decided.run_status }),
  ]);
}

/** Every id is looked up before any is decided, so that a mistyped one changes nothing. */
async function decideMany(
  context: Context,
  ids: string[],
  decision: Decision,
  { option, comment, digest }: DecisionOptions,
): Promise<void> {
  const approvals = [];
  for (const id of ids) {
    const found = await context.call(getApproval, { approval_id: await approvalIdOf(context, id) });
    approvals.push({ approval_id: found.approval_id, digest: digest ?? found.digest });
  }
  const decided = await context.call(decideApprovals, { approvals, decision, option, comment });
  context.answer(decided, () =>
    decided.results.map(
      ({ approval_id, status: now, error }): Line =>
        error
          ? `${approval_id} was not decided. ${error.message} ${error.hint}`
          : [`${approval_id} is `, status(now ?? ''), '.'],
    ),
  );
  const refused = decided.results.filter(({ ok }) => !ok).length;
  if (refused > 0)
    throw new CommandError(`${refused} of ${counted(ids.length, 'approval')} could not be decided.`);
}

async function approvalIdOf(context: Context, id: string): Promise<string> {
  if (!id.startsWith('run_')) return id;
  const run = await context.call(getRun, { run_id: id });
  const ids = run.approvals.map(({ approval_id }) => approval_id);
  const [only] = ids;
  if (!only) throw new CommandError(`${id} has no pending approval. It is ${run.status}.`);
  if (ids.length > 1)
    throw new CommandError(`${id} has several pending approvals. Name one of ${ids.join(', ')}.`);
  return only;
}

function approvalLines(approval: ApprovalView): Line[] {
  const { approvers, min_approvals, escalation } = approval;
  return [
    ...facts({
      Approval: approval.approval_id,
      Status: status(approval.status),
      Run: `${approval.run_id}, at ${approval.node}`,
      Needs: `${counted(min_approvals, 'approval')} from ${approvers.join(', ') || 'any approver'}`,
      Options: approval.options?.join(', '),
      Escalates: escalation && `to ${escalation.add.join(', ')}, at ${escalation.at}`,
      Asked: approval.requested_at,
      Expires: approval.expires_at,
      Digest: approval.digest,
    }),
    ...section('Message', indented(linesIn(approval.message))),
    ...section('Subject', indented(valueLines(approval.subject))),
    ...section('Earlier decisions', indented(approval.earlier_decisions.flatMap(decisionLines))),
    ...section('Decisions', indented(approval.decisions.flatMap(decisionLines))),
  ];
}

function decisionLines({
  decision,
  option,
  decided_by,
  at,
  comment,
}: ApprovalView['decisions'][number]): Line[] {
  return [
    `${decided_by}: ${decision}${option ? ` with ${option}` : ''}, at ${at}`,
    ...indented(linesIn(comment ?? '')),
  ];
}
