import type { EventView, RunEvent } from '@synod/contracts';
import { type Journal, receiptOf } from './journal.ts';
import type { Violation } from './rules.ts';

interface Facts {
  /** By receipt, each lease that was granted, and when it expired if it did. */
  leases: Map<string, { expiredAtMs?: number }>;
  /** The receipts that were stored as results. */
  results: Set<string>;
  approved: Set<string>;
  violations: Violation[];
}

/** Reads the runs' histories by themselves, and then against what clients were told. */
export function checkHistories(journal: Journal, histories: EventView[][]): Violation[] {
  const facts: Facts = { leases: new Map(), results: new Set(), approved: new Set(), violations: [] };
  for (const history of histories) read(history, facts);
  const { leases, results, approved, violations } = facts;

  for (const { receipt, safeUntilMs, completion } of journal.leases) {
    const stored = leases.get(receipt);
    if (!stored) violations.push({ rule: 'nothing lost', what: `The lease ${receipt} is in no history.` });
    if ((stored?.expiredAtMs ?? safeUntilMs) < safeUntilMs)
      violations.push({ rule: 'one lease', what: `${receipt} expired before the time its holder was told.` });
    if (completion === 'accepted' && !results.has(receipt))
      violations.push({ rule: 'nothing lost', what: `The accepted result of ${receipt} is not stored.` });
    if (completion === 'refused' && results.has(receipt))
      violations.push({ rule: 'one result', what: `The refused result of ${receipt} is stored.` });
  }
  for (const { approval_id } of journal.approvals) {
    if (!approved.has(approval_id))
      violations.push({ rule: 'nothing lost', what: `The decision on ${approval_id} is not stored.` });
  }
  return violations;
}

function read(history: EventView[], { leases, results, approved, violations }: Facts): void {
  const holders = new Map<string, string>();
  const completed = new Set<string>();
  for (const { type, data, at } of history) {
    const event = { ...data, type } as RunEvent;
    if (event.type === 'ApprovalDecided') approved.add(event.approval_id);
    if (!('attempt' in event && 'work_item_id' in event) || event.type === 'UsageReported') continue;

    const item = event.work_item_id;
    const holder = holders.get(item);
    holders.delete(item);
    if (event.type === 'LeaseGranted') {
      const receipt = receiptOf(item, event.agent.agent_id, event.expires_at_ms);
      if (holder) violations.push({ rule: 'one lease', what: `${receipt} was granted over ${holder}.` });
      holders.set(item, receipt);
      leases.set(receipt, {});
    } else if (event.type === 'LeaseExpired' && holder) {
      leases.set(holder, { expiredAtMs: Date.parse(at) });
    } else if (event.type === 'WorkItemCompleted') {
      const receipt = String(event.output.receipt);
      if (completed.has(item)) violations.push({ rule: 'one result', what: `${item} has a second result.` });
      if (receipt !== holder)
        violations.push({ rule: 'one lease', what: `${receipt} gave a result while not the holder.` });
      completed.add(item);
      results.add(receipt);
    }
  }
}
