import type { Offer } from './agenda.ts';

/** What the metrics say of some offers. */
export interface Figures {
  count: number;
  /** How many of them only a runner can do. */
  forRunners: number;
  /** The least `since_ms`, or infinity if there is none. */
  oldestMs: number;
}

/** An offer's entry in the census. */
export interface Counted {
  offer: Offer;
  tally: Tally;
  /** Its index in the tally's heap. */
  at: number;
}

/** The offers under one team's limits, which are held together. */
interface Tally {
  team: string | undefined;
  forRunners: number;
  /** A binary heap by `since_ms`. Most offers come in that order and stay at its end, where a tree would search. */
  heap: Counted[];
  /** The heap's keys, side by side, since reading them from the offers would miss the CPU's cache at each level. */
  keys: number[];
}

/** Counts offers as they come and go, so that a scrape walks none of them. */
export class Census {
  private readonly orgs = new Map<string, Map<string | undefined, Tally>>();

  add(offer: Offer, team: string | undefined): Counted {
    const teams = this.orgs.get(offer.org) ?? new Map<string | undefined, Tally>();
    if (teams.size === 0) this.orgs.set(offer.org, teams);
    const tally = teams.get(team) ?? { team, forRunners: 0, heap: [], keys: [] };
    if (tally.heap.length === 0) teams.set(team, tally);
    if (offer.needs.runner !== undefined) tally.forRunners++;
    const counted = { offer, tally, at: 0 };
    settle(tally, counted, offer.since_ms, tally.heap.length);
    return counted;
  }

  remove({ offer, tally, at }: Counted): void {
    const { heap, keys } = tally;
    if (offer.needs.runner !== undefined) tally.forRunners--;
    const last = heap.pop() as Counted;
    const lastKey = keys.pop() as number;
    if (at < heap.length) settle(tally, last, lastKey, at);
    if (heap.length > 0) return;
    const teams = this.orgs.get(offer.org);
    if (teams?.size === 1) this.orgs.delete(offer.org);
    else teams?.delete(tally.team);
  }

  sum(isCounted: (org: string, team: string | undefined) => boolean): Figures {
    const sum = { count: 0, forRunners: 0, oldestMs: Number.POSITIVE_INFINITY };
    for (const [org, teams] of this.orgs) {
      for (const { team, forRunners, keys } of teams.values()) {
        if (!isCounted(org, team)) continue;
        sum.count += keys.length;
        sum.forRunners += forRunners;
        sum.oldestMs = Math.min(sum.oldestMs, keys[0] as number);
      }
    }
    return sum;
  }
}

/** Puts an entry into the gap at `at`, after moving the gap up or down to where its key belongs. */
function settle({ heap, keys }: Tally, counted: Counted, key: number, at: number): void {
  const keyAt = (index: number): number => (index < keys.length ? (keys[index] as number) : Infinity);
  for (;;) {
    const parent = (at - 1) >> 1;
    const child = 2 * at + (keyAt(2 * at + 2) < keyAt(2 * at + 1) ? 2 : 1);
    let next = at;
    if (at > 0 && keyAt(parent) > key) next = parent;
    else if (keyAt(child) < key) next = child;
    const placed = next === at ? counted : (heap[next] as Counted);
    keys[at] = next === at ? key : keyAt(next);
    heap[at] = placed;
    placed.at = at;
    if (next === at) return;
    at = next;
  }
}
