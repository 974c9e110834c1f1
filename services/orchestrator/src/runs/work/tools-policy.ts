import {
  canonicalJson,
  type JsonObject,
  limitExceeded,
  limits,
  Refusal,
  type RunEvent,
  seatArguments,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { toolRule } from '@synod/harness';
import { requestApproval } from '../approvals/approvals.ts';
import type { Approval, Lease, Run } from '../state.ts';

/** Without these a holder could neither keep its item nor give it back, nor read all that its claim told it. */
const ALWAYS_ALLOWED = ['work.read_context', 'work.heartbeat', 'work.release', 'work.fail'];
/** They say who calls and what it has spent, not what is done, and one of them is a secret. */
const INCIDENTAL_ARGUMENTS = [...seatArguments, 'idempotency_key', 'usage', 'claim_next'];

export interface ToolCall {
  operation: string;
  input: object;
}

function subjectOf({ operation, input }: ToolCall): JsonObject {
  const entries = Object.entries(input).filter(
    ([name, value]) => value !== undefined && !INCIDENTAL_ARGUMENTS.includes(name),
  );
  return { operation, arguments: Object.fromEntries(entries) };
}

/** The item's approval for exactly this call, unless a call has used it up, or a rejection that a retry left standing. */
export function approvalFor(run: Run, { item }: Lease, call: ToolCall): Approval | undefined {
  const digest = sha256(canonicalJson(subjectOf(call)));
  const standing = run.standing_rejections?.filter(({ view }) => view.node === item.step.node.key) ?? [];
  return [...item.approvals, ...standing].find(({ view, used }) => view.digest === digest && !used);
}

export function approvalRequired(approval?: Approval): Refusal {
  return new Refusal(
    'approval.required',
    'A person must approve this call first.',
    'Keep your lease with work.heartbeat, and repeat the call with the same arguments until it passes.',
    approval && { approval_id: approval.view.approval_id },
  );
}

/** A runner moves code with these whatever its agent does, and a command or a join has no agent at all. */
function isRunnersOwn({ runner, item }: Lease, operation: string): boolean {
  return (
    runner !== undefined &&
    (item.requirements.runner?.only === true || /^(artifact|runner)\./.test(operation))
  );
}

/** Refuses a call that the policies do not let pass now. The stricter of the run's and the role's holds. */
export function passPolicy(run: Run, lease: Lease, call: ToolCall): RunEvent[] {
  const { operation } = call;
  if (ALWAYS_ALLOWED.includes(operation) || isRunnersOwn(lease, operation)) return [];
  const policies = [run.harness.policies.tools, lease.item.work.role.tools];
  const rules = policies.map((policy) => toolRule(policy, operation));
  if (rules.includes('deny')) throw denied(`The tools policy does not allow ${operation}.`, { operation });
  if (!rules.includes('ask')) return [];

  const approval = approvalFor(run, lease, call);
  if (!approval || approval.view.status === 'pending') throw approvalRequired(approval);
  const { approval_id, status } = approval.view;
  if (status !== 'approved')
    throw denied(`A person has rejected this call of ${operation}.`, { operation, approval_id });
  return [{ type: 'ApprovalUsed', approval_id }];
}

function denied(message: string, details: JsonObject): Refusal {
  const hint = 'You still hold the lease. Do the work without it, or call work.fail and say why.';
  return new Refusal('policy.denied', message, hint, details);
}

export function askForApproval(run: Run, lease: Lease, call: ToolCall): RunEvent[] {
  const { item } = lease;
  if (approvalFor(run, lease, call)) return [];
  if (item.approvals.length >= limits.item_approvals.max)
    throw limitExceeded('item_approvals', 'This work item');
  return requestApproval(run, item.step, {
    work_item_id: item.id,
    message: `May the agent that works on "${item.step.node.key}" call ${call.operation}?`,
    subject: subjectOf(call),
  });
}
