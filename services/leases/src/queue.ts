import { SortedMap } from '@synod/eventing';
import type { Needs, Offer } from './agenda.ts';
import { openedAtIn, padded, priorityIn } from './place.ts';

/** The offers that ask the same of a claimer, apart from whom they exclude. */
interface Lane {
  needs: Needs;
  byRoot: Map<string, Share>;
  byTurn: SortedMap<string, Share>;
}

/** What one root run has in a lane. */
interface Share {
  root: string;
  /** At first its oldest offer's place, so runs of one item each go by age. */
  turn: string;
  offers: SortedMap<string, Offer>;
}

type Fits = (needs: Needs) => boolean;
type Accepts = (offer: Offer) => boolean;

/** An offer, with a text that sorts as the queue does. */
export interface Queued {
  offer: Offer;
  position: string;
}

export const POSITION_FORM = /^\d{4}\.\d{6}\.\d{4}\.\d{14}\.[\w.~]+$/;

/** An offer's lane is looked up three times, and spelling its name is most of what that costs. */
const laneNames = new WeakMap<Needs, string>();

function laneNameOf(needs: Needs): string {
  const name = laneNames.get(needs) ?? JSON.stringify({ ...needs, excluded: [] });
  laneNames.set(needs, name);
  return name;
}

/**
 * One organisation's offers. Within a priority root runs take turns, and each gives its oldest. They lie in
 * lanes, so that a claim never walks past work that it cannot do.
 */
export class Queue {
  private readonly lanes = new Map<string, Lane>();
  /** The back of the line comes from the offers' own times, so that this replica's clock has no say in it. */
  private newest = '';
  private turnsTaken = 0;

  get isEmpty(): boolean {
    return this.lanes.size === 0;
  }

  add(offer: Offer): void {
    const { needs, root_id: root, place } = offer;
    const name = laneNameOf(needs);
    let lane = this.lanes.get(name);
    if (!lane) {
      lane = { needs: { ...needs, excluded: [] }, byRoot: new Map(), byTurn: new SortedMap() };
      this.lanes.set(name, lane);
    }
    let share = lane.byRoot.get(root);
    if (!share) {
      share = { root, turn: place, offers: new SortedMap() };
      lane.byRoot.set(root, share);
      lane.byTurn.set(place, share);
    }
    share.offers.set(place, offer);
    if (openedAtIn(place) > this.newest) this.newest = openedAtIn(place);
  }

  remove({ needs, root_id, place }: Offer): void {
    const name = laneNameOf(needs);
    const lane = this.lanes.get(name);
    const share = lane?.byRoot.get(root_id);
    if (!lane || !share?.offers.delete(place) || share.offers.size > 0) return;
    lane.byRoot.delete(root_id);
    lane.byTurn.delete(share.turn);
    if (lane.byRoot.size === 0) this.lanes.delete(name);
  }

  hasLane(fits: Fits): boolean {
    return this.lanesThat(fits).length > 0;
  }

  /**
   * Removes the next offer, and sends its root to the back of each lane that fits. It keeps its turn in the others,
   * or else work that many can do would hold back its work that few can.
   */
  take(fits: Fits, accepts: Accepts): Offer | undefined {
    const lanes = this.lanesThat(fits);
    const [next] = inTurns(lanes, accepts);
    if (!next) return undefined;
    const { offer } = next;
    this.remove(offer);
    const back = `${priorityIn(offer.place)}.${this.newest}.~${padded(++this.turnsTaken, 15)}`;
    for (const { byRoot, byTurn } of lanes) {
      const share = byRoot.get(offer.root_id);
      if (!share) continue;
      byTurn.delete(share.turn);
      share.turn = back;
      byTurn.set(back, share);
    }
    return offer;
  }

  /** What `take` would give one after another, from past the position `after`. */
  list(most: number, fits: Fits, after = ''): Queued[] {
    const found: Queued[] = [];
    for (const queued of inTurns(this.lanesThat(fits), ({ needs }) => fits(needs))) {
      if (queued.position > after && found.push(queued) === most) break;
    }
    return found;
  }

  private lanesThat(fits: Fits): Lane[] {
    return [...this.lanes.values()].filter(({ needs }) => fits(needs));
  }
}

/** A root's offers that are still to come, oldest first. */
type Line = { turn: string; offers: Iterator<Offer> };

/** It is lazy, so the first offer costs the same however many wait. */
function* inTurns(lanes: Lane[], accepts: Accepts): Generator<Queued> {
  const roots = new Set<string>();
  const waiting: Line[] = [];
  const shares = lanes.map(({ byTurn }) => byTurn.values());
  for (const { root, turn } of merged(shares, ({ turn }) => turn)) {
    if (roots.has(root)) continue;
    roots.add(root);
    if (waiting[0] && priorityIn(waiting[0].turn) !== priorityIn(turn)) yield* laterRounds(waiting.splice(0));
    yield* oneRound([{ turn, offers: offersOf(root, lanes, accepts) }], 0, waiting);
  }
  yield* laterRounds(waiting);
}

function* laterRounds(lines: Line[]): Generator<Queued> {
  for (let round = 1; lines.length > 0; round++) yield* oneRound(lines.splice(0), round, lines);
}

/** Each line gives one offer, and then joins `again`. */
function* oneRound(lines: Line[], round: number, again: Line[]): Generator<Queued> {
  for (const line of lines) {
    const { done, value: offer } = line.offers.next();
    if (done) continue;
    yield { offer, position: `${priorityIn(line.turn)}.${padded(round, 6)}.${line.turn}` };
    again.push(line);
  }
}

function* offersOf(root: string, lanes: Lane[], accepts: Accepts): Generator<Offer> {
  const byLane = lanes.flatMap(({ byRoot }) => byRoot.get(root)?.offers.values() ?? []);
  for (const offer of merged(byLane, ({ place }) => place)) if (accepts(offer)) yield offer;
}

/** Merges sources that are each in the order of their keys. */
function* merged<Entry>(sources: Iterator<Entry>[], keyOf: (entry: Entry) => string): Generator<Entry> {
  const heads = sources.map((source): Entry | undefined => source.next().value);
  for (;;) {
    let least: { at: number; entry: Entry } | undefined;
    for (const [at, entry] of heads.entries()) {
      if (entry !== undefined && (!least || keyOf(entry) < keyOf(least.entry))) least = { at, entry };
    }
    if (!least) return;
    yield least.entry;
    heads[least.at] = sources[least.at]?.next().value;
  }
}
