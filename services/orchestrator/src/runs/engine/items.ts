import { isUnreported, jsonBytes, MOST_DENIALS, numberOf, type RunEventOf } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import { takeCode } from '../code/hand-in.ts';
import { itemOf, leaseOf, stepOf, workOf } from '../lookup.ts';
import { joinWorkOf } from '../nodes/join.ts';
import type { LeaseEnd, Run, WorkItem } from '../state.ts';
import { expiryMessages } from '../work/attempts.ts';

type WorkEvent = RunEventOf<
  | 'WorkItemOpened'
  | 'LeaseGranted'
  | 'LeaseReissued'
  | 'UsageReported'
  | 'LeaseExpired'
  | 'LeaseReleased'
  | 'AttemptFailed'
  | 'WorkItemRequeued'
  | 'WorkItemHeld'
  | 'WorkItemCompleted'
  | 'WorkItemFailed'
  | 'WorkItemWithdrawn'
>;

export function evolveWork(run: Run, event: WorkEvent, origin: EventOrigin): void {
  const item =
    event.type === 'WorkItemOpened' ? add(run, event, origin.at_ms) : itemOf(run, event.work_item_id);
  switch (event.type) {
    case 'WorkItemOpened':
      move(run, item, 'open');
      break;
    case 'LeaseGranted':
      grant(item, event);
      run.data_bytes += bytesOf(event.agent.agent_id, event.model);
      move(run, item, 'leased');
      break;
    case 'LeaseReissued':
      leaseOf(item).token_hash = event.token_hash;
      leaseOf(item).expires_at_ms = event.expires_at_ms;
      break;
    case 'UsageReported':
      report(run, item, event);
      break;
    case 'LeaseExpired':
      useAttempt(run, item, event.reason, expiryMessages[event.reason]);
      break;
    case 'AttemptFailed':
      useAttempt(run, item, 'failed', event.error);
      run.data_bytes += bytesOf(event.error);
      noteDenials(run, item, event.sandbox_denials);
      break;
    case 'LeaseReleased':
      endLease(run, item, 'released');
      leaseOf(item).release_reason = event.reason;
      run.data_bytes += bytesOf(event.reason);
      break;
    case 'WorkItemRequeued':
      item.available_at_ms = event.available_at_ms;
      item.offered_at_ms = event.available_at_ms ?? origin.at_ms;
      move(run, item, 'open');
      break;
    case 'WorkItemHeld':
      item.step.held.add(item);
      break;
    case 'WorkItemCompleted':
      complete(run, item, event, origin.version);
      break;
    case 'WorkItemFailed':
      item.error = event.error;
      run.data_bytes += jsonBytes(event.error);
      move(run, item, 'failed');
      break;
    case 'WorkItemWithdrawn':
      if (item.status === 'leased') endLease(run, item, 'withdrawn');
      if (event.unclaimed) discount(run, item);
      move(run, item, 'withdrawn');
      break;
    default:
      event satisfies never;
  }
  const { step } = item;
  if (item !== step.join) step.behaviour.evolve?.(run, step, event, origin);
}

function add(run: Run, event: RunEventOf<'WorkItemOpened'>, atMs: number): WorkItem {
  const step = stepOf(run, event.step_id);
  const joinWork = joinWorkOf(event);
  const item: WorkItem = {
    id: event.work_item_id,
    step,
    kind: event.kind,
    work: joinWork ?? workOf(step),
    command: event.command,
    requirements: event.requirements,
    prompt: event.prompt,
    index: event.index,
    status: 'open',
    attempt: 1,
    opened_at_ms: atMs,
    available_at_ms: null,
    offered_at_ms: atMs,
    leases: [],
    approvals: [],
  };
  run.items.push(item);
  if (joinWork) {
    step.join = item;
    run.joins += 1;
    if (run.code && event.carry_to !== undefined) run.code.carry_to = event.carry_to;
  } else step.items.push(item);
  run.data_bytes += bytesOf(event.prompt, ...(event.command ?? []));
  return item;
}

