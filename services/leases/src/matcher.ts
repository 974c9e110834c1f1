import { type Claimer, covers, isOfHarness, mayClaim, wantsRole } from '@synod/contracts';
import type { Needs, Offer } from './agenda.ts';
import { Queue, type Queued } from './queue.ts';

/** One claim, for as long as it lasts. */
export interface OpenClaim {
  org: string;
  claimer: Claimer;
  run_id?: string;
  work_item_id?: string;
  /** The items that the orchestrator has said this claimer may not have. */
  declined: Set<string>;
  /** Set while it waits. It is called with an offer that is now reserved for it, or with none, and unsets itself. */
  wake?: (offer?: Offer) => void;
  /** Something that it would be woken for happened while it was busy. */
  missed: boolean;
}

function isInSight({ harness, remit }: Claimer, needs: Needs): boolean {
  return isOfHarness(harness, needs) && covers(remit, needs);
}

function fits(claimer: Claimer, needs: Needs): boolean {
  return isInSight(claimer, needs) && mayClaim(claimer, needs);
}

function suits(claim: OpenClaim, { id, needs }: Offer): boolean {
  return (
    (claim.work_item_id === undefined || claim.work_item_id === id) &&
    !claim.declined.has(id) &&
    fits(claim.claimer, needs)
  );
}

function wake(claim: OpenClaim, offer?: Offer): void {
  if (claim.wake) claim.wake(offer);
  else claim.missed = true;
}

/**
 * Where offers and claimers meet, in memory. An offer is either queued or reserved for one claimer
 * while the orchestrator is asked, so one new item wakes one claimer.
 */
export class Matcher {
  private readonly offers = new Map<string, Offer>();
  private readonly queues = new Map<string, Queue>();
  /** In order of arrival, by the run that they name, or else by organisation. */
  private readonly claims = new Map<string, Set<OpenClaim>>();

  post(offer: Offer): void {
    this.withdraw(offer.id);
    this.offers.set(offer.id, offer);
    this.giveBack(offer);
  }

  withdraw(id: string): void {
    const offer = this.offers.get(id);
    if (!offer) return;
    this.offers.delete(id);
    this.dequeue(offer);
  }

  /** Every offer, whether queued or reserved. */
  get posted(): ReadonlyMap<string, Offer> {
    return this.offers;
  }

  isCurrent(offer: Offer): boolean {
    return this.offers.get(offer.id) === offer;
  }

  /** Ends a reservation that came to nothing. By now the offer may have been withdrawn or replaced. */
  giveBack(offer: Offer): void {
    if (!this.isCurrent(offer)) return;
    const ofRun = this.claims.get(claimScopeOf(offer.org, offer.stream_id)) ?? [];
    const taker = firstWaiting(ofRun, offer) ?? firstWaiting(this.claims.get(offer.org) ?? [], offer);
    if (taker) {
      wake(taker, offer);
      return;
    }
    const queue = this.queues.get(offer.org) ?? new Queue();
    queue.add(offer);
    this.queues.set(offer.org, queue);
    // Those that name the run ask the orchestrator rather than the queue, and may have just been told no.
    for (const claim of ofRun) if (suits(claim, offer)) claim.missed = true;
  }

  /** Reserves the next queued offer for a claim that names no run. */
  reserve(claim: OpenClaim): Offer | undefined {
    const queue = this.queues.get(claim.org);
    const offer = queue?.take(
      (needs) => fits(claim.claimer, needs),
      (queued) => suits(claim, queued),
    );
    if (queue?.isEmpty) this.queues.delete(claim.org);
    return offer;
  }

  /** It may say yes for work from which this very agent is excluded. */
  hasWorkFor(org: string, claimer: Claimer): boolean {
    return this.queues.get(org)?.find((needs) => fits(claimer, needs)) !== undefined;
  }

  hasWorkOfRole({ org, claimer }: OpenClaim): boolean {
    const wants = (needs: Needs): boolean => isInSight(claimer, needs) && wantsRole(claimer, needs);
    return this.queues.get(org)?.find(wants) !== undefined;
  }

  list(org: string, most: number, isListed: (needs: Needs) => boolean, after?: string): Queued[] {
    return this.queues.get(org)?.list(most, isListed, after) ?? [];
  }

  enter(claim: OpenClaim): void {
    const scope = claimScopeOf(claim.org, claim.run_id);
    this.claims.set(scope, (this.claims.get(scope) ?? new Set<OpenClaim>()).add(claim));
  }

  leave(claim: OpenClaim): void {
    const scope = claimScopeOf(claim.org, claim.run_id);
    const claims = this.claims.get(scope);
    claims?.delete(claim);
    if (claims?.size === 0) this.claims.delete(scope);
  }

  runEnded(org: string, runId: string): void {
    for (const claim of this.claims.get(claimScopeOf(org, runId)) ?? []) wake(claim);
  }

  /** Those who would take work of this run right now. */
  claimersFor(org: string, runId: string): Claimer[] {
    return [claimScopeOf(org, runId), org]
      .flatMap((scope) => [...(this.claims.get(scope) ?? [])])
      .map(({ claimer }) => claimer);
  }

  private dequeue(offer: Offer): void {
    const queue = this.queues.get(offer.org);
    queue?.remove(offer);
    if (queue?.isEmpty) this.queues.delete(offer.org);
  }
}

export function claimScopeOf(org: string, runId: string | undefined): string {
  return runId === undefined ? org : `${org}/${runId}`;
}

function firstWaiting(claims: Iterable<OpenClaim>, offer: Offer): OpenClaim | undefined {
  for (const claim of claims) if (claim.wake && suits(claim, offer)) return claim;
  return undefined;
}
