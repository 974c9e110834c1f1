import type { Claim } from '@synod/contracts';

/** The highest total that was reported, and the highest whose report was acknowledged. */
export interface ToldSpend {
  sent: number;
  accepted: number;
}

export interface ToldLease {
  /** Names the lease. Its holder hands it in as the output, so a result shows whose it is. */
  receipt: string;
  run_id: string;
  /** The latest time before which the holder was sure to keep it. */
  safeUntilMs: number;
  completion?: 'accepted' | 'refused';
  tokens: ToldSpend;
}

/** What clients were told. */
export class Journal {
  readonly runIds: string[] = [];
  readonly leases: ToldLease[] = [];
  readonly approvals: { run_id: string; approval_id: string }[] = [];
  /** The tokens of tasks and sessions, by their agent and their id. */
  readonly jobTokens: Record<string, Record<string, ToldSpend>> = {};
  /** Each acknowledged change that is audited, by its operation and its target. */
  readonly changes: string[] = [];
  /** Errors that no fault excuses. */
  readonly surprises: string[] = [];

  spendOf(agent: string, jobId: string): ToldSpend {
    this.jobTokens[agent] ??= {};
    this.jobTokens[agent][jobId] ??= { sent: 0, accepted: 0 };
    return this.jobTokens[agent][jobId];
  }

  granted({ run_id, work_item_id, lease_expires_at }: Claim, agentId: string): ToldLease {
    const safeUntilMs = Date.parse(lease_expires_at);
    const lease = {
      receipt: receiptOf(work_item_id, agentId, safeUntilMs),
      run_id,
      safeUntilMs,
      tokens: { sent: 0, accepted: 0 },
    };
    this.leases.push(lease);
    return lease;
  }
}

export function receiptOf(workItemId: string, agentId: string, expiresAtMs: number): string {
  return `${workItemId}/${agentId}/${expiresAtMs}`;
}

/** Makes a call that reports a higher total. */
export async function spending<Answer>(
  told: ToldSpend,
  added: number,
  call: (tokens: number) => Promise<Answer>,
): Promise<Answer> {
  told.sent += added;
  const answer = await call(told.sent);
  told.accepted = told.sent;
  return answer;
}
