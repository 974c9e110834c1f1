import {
  type Agent,
  belongingOf,
  type Claim,
  type Claimer,
  covers,
  hasEnded,
  isOfHarness,
  isoTime,
  isSameAgent,
  type LeaseAnswer,
  type LeaseProposal,
  mayClaim,
  type Remit,
  type RunEvent,
  wantsRole,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { leaseEndOf } from '../../liveness/heartbeats.ts';
import { blockingLimit, holdItems } from '../budget/reserves.ts';
import { itemOf, leaseOf } from '../lookup.ts';
import type { Run, WorkItem } from '../state.ts';
import { traceparentOf } from '../trace.ts';
import { contextOf } from './context.ts';
import { leaseTokenOf } from './lease-token.ts';
import { actingAs } from './runner-agent.ts';

export type Proposal = Omit<LeaseProposal, 'call' | 'run_id'>;
type Decline = Extract<LeaseAnswer, { claimed: false }>['reason'];

/** Open, and neither backing off nor held for the budget. */
export function isOffered(item: WorkItem, nowMs: number): boolean {
  const isBackingOff = item.available_at_ms !== null && nowMs < item.available_at_ms;
  return item.status === 'open' && !isBackingOff && !item.step.held.has(item);
}

export function isInRemit(remit: Remit | undefined, run: Run, { requirements: { role } }: WorkItem): boolean {
  return covers(remit, { ...belongingOf(run.created), role });
}

function objectionTo(asking: Claimer, run: Run, item: WorkItem): Decline | undefined {
  if (!isInRemit(asking.remit, run, item)) return 'not_eligible';
  const claimer = actingAs(asking, item);
  if (!mayClaim(claimer, item.requirements)) return 'not_eligible';
  const isClaimer = (agent: Agent): boolean => isSameAgent(agent, claimer, item.requirements.distinct_by);
  return item.work.seatedWith?.(item).some(isClaimer) ? 'already_seated' : undefined;
}

/** The item that a proposal would get, or why it gets none. It prefers one whose reserve fits. */
export function chooseItem(
  run: Run,
  { claimer, work_item_id, or_next, is_held }: Proposal,
  nowMs: number,
): WorkItem | Decline {
  const named = work_item_id === undefined ? undefined : itemOf(run, work_item_id);
  if (hasEnded(run.status)) return 'run_ended';
  if (is_held || !isOfHarness(claimer.harness, run.created)) return 'no_work';
  if (named?.status === 'open')
    return objectionTo(claimer, run, named) ?? (isOffered(named, nowMs) ? named : 'too_early');
  if (named && !or_next) return 'taken';

  let reason: Decline = run.status === 'waiting_for_user' ? 'waiting_for_user' : 'no_work';
  let unaffordable: WorkItem | undefined;
  for (const item of run.open.values()) {
    if (!isOffered(item, nowMs) || !wantsRole(claimer, item.requirements)) continue;
    if (item.step === unaffordable?.step) continue;
    const objection = objectionTo(claimer, run, item);
    if (!objection && !blockingLimit(run, item.step)) return item;
    if (!objection) unaffordable ??= item;
    else if (reason !== 'already_seated') reason = objection;
  }
  return named ? 'taken' : (unaffordable ?? reason);
}

/** Grants the item, or holds its step back if the budget has no room for its reserve. */
export function takeItem(
  run: Run,
  item: WorkItem,
  proposal: Proposal,
  secret: string,
  nowMs: number,
): RunEvent[] {
  if (blockingLimit(run, item.step)) return holdItems(item.step, (other) => isOffered(other, nowMs));
  return grantLease(item, proposal, secret, nowMs);
}

export function answerOf(run: Run, choice: WorkItem | Decline, secret: string): LeaseAnswer {
  if (typeof choice === 'string') return { claimed: false, reason: choice };
  if (choice.status === 'leased') return claimOf(run, choice, secret);
  return { claimed: false, reason: hasEnded(run.status) ? 'run_ended' : 'too_early' };
}

function grantLease(
  item: WorkItem,
  { claimer, lease_sec }: Proposal,
  secret: string,
  nowMs: number,
): RunEvent[] {
  const { timeout_sec, grace_ms = 0 } = item.work;
  const { principal, agent_id, runner } = actingAs(claimer, item);
  return [
    {
      type: 'LeaseGranted',
      work_item_id: item.id,
      attempt: item.attempt,
      agent: { principal, agent_id },
      model: runner ? item.requirements.runner?.model : claimer.model,
      runner: runner?.name,
      token_hash: sha256(leaseTokenOf(item, secret)),
      lease_sec,
      expires_at_ms: nowMs + lease_sec * 1000,
      timeout_at_ms: timeout_sec === undefined ? undefined : nowMs + Math.ceil(timeout_sec * 1000) + grace_ms,
    },
  ];
}

export function claimOf(run: Run, item: WorkItem, secret: string): Claim {
  const lease = leaseOf(item);
  return {
    claimed: true,
    work_item_id: item.id,
    lease_token: leaseTokenOf(item, secret),
    lease_expires_at: isoTime(leaseEndOf(lease, lease.expires_at_ms)),
    attempt: lease.attempt,
    run_id: run.id,
    harness_key: run.created.harness_key,
    node: item.step.node.key,
    role: item.requirements.role,
    kind: item.kind,
    ...item.work.claimed?.(item),
    context: contextOf(run, lease),
    traceparent: traceparentOf(run, lease.id),
  };
}
