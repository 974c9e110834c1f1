import { type ApprovalView, type Caller, checkPayload, DEFAULT_ORG, type RunEventOf } from '@synod/contracts';
import { isOverdue } from '../runs/approvals/approvals.ts';
import { decide } from '../runs/approvals/decide.ts';
import { stepOf } from '../runs/lookup.ts';
import { sendSignal } from '../runs/nodes/wait.ts';
import type { Approval } from '../runs/state.ts';
import { asStubbed, type PlayedRun } from './stage.ts';

const GROUP = 'group:';

/** Somebody who may decide and has not yet: `wanted` for the decision that closes it, a listed person, or anybody. */
function nextApprover(view: ApprovalView, wanted: string | undefined, closes: boolean): Caller | undefined {
  const { approvers, decisions } = view;
  const groups = approvers.filter((name) => name.startsWith(GROUP)).map((name) => name.slice(GROUP.length));
  const isOpenToAll = approvers.length === 0 || groups.length > 0;
  const anybody = isOpenToAll ? [`approver-${decisions.length + 1}`] : [];
  const taken = new Set([wanted, ...decisions.map(({ decided_by }) => decided_by)]);
  const free = [...approvers, ...anybody].find((name) => !name.startsWith(GROUP) && !taken.has(name));
  const principal = closes ? (wanted ?? free) : free;
  return principal === undefined ? undefined : { org: DEFAULT_ORG, principal, groups, roles: ['approver'] };
}

/** As many people decide as the gate needs. If too few may, the rest do once it has escalated. */
export function decideOn(played: PlayedRun, approval: Approval): void {
  const { run, stage } = played;
  if (approval.view.status !== 'pending') return;
  const step = stepOf(run, approval.view.step_id);
  const {
    decision = 'approve',
    option,
    comment,
    decided_by,
    after_sec,
    expire,
    path,
  } = played.stubFor<'human_gate'>(step);
  if (expire) return;
  const decideAll = (): void => {
    while (approval.view.status === 'pending' && !isOverdue(approval, stage.nowMs)) {
      const { approval_id, decisions, min_approvals } = approval.view;
      const closes = decision === 'reject' || decisions.length + 1 >= min_approvals;
      const caller = nextApprover(approval.view, decided_by, closes);
      if (!caller) return;
      const input = { approval_id, decision, option, comment };
      const decided = asStubbed(step, path, () => decide(run, input, caller, stage.nowMs));
      played.commit(decided, caller);
    }
  };
  stage.after(after_sec, decideAll, Date.parse(approval.view.requested_at));
}

export function signal(
  played: PlayedRun,
  { step_id, signal: name, until_ms }: RunEventOf<'WaitStarted'>,
): void {
  const { run, stage } = played;
  const step = stepOf(run, step_id);
  if (name === undefined || step.status !== 'running') return;
  const {
    output: { payload = {}, sent_by = 'sender' } = {},
    after_sec,
    expire,
    path,
  } = played.stubFor<'wait'>(step);
  if (expire) return;
  stage.after(after_sec, () => {
    // An earlier step that waits for the same name takes the first signal.
    while (step.status === 'running' && (until_ms === null || stage.nowMs < until_ms)) {
      const sent = asStubbed(step, [...path, 'output', 'payload'], () => {
        checkPayload(payload, 'The payload');
        return sendSignal(run, name, payload);
      });
      played.commit(sent, { principal: sent_by });
      if (run.signals.length > 0) return;
    }
  });
}
