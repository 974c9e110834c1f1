import { type LeaseAnswer, type NoClaimReason, Refusal, reaches } from '@synod/contracts';
import { countdown, type Environment, isOutage, type Signals } from '@synod/eventing';
import type { Offer } from './agenda.ts';
import type { Matcher, OpenClaim } from './matcher.ts';
import type { Schedule } from './schedule.ts';

/** How long an offer stays out of the queue after the orchestrator could not decide on it. */
const AFTER_OUTAGE_MS = 250;
const AFTER_FAULT_MS = 30_000;
/** The orchestrator's clock lags ours. */
const TOO_EARLY_MS = 100;

export interface Leases {
  env: Environment;
  matcher: Matcher;
  schedule: Schedule;
  /** Resolves once every commit that this replica has heard of is in the matcher. */
  settled(): Promise<void>;
}

type Declined = Extract<LeaseAnswer, { claimed: false }>;

/** How one sort of claim is put before the orchestrator. */
export interface Proposer<Grant> {
  propose(streamId: string, id: string | undefined, isHeld: boolean): Promise<Grant | Declined>;
  /** Gives back what was granted to a claimer that has gone. */
  release(grant: Grant): Promise<unknown>;
}

/** One claim: it proposes matches until one is granted or its time is over. */
export class Claiming<Grant extends { claimed: true }> {
  /** Another call with this claim's idempotency key has been granted a lease. */
  private isRepeat = false;

  constructor(
    private readonly leases: Leases,
    private readonly claim: OpenClaim,
    private readonly proposer: Proposer<Grant>,
    private readonly signals: Signals,
  ) {}

  async run(waitMs: number): Promise<Grant | NoClaimReason> {
    const { env, matcher } = this.leases;
    const timeLeft = countdown(env.clock, waitMs);
    matcher.enter(this.claim);
    try {
      for (;;) {
        this.claim.missed = false;
        const found = await (this.claim.run_id === undefined
          ? this.fromQueue()
          : this.fromRun(this.claim.run_id));
        if (typeof found !== 'string') return found;
        const leftMs = timeLeft();
        if (found === 'run_ended' || this.isRepeat || leftMs <= 0 || this.signals.interrupted().aborted)
          return found;
        const offer = await this.wait(leftMs);
        const answer = offer && (await this.proposeOffer(offer));
        if (answer?.claimed) return answer;
      }
    } finally {
      matcher.leave(this.claim);
    }
  }

  private async fromQueue(): Promise<Grant | NoClaimReason> {
    const { matcher, settled } = this.leases;
    let reason: NoClaimReason | undefined;
    while (!this.signals.gone.aborted && !this.isRepeat) {
      const offer = matcher.reserve(this.claim) ?? (await settled().then(() => matcher.reserve(this.claim)));
      if (!offer) break;
      const answer = await this.proposeOffer(offer);
      if (answer?.claimed) return answer;
      if (answer?.reason === 'already_seated') reason = answer.reason;
    }
    if (reason === undefined && matcher.hasWorkOfRole(this.claim)) return 'not_eligible';
    return reason ?? 'no_work';
  }

  /** Goes straight to the orchestrator, so that it never misses work for lack of a fresh view. */
  private async fromRun(runId: string): Promise<Grant | NoClaimReason> {
    const answer = await this.proposeInRun(runId);
    if (answer.claimed) return answer;
    if (answer.reason === 'too_early' || answer.reason === 'repeated') return 'no_work';
    if (answer.reason !== 'taken') return answer.reason;
    throw new Refusal(
      'work.taken',
      'The work item is leased, or is already over.',
      'Call work.claim without work_item_id.',
    );
  }

  /** The orchestrator is asked even if the team is held, since only it may say whether the run is there. */
  private async proposeInRun(runId: string): Promise<Grant | Declined> {
    const { claim } = this;
    const { matcher, schedule, settled } = this.leases;
    if (claim.team === undefined && !matcher.holds.hasLimits(claim.org))
      return this.propose(runId, claim.work_item_id);
    await settled();
    const team = schedule.teamOf(claim.org, runId);
    if (reaches(claim.claimer.remit ?? {}, team)) claim.team ??= team;
    try {
      return await this.propose(runId, claim.work_item_id, !matcher.admit(claim));
    } finally {
      // By then a lease that was granted has a place of its own.
      await settled();
      matcher.holds.free(claim.org, claim.team, claim);
    }
  }

  private wait(leftMs: number): Promise<Offer | undefined> {
    const { claim, leases } = this;
    // The last look at the queue was some turns of the event loop ago.
    const queued = claim.run_id === undefined ? leases.matcher.reserve(claim) : undefined;
    if (queued || claim.missed) return Promise.resolve(queued);
    const interrupted = this.signals.interrupted();
    return new Promise((resolve) => {
      const giveUp = (): void => claim.wake?.();
      const cancelTimer = leases.env.clock.after(leftMs, giveUp);
      interrupted.addEventListener('abort', giveUp);
      claim.wake = (offer) => {
        claim.wake = undefined;
        cancelTimer();
        interrupted.removeEventListener('abort', giveUp);
        resolve(offer);
      };
    });
  }

  /** Proposes a reserved offer, and ends the reservation unless the item is gone. */
  private async proposeOffer(offer: Offer): Promise<Grant | Declined | undefined> {
    const { matcher, schedule } = this.leases;
    try {
      const answer = await this.propose(offer.stream_id, offer.id);
      if (answer.claimed || answer.reason === 'taken' || answer.reason === 'run_ended') return answer;
      if (answer.reason === 'too_early') {
        schedule.giveBackAfter(offer, TOO_EARLY_MS);
      } else {
        this.claim.declined.add(offer.id);
        matcher.giveBack(offer);
      }
      return answer;
    } catch (error) {
      // One run that cannot be decided on must not block the queue behind it.
      schedule.giveBackAfter(offer, isOutage(error) ? AFTER_OUTAGE_MS : AFTER_FAULT_MS);
      if (isOutage(error)) throw error;
      return undefined;
    }
  }

  private async propose(streamId: string, id: string | undefined, isHeld = false): Promise<Grant | Declined> {
    const { gone } = this.signals;
    if (gone.aborted) return { claimed: false, reason: 'no_work' };
    const answer = await this.proposer.propose(streamId, id, isHeld);
    if (!answer.claimed && answer.reason === 'repeated') this.isRepeat = true;
    // Should this fail, the lease expires instead.
    if (answer.claimed && gone.aborted) await this.proposer.release(answer).catch(() => {});
    return answer;
  }
}
