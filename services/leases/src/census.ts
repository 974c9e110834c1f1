import { SortedMap } from '@synod/eventing';
import type { Offer } from './agenda.ts';

/** What the metrics say of some offers. */
export interface Figures {
  count: number;
  /** How many of them only a runner can do. */
  forRunners: number;
  /** The least `since_ms`, or infinity if there is none. */
  oldestMs: number;
}

/** The offers under one team's limits, which are held together. */
interface Tally {
  forRunners: number;
  byAge: SortedMap<Offer, undefined>;
}

/** Counts offers as they come and go, so that a scrape walks none of them. */
export class Census {
  private readonly orgs = new Map<string, Map<string | undefined, Tally>>();

  add(offer: Offer, team: string | undefined): void {
    const teams = this.orgs.get(offer.org) ?? new Map<string | undefined, Tally>();
    const tally = teams.get(team) ?? {
      forRunners: 0,
      byAge: new SortedMap<Offer, undefined>(undefined, oldestFirst),
    };
    this.orgs.set(offer.org, teams.set(team, tally));
    tally.byAge.set(offer, undefined);
    if (offer.needs.runner !== undefined) tally.forRunners++;
  }

  remove(offer: Offer, team: string | undefined): void {
    const teams = this.orgs.get(offer.org);
    const tally = teams?.get(team);
    if (!teams || !tally?.byAge.delete(offer)) return;
    if (offer.needs.runner !== undefined) tally.forRunners--;
    if (tally.byAge.size === 0) teams.delete(team);
    if (teams.size === 0) this.orgs.delete(offer.org);
  }

  sum(isCounted: (org: string, team: string | undefined) => boolean): Figures {
    const sum = { count: 0, forRunners: 0, oldestMs: Number.POSITIVE_INFINITY };
    for (const [org, teams] of this.orgs) {
      for (const [team, { forRunners, byAge }] of teams) {
        if (!isCounted(org, team)) continue;
        sum.count += byAge.size;
        sum.forRunners += forRunners;
        sum.oldestMs = Math.min(sum.oldestMs, (byAge.minKey() as Offer).since_ms);
      }
    }
    return sum;
  }
}

function oldestFirst(a: Offer, b: Offer): number {
  return a.since_ms - b.since_ms || (a.id < b.id ? -1 : Number(a.id > b.id));
}
