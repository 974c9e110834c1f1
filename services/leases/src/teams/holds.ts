import type { WaitingOn } from '@synod/contracts';
import { TransientSet } from '@synod/eventing';

/** A lease's work item or task by its id, or the offer or claim that may be about to become one. */
type Holder = string | object;
type Listener = (org: string, team: string) => void;

export interface TeamLimits {
  max_leases: number | null;
  /** Set while the budget allows no work: why not. */
  shortage?: string;
}

/**
 * Which teams get no work now, for their budget or their cap. A place under the cap is taken before the
 * orchestrator is asked, so claims that come at once cannot pass it together.
 */
export class Holds {
  private readonly limits = new Map<string, Map<string, TeamLimits>>();
  /** Also of teams without a cap, since one may be set while their agents work. */
  private readonly places = new Map<string, TransientSet<Holder>>();
  private readonly listeners: Listener[] = [];

  /** `listener` hears when a team that was held may have work again. */
  onLift(listener: Listener): void {
    this.listeners.push(listener);
  }

  limit(org: string, team: string, limits: TeamLimits): void {
    const wasHeld = this.isHeld(org, team);
    const ofOrg = this.limits.get(org) ?? new Map<string, TeamLimits>();
    if (limits.max_leases === null && limits.shortage === undefined) ofOrg.delete(team);
    else ofOrg.set(team, limits);
    if (ofOrg.size > 0) this.limits.set(org, ofOrg);
    else this.limits.delete(org);
    if (wasHeld) this.lift(org, team);
  }

  hasLimits(org: string): boolean {
    return this.limits.has(org);
  }

  isHeld(org: string, team: string | undefined): boolean {
    if (team === undefined) return false;
    const limits = this.limits.get(org)?.get(team);
    if (!limits) return false;
    const taken = this.places.get(`${org}/${team}`)?.size ?? 0;
    return limits.shortage !== undefined || taken >= (limits.max_leases ?? Number.POSITIVE_INFINITY);
  }

  explain(org: string, team: string | undefined): WaitingOn | undefined {
    if (team === undefined || !this.isHeld(org, team)) return undefined;
    const { shortage, max_leases } = this.limits.get(org)?.get(team) ?? {};
    if (shortage !== undefined) return { reason: 'team_budget', message: shortage };
    return {
      reason: 'queued',
      message: `The team ${team} has as many agents at work as its max_leases of ${max_leases} allows.`,
    };
  }

  /** Whether the holder has a place, or could take one. */
  admits(org: string, team: string, holder: Holder): boolean {
    return this.places.get(`${org}/${team}`)?.has(holder) === true || !this.isHeld(org, team);
  }

  take(org: string, team: string | undefined, holder: Holder): void {
    if (team === undefined) return;
    const name = `${org}/${team}`;
    this.places.set(name, (this.places.get(name) ?? new TransientSet<Holder>()).add(holder));
  }

  free(org: string, team: string | undefined, holder: Holder): void {
    if (team === undefined) return;
    const places = this.places.get(`${org}/${team}`);
    if (!places?.has(holder)) return;
    const wasHeld = this.isHeld(org, team);
    places.delete(holder);
    if (places.size === 0) this.places.delete(`${org}/${team}`);
    if (wasHeld) this.lift(org, team);
  }

  /** Work items and tasks take turns at being first, or a backlog of one would leave the other no place. */
  private lift(org: string, team: string): void {
    for (const listener of [...this.listeners]) {
      if (this.isHeld(org, team)) return;
      listener(org, team);
      if (this.isHeld(org, team))
        this.listeners.push(...this.listeners.splice(this.listeners.indexOf(listener), 1));
    }
  }
}
