import { createHash } from 'node:crypto';
import {
  type Arguments,
  type Claim,
  completeWork,
  hasEnded,
  heartbeatWork,
  isRefusal,
  type Operation,
  type Output,
} from '@synod/contracts';
import { insist, rest } from '../connection/connection.ts';
import { Lease, type LeaseEnd } from '../connection/lease.ts';
import type { Runner } from '../runner.ts';
import { type Cell, Denials, type Place } from '../sandbox/index.ts';
import type { Slot } from '../slots.ts';
import { AttemptFailure, Postponement, type Setback } from './setbacks.ts';
import { Spending, type Spent } from './spending.ts';

/** Also how soon an agent is stopped once its run has been cancelled, and how soon an approval is noticed. */
const HEARTBEAT_MS = 1000;

const endMessages: Record<LeaseEnd, string> = {
  lost: 'The lease is over.',
  unrenewed: 'The runner lost touch with Synod, so it stopped the work.',
};

export type LeaseArguments<Op extends Operation> = Omit<Arguments<Op>, 'lease_token'>;

/** A work item's lease. It renews itself until it is closed, and every call about the item goes through it. */
export class WorkLease extends Lease {
  /** Its holder may go on with nothing, and has nothing to report. */
  isLost = false;
  /** A line for people who watch the run. */
  progress: string | undefined;
  readonly spending = new Spending();
  private readonly denials = new Denials();

  constructor(
    readonly runner: Runner,
    readonly claim: Claim,
    private readonly slot: Slot,
  ) {
    super(runner.profile.lease_sec, runner.log, (end) => {
      this.isLost ||= end === 'lost';
      this.halt(new Postponement(endMessages[end]), true);
    });
    this.keepRenewing({
      gapMs: HEARTBEAT_MS,
      send: (_, signal) => this.heartbeat(this.spending.takeDue(performance.now()), signal),
      hear: () => true,
    });
  }

  get usage(): Spent {
    return this.spending.total;
  }

  /** What the sandbox has refused in this attempt, if anything. What a seat does is sealed until its round closes. */
  get sandboxDenials(): string[] | undefined {
    const { list } = this.denials;
    return list.length > 0 && !this.claim.context.deliberation ? list : undefined;
  }

  cellAt(place: Place): Cell {
    return this.runner.sandbox.cell(
      { ...place, project: this.claim.context.workspace?.project },
      this.denials,
    );
  }

  /** `stop` then has the setback to report as its reason. */
  override halt(setback: Setback, atOnce = false): void {
    super.halt(setback, atOnce);
  }

  /** Runs an agent, a program or a fetch, in a slot and for no longer than the runner allows. */
  async limited<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.slot.take(this.stop);
    const { task_timeout_sec } = this.runner.config.settings;
    const message = `The work was stopped after ${task_timeout_sec} seconds, the task_timeout_sec of the runner ${this.runner.profile.name}.`;
    const timer = setTimeout(() => this.halt(new AttemptFailure(message)), task_timeout_sec * 1000);
    return work().finally(() => clearTimeout(timer));
  }

  /** A call is reported beforehand, so that one past the budget never starts, and one that outlives its lease counts. */
  announceCall(): Promise<void> {
    this.spending.agentStarts();
    return this.reportUsage();
  }

  reportUsage(): Promise<void> {
    return this.insist(() => this.renew((_, signal) => this.heartbeat(this.usage, signal)));
  }

  /** For a call that is safe to repeat. It outlasts an outage, and waits for an approval that a policy asks for. */
  async call<Op extends Operation>(op: Op, args: LeaseArguments<Op>): Promise<Output<Op>> {
    const { lease_token, traceparent } = this.claim;
    const all = { ...args, lease_token } as Arguments<Op>;
    for (;;) {
      try {
        return await this.insist(() => this.runner.connection.call(op, all, { traceparent }));
      } catch (error) {
        if (!isRefusal(error, 'approval.required')) throw error;
        this.progress = `It waits for a person to approve ${op.name}.`;
        this.slot.release();
        await this.reportUsage();
        await rest(HEARTBEAT_MS, this.stop);
        this.stop.throwIfAborted();
      }
    }
  }

  async complete(result: LeaseArguments<typeof completeWork>): Promise<void> {
    await this.call(completeWork, { ...result, usage: this.usage, sandbox_denials: this.sandboxDenials });
  }

  /** Resolves to the artifact's id. The same bytes are stored once for a lease. */
  async upload(name: string, media_type: string, content: Uint8Array): Promise<string> {
    const { lease_token } = this.claim;
    const artifact = { name, media_type, lease_token, idempotency_key: this.keyFor(name, content) };
    return (await this.insist(() => this.runner.connection.upload(artifact, content))).artifact_id;
  }

  download(artifactId: string): Promise<Uint8Array> {
    return this.insist(() => this.runner.connection.download(artifactId, this.claim.lease_token));
  }

  /** An idempotency key that is the same whenever this lease says the same thing. */
  keyFor(subject: string, content: string | Uint8Array): string {
    return createHash('sha256')
      .update(`${this.claim.lease_token}\0${subject}\0`)
      .update(content)
      .digest('hex');
  }

  private async insist<Result>(call: () => Promise<Result>): Promise<Result> {
    try {
      return await insist(call, this.runner.stopping.closed);
    } catch (error) {
      if (isRefusal(error, 'lease.lost')) this.lose();
      throw error;
    }
  }

  private async heartbeat(usage: Spent | undefined, signal: AbortSignal): Promise<void> {
    const beat = { lease_token: this.claim.lease_token, usage, progress: this.progress };
    const { run_status, budget_left } = await this.runner.connection.call(heartbeatWork, beat, { signal });
    this.spending.heartbeatAnswered(usage, budget_left);
    if (hasEnded(run_status)) this.lose();
  }
}
