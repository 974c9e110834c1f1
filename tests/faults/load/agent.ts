import {
  type Claim,
  type ClaimResult,
  claimWork,
  completeWork,
  failWork,
  heartbeatWork,
  isRefusal,
  type JsonObject,
  releaseWork,
} from '@synod/contracts';
import { isErased, pause } from '@synod/eventing';
import { PLAN } from '../trial/harnesses.ts';
import { type Journal, spending, type ToldLease } from '../trial/journal.ts';
import type { Client, Subject } from '../trial/subject.ts';

const LEASE_SEC = 2;
const LEASE_MS = LEASE_SEC * 1000;

/** An agent with every bad habit: it is slow, gives up, vanishes, and comes back after its lease has gone. */
export class Agent {
  private readonly request: { agent_id: string; lease_sec: number; wait_ms: number };

  constructor(
    private readonly subject: Subject,
    private readonly client: Client,
    private readonly journal: Journal,
    agent_id: string,
  ) {
    this.request = { agent_id, lease_sec: LEASE_SEC, wait_ms: 2000 };
  }

  /** Claims once, and works for as long as completions hand it more. */
  async turn(): Promise<void> {
    let answer: ClaimResult | undefined = await this.client.call(claimWork, this.request);
    while (answer?.claimed) {
      const claim = answer as Claim;
      answer = await this.workOn(claim, this.journal.granted(claim, this.request.agent_id)).catch((error) => {
        if (!isRefusal(error, 'lease.lost') && !isErased(error)) throw error;
        return undefined;
      });
    }
  }

  private async workOn({ lease_token, node }: Claim, told: ToldLease): Promise<ClaimResult | undefined> {
    const { clock, random } = this.subject;
    const habit = random.between(1, 100);
    if (habit <= 2) return undefined;
    if (habit <= 6) return void (await this.client.call(releaseWork, { lease_token }));
    if (habit <= 10)
      return void (await this.spend(told, (usage) =>
        this.client.call(failWork, { lease_token, error: 'No luck.', usage }),
      ));
    if (habit <= 15) await pause(clock, random.between(LEASE_MS, 3 * LEASE_MS));
    else if (habit <= 20) await this.beat(lease_token, told);
    else await pause(clock, random.between(0, 50));
    return this.complete(lease_token, told, node === 'plan' ? { flow_nodes: PLAN } : {});
  }

  private spend<Answer>(
    told: ToldLease,
    call: (usage: { tokens: number }) => Promise<Answer>,
  ): Promise<Answer> {
    return spending(told.tokens, this.subject.random.between(0, 100), (tokens) => call({ tokens }));
  }

  private async beat(lease_token: string, told: ToldLease): Promise<void> {
    const { clock, maxSkewMs } = this.subject;
    for (let beats = 0; beats < 8; beats++) {
      await pause(clock, LEASE_MS / 5);
      const { lease_expires_at } = await this.spend(told, (usage) =>
        this.client.call(heartbeatWork, { lease_token, usage }),
      );
      // A renewal that is late by any clock may lose the race with the expiry.
      if (clock.now() + maxSkewMs < told.safeUntilMs)
        told.safeUntilMs = Math.max(told.safeUntilMs, Date.parse(lease_expires_at));
    }
  }

  private async complete(
    lease_token: string,
    told: ToldLease,
    more: JsonObject,
  ): Promise<ClaimResult | undefined> {
    const { random } = this.subject;
    const output = { receipt: told.receipt, is_good: random.chance(0.5), ...more };
    const claim_next = random.chance(0.5) ? this.request : undefined;
    try {
      const { next } = await this.spend(told, (usage) =>
        this.client.call(completeWork, { lease_token, output, claim_next, usage }),
      );
      told.completion = 'accepted';
      return next;
    } catch (error) {
      if (isRefusal(error, 'lease.lost')) told.completion = 'refused';
      throw error;
    }
  }
}