function discount(run: Run, item: WorkItem): void {
  run.unclaimed += 1;
  if (item === item.step.join) run.joins -= 1;
  run.data_bytes -= bytesOf(item.prompt, ...(item.command ?? []));
  item.prompt = undefined;
  item.command = undefined;
}

/** The one place that keeps the sets of open, leased and live items in step with their statuses. */
function move(run: Run, item: WorkItem, status: WorkItem['status']): void {
  item.status = status;
  item.step.held.delete(item);
  if (status === 'open') run.open.set(numberOf(item.id), item);
  else run.open.delete(numberOf(item.id));
  setMembership(run.leased, item, status === 'leased');
  setMembership(item.step.live, item, status === 'open' || status === 'leased');
}

function setMembership(set: Set<WorkItem>, item: WorkItem, isMember: boolean): void {
  if (isMember) set.add(item);
  else set.delete(item);
}

function grant(item: WorkItem, event: RunEventOf<'LeaseGranted'>): void {
  const { agent, attempt, runner, model, token_hash, lease_sec, expires_at_ms, timeout_at_ms } = event;
  item.leases.push({
    id: `${item.id}_${item.leases.length + 1}`,
    item,
    agent,
    attempt,
    runner,
    model,
    token_hash,
    lease_sec,
    expires_at_ms,
    timeout_at_ms,
    usage: { tokens: 0, cost_micro_usd: 0, model_calls: 0 },
  });
}

function report(run: Run, item: WorkItem, { usage, priced }: RunEventOf<'UsageReported'>): void {
  const lease = leaseOf(item);
  run.usage.tokens += usage.tokens - lease.usage.tokens;
  run.usage.cost_micro_usd += usage.cost_micro_usd - lease.usage.cost_micro_usd;
  run.usage.model_calls += usage.model_calls - lease.usage.model_calls;
  lease.usage = usage;
  lease.priced = priced;
}

function endLease(run: Run, item: WorkItem, ended: LeaseEnd): void {
  const lease = leaseOf(item);
  lease.ended = ended;
  if (run.created.counts_unreported && isUnreported({ ...lease, kind: item.kind, ended }))
    run.usage.unreported += 1;
}

function useAttempt(
  run: Run,
  item: WorkItem,
  reason: 'expired' | 'timed_out' | 'failed',
  error: string,
): void {
  endLease(run, item, reason);
  const told = item.work.hidesErrors && reason === 'failed' ? 'The attempt was reported as failed.' : error;
  item.previous_attempt = { attempt: item.attempt, reason, error: told };
  item.attempt += 1;
}

function complete(run: Run, item: WorkItem, event: RunEventOf<'WorkItemCompleted'>, version: number): void {
  const { output, artifact_ids = [], change_set, diff } = event;
  takeCode(run, item, event);
  noteDenials(run, item, event.sandbox_denials);
  endLease(run, item, 'completed');
  const output_bytes = jsonBytes(output);
  item.completion = {
    agent: leaseOf(item).agent,
    output,
    output_bytes,
    change_set,
    version,
    run_status: run.status,
  };
  item.step.artifact_ids.push(...artifact_ids);
  run.lastCompletion = item.completion;
  run.data_bytes +=
    output_bytes + jsonBytes(diff) + jsonBytes(event.discarded_files) + bytesOf(...artifact_ids);
  move(run, item, 'completed');
}

function noteDenials(run: Run, { step }: WorkItem, denials: string[] | undefined): void {
  if (!denials?.length) return;
  step.sandbox_denials = [...new Set([...(step.sandbox_denials ?? []), ...denials])].slice(0, MOST_DENIALS);
  run.data_bytes += bytesOf(...denials);
}

function bytesOf(...texts: (string | undefined)[]): number {
  return texts.reduce((bytes, text) => bytes + Buffer.byteLength(text ?? ''), 0);
}
