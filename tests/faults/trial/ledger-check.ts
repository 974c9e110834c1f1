import { isDeepStrictEqual } from 'node:util';
import {
  type AuditEntry,
  advanceRun,
  cancelSubagentRun,
  type EventView,
  findOperation,
  fireTrigger,
  idAmong,
  isAudited,
  listAudit,
  openSession,
  putConnection,
  putSubscription,
  putTrigger,
  type RunEventOf,
  reportUsage,
} from '@synod/contracts';
import { type Journal, receiptOf, type ToldSpend } from './journal.ts';
import { breaking, type Violation } from './rules.ts';
import type { Client, Reach, Subject } from './subject.ts';

/** One call of these may change nothing, and another the same thing again. Any other change happens once to its thing. */
const REPEATABLE = [
  advanceRun,
  openSession,
  cancelSubagentRun,
  putTrigger,
  fireTrigger,
  putConnection,
  putSubscription,
].map(({ name }) => name);
const nameOf = (action: string, target: string | null | undefined): string => `${action} of ${target}`;

/** Notes each acknowledged change in the journal. */
export function notingChanges(subject: Subject, journal: Journal): Reach {
  const { clock, random, adminToken } = subject;
  /** The arguments of calls, which stay the same object through a call's tries. */
  const unaudited = new WeakSet<object>();
  return {
    ...{ clock, random, adminToken },
    async call(token, operation, args) {
      if (subject.mayNotAudit?.()) unaudited.add(args);
      const answer = await subject.call(token, operation, args);
      const op = findOperation(operation);
      if (op && isAudited(op, args) && !REPEATABLE.includes(operation) && !unaudited.has(args))
        journal.changes.push(nameOf(operation, idAmong(answer)));
      return answer;
    },
  };
}

/** Follows the audit log by its cursor, as an exporter does. */
export class Follower {
  readonly entries: AuditEntry[] = [];
  private cursor?: string;

  async turn(client: Client, wait_ms = 0): Promise<void> {
    for (let more = true; more; ) {
      const page = await client.call(listAudit, { cursor: this.cursor, limit: 20, wait_ms });
      this.entries.push(...page.entries);
      this.cursor = page.next_cursor ?? undefined;
      ({ more } = page);
    }
  }
}

/** All that the ledger says. Whoever followed it through the faults must have seen the same. */
export async function readLedger(client: Client): Promise<{ entries: AuditEntry[]; spend: Spend }> {
  const reader = new Follower();
  await reader.turn(client);
  const { rows } = await client.call(reportUsage, { group_by: ['harness', 'agent'] });
  const spend: Spend = {};
  for (const { harness, agent, tokens } of rows) {
    const spender = harness === null ? String(agent) : RUNS;
    spend[spender] = (spend[spender] ?? 0) + tokens;
  }
  return { entries: reader.entries, spend };
}

/** In tokens: of all runs, and of the tasks or sessions of each agent. */
type Spend = Record<string, number>;
const RUNS = 'runs';

/** `followed` was read last, so it may go further. */
export function checkEntries(journal: Journal, entries: AuditEntry[], followed: AuditEntry[]): Violation[] {
  const counts = new Map(journal.changes.map((change) => [change, 0]));
  for (const { action, target } of entries) {
    const change = nameOf(action, target);
    if (!REPEATABLE.includes(action)) counts.set(change, (counts.get(change) ?? 0) + 1);
  }
  const faults = [...counts].flatMap(([change, count]) =>
    count === 1 ? [] : `${change} has ${count} entries.`,
  );
  if (!isDeepStrictEqual(followed.slice(0, entries.length), entries))
    faults.push(`A follower saw ${followed.length} entries, which are not the ${entries.length} listed.`);
  return breaking('audit', faults);
}

/** Only where an answer was lost does an agent not know whether its last report counts. There, the history says. */
export function checkSpend(journal: Journal, histories: EventView[][], spend: Spend): Violation[] {
  const stored = storedTokens(histories);
  const faults = journal.leases.flatMap(({ receipt, tokens }) => {
    const counted = stored.get(receipt) ?? 0;
    return counted >= tokens.accepted && counted <= tokens.sent
      ? []
      : `${receipt} has ${counted} tokens stored.`;
  });
  const reported = [...stored.values()].reduce((sum, tokens) => sum + tokens, 0);
  if ((spend[RUNS] ?? 0) !== reported)
    faults.push(`Agents reported ${reported} tokens, and the report has ${spend[RUNS]}.`);

  for (const [agent, jobs] of Object.entries(journal.jobTokens)) {
    const sum = (which: keyof ToldSpend): number =>
      Object.values(jobs).reduce((all, told) => all + told[which], 0);
    const counted = spend[agent] ?? 0;
    if (counted < sum('accepted') || counted > sum('sent'))
      faults.push(
        `The ${agent} reported ${sum('accepted')} to ${sum('sent')} tokens, and the report has ${counted}.`,
      );
  }
  return breaking('spend', faults);
}

/** Each lease's last total, by its receipt. */
function storedTokens(histories: EventView[][]): Map<string, number> {
  const receipts = new Map<string, string>();
  const tokens = new Map<string, number>();
  for (const { type, data } of histories.flat()) {
    const attempt = `${data.work_item_id}/${data.attempt}`;
    if (type === 'LeaseGranted') {
      const { work_item_id, agent, expires_at_ms } = data as RunEventOf<'LeaseGranted'>;
      receipts.set(attempt, receiptOf(work_item_id, agent.agent_id, expires_at_ms));
    }
    if (type === 'UsageReported')
      tokens.set(receipts.get(attempt) ?? attempt, (data as RunEventOf<'UsageReported'>).usage.tokens);
  }
  return tokens;
}
