import { type Claimer, covers, isOfHarness, mayClaim, wantsRole } from '@synod/contracts';
import { TransientMap, TransientSet } from '@synod/eventing';
import type { Needs, Offer } from './agenda.ts';
import { Census, type Figures } from './census.ts';
import { Queue, type Queued } from './queue.ts';
import { Holds } from './teams/holds.ts';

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
  /** That of the run which it names, once that is known. */
  team?: string;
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

/** The team whose budget and cap an offer is under. */
export function limitedTeam({ team, is_exempt }: Needs): string | undefined {
  return is_exempt ? undefined : team;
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
  private readonly offers = new TransientMap<string, Offer>();
  private readonly census = new Census();
  private readonly queues = new TransientMap<string, Queue>();
  /** In order of arrival, by the run that they name, or else by organisation. */
  private readonly claims = new TransientMap<string, TransientSet<OpenClaim>>();
  /** Those that name a run whose team is held. */
  private readonly heldBack = new Set<OpenClaim>();

  constructor(readonly holds: Holds = new Holds()) {
    holds.onLift((org, team) => this.resume(org, team));
  }

  post(offer: Offer): void {
    this.withdraw(offer.id);
    this.offers.set(offer.id, offer);
    this.census.add(offer, limitedTeam(offer.needs));
    this.match(offer);
  }

  withdraw(id: string): void {
    const offer = this.offers.get(id);
    if (!offer) return;
    this.offers.delete(id);
    this.census.remove(offer, limitedTeam(offer.needs));
    this.dequeue(offer);
    this.unreserve(offer);
  }

  /** Of every offer, whether queued or reserved, but for those that a team's limits keep from all claimers. */
  claimable(): Figures {
    return this.census.sum((org, team) => !this.holds.isHeld(org, team));
  }

  isCurrent(offer: Offer): boolean {
    return this.offers.get(offer.id) === offer;
  }

  /** Frees a reserved offer's place under its team's cap. */
  unreserve(offer: Offer): void {
    this.holds.free(offer.org, limitedTeam(offer.needs), offer);
  }

  /** Ends a reservation that came to nothing. By now the offer may have been withdrawn or replaced. */
  giveBack(offer: Offer): void {
    if (this.isCurrent(offer)) this.match(offer);
  }

  /** Reserves the next queued offer for a claim that names no run. */
  reserve(claim: OpenClaim): Offer | undefined {
    const { org, claimer } = claim;
    const queue = this.queues.get(org);
    const offer = queue?.take(
      (needs) => fits(claimer, needs) && !this.isHeld(org, needs),
      (queued) => suits(claim, queued),
    );
    if (queue?.isEmpty) this.queues.delete(org);
    if (offer) this.holds.take(org, limitedTeam(offer.needs), offer);
    return offer;
  }

  /** Gives a claim that names a run a place under its team's cap, or else has it woken when there is one. */
  admit(claim: OpenClaim): boolean {
    const { org, team } = claim;
    const isAdmitted = team === undefined || this.holds.admits(org, team, claim);
    if (isAdmitted) {
      this.heldBack.delete(claim);
      this.holds.take(org, team, claim);
    } else {
      this.heldBack.add(claim);
    }
    return isAdmitted;
  }

  /** It may say yes for work from which this very agent is excluded. */
  hasWorkFor(org: string, claimer: Claimer): boolean {
    return this.find(org, (needs) => fits(claimer, needs) && !this.isHeld(org, needs)) !== undefined;
  }

  hasWorkOfRole({ org, claimer }: OpenClaim): boolean {
    const wants = (needs: Needs): boolean => isInSight(claimer, needs) && wantsRole(claimer, needs);
    return this.find(org, (needs) => wants(needs) && !this.isHeld(org, needs)) !== undefined;
  }

  /** Why a claim does not get work that would suit it, if a team's limits are the cause. */
  holdOn({ org, claimer, run_id, team }: OpenClaim): string | undefined {
    if (!this.holds.hasLimits(org)) return undefined;
    const isWithheld = (needs: Needs): boolean => fits(claimer, needs) && this.isHeld(org, needs);
    return this.holds.explain(org, run_id === undefined ? this.find(org, isWithheld)?.team : team)?.message;
  }

  list(org: string, most: number, isListed: (needs: Needs) => boolean, after?: string): Queued[] {
    return (
      this.queues.get(org)?.list(most, (needs) => isListed(needs) && !this.isHeld(org, needs), after) ?? []
    );
  }

  enter(claim: OpenClaim): void {
    const scope = claimScopeOf(claim.org, claim.run_id);
    this.claims.set(scope, (this.claims.get(scope) ?? new TransientSet<OpenClaim>()).add(claim));
  }

  leave(claim: OpenClaim): void {
    const scope = claimScopeOf(claim.org, claim.run_id);
    const claims = this.claims.get(scope);
    claims?.delete(claim);
    if (claims?.size === 0) this.claims.delete(scope);
    this.heldBack.delete(claim);
    this.holds.free(claim.org, claim.team, claim);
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

  /** Reserves an offer for a claim that waits, or else queues it. */
  private match(offer: Offer): void {
    const { org, needs } = offer;
    const ofRun = this.claims.get(claimScopeOf(org, offer.stream_id)) ?? [];
    const isHeld = this.isHeld(org, needs);
    const taker = isHeld
      ? undefined
      : (firstWaiting(ofRun, offer) ?? firstWaiting(this.claims.get(org) ?? [], offer));
    if (taker) {
      this.holds.take(org, limitedTeam(needs), offer);
      wake(taker, offer);
      return;
    }
    const queue = this.queues.get(org) ?? new Queue();
    queue.add(offer);
    this.queues.set(org, queue);
    // Those that name the run ask the orchestrator rather than the queue, and may have just been told no.
    for (const claim of ofRun) {
      if (!suits(claim, offer)) continue;
      if (isHeld) this.heldBack.add(Object.assign(claim, { team: needs.team }));
      else claim.missed = true;
    }
    this.unreserve(offer);
  }

  private isHeld(org: string, needs: Needs): boolean {
    return this.holds.isHeld(org, limitedTeam(needs));
  }

  private find(org: string, isWanted: (needs: Needs) => boolean): Needs | undefined {
    return this.queues.get(org)?.find(isWanted);
  }

  /** Hands a team's work to those who wait, until it is held again. */
  private resume(org: string, team: string): void {
    for (const claim of [...this.heldBack]) {
      if (claim.org !== org || claim.team !== team) continue;
      if (!claim.wake) claim.missed = true;
      else if (this.admit(claim)) wake(claim);
    }
    for (const claim of this.claims.get(org) ?? []) {
      if (this.holds.isHeld(org, team)) return;
      const offer = claim.wake && this.reserve(claim);
      if (offer) wake(claim, offer);
    }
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
