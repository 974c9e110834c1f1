import { SortedMap } from '@synod/eventing';
import type { Needs, Offer } from './agenda.ts';
import { openedAtIn, padded, priorityIn } from './place.ts';

/** The offers of one team and priority that ask the same of a claimer, apart from whom they exclude. */
interface Lane {
  needs: Needs;
  /** Names the team and the priority. */
  party: string;
  /** The team's turn. */
  turn: string;
  /** Each root run's turn. It is at first its oldest offer's place, so runs of one item each go by age. */
  byRoot: Map<string, string>;
  /** The roots. */
  byTurn: SortedMap<string, string>;
  /** One tree holds those of all roots, since a tree for each would weigh more than its offers. */
  offers: SortedMap<Slot, Offer>;
}

type Slot = Pick<Offer, 'root_id' | 'place'>;

function byRootAndPlace(a: Slot, b: Slot): number {
  if (a.root_id !== b.root_id) return a.root_id < b.root_id ? -1 : 1;
  return a.place < b.place ? -1 : Number(a.place > b.place);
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

function laneNameOf({ needs, place }: Offer): string {
  const priority = priorityIn(place);
  const known = laneNames.get(needs);
  // Runs of different priorities may share their needs.
  if (known?.startsWith(priority)) return known;
  const name = priority + JSON.stringify({ ...needs, excluded: [] });
  laneNames.set(needs, name);
  return name;
}

/** Work without a team takes its turn as one more team. */
function partyOf({ needs, place }: Offer): string {
  return priorityIn(place) + (needs.team ?? '');
}

/**
 * One organisation's offers. Within a priority teams take turns, within a team root runs, and each of those gives
 * its oldest. They lie in lanes, so that a claim never walks past work that it cannot do.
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
    const name = laneNameOf(offer);
    let lane = this.lanes.get(name);
    if (!lane) {
      lane = {
        needs: { ...needs, excluded: [] },
        party: partyOf(offer),
        turn: place,
        byRoot: new Map(),
        byTurn: new SortedMap(),
        offers: new SortedMap(undefined, byRootAndPlace),
      };
      this.lanes.set(name, lane);
    }
    if (!lane.byRoot.has(root)) {
      lane.byRoot.set(root, place);
      lane.byTurn.set(place, root);
    }
    lane.offers.set(offer, offer);
    if (openedAtIn(place) > this.newest) this.newest = openedAtIn(place);
  }

  remove(offer: Offer): void {
    const { root_id } = offer;
    const name = laneNameOf(offer);
    const lane = this.lanes.get(name);
    const turn = lane?.byRoot.get(root_id);
    if (!lane || turn === undefined || !lane.offers.delete(offer)) return;
    if (lane.offers.nextHigherKey({ root_id, place: '' })?.root_id === root_id) return;
    lane.byRoot.delete(root_id);
    lane.byTurn.delete(turn);
    if (lane.byRoot.size === 0) this.lanes.delete(name);
  }

  /** The needs of some lane that fits. */
  find(fits: Fits): Needs | undefined {
    return this.lanesThat(fits)[0]?.needs;
  }

  /**
   * Removes the next offer, and sends its team and its root to the back of each lane that fits. They keep their
   * turns in the others, or else work that many can do would hold back their work that few can.
   */
  take(fits: Fits, accepts: Accepts): Offer | undefined {
    const lanes = this.lanesThat(fits);
    const [next] = inTurns(lanes, accepts);
    if (!next) return undefined;
    const { offer } = next;
    this.remove(offer);
    const back = `${priorityIn(offer.place)}.${this.newest}.~${padded(++this.turnsTaken, 15)}`;
    const party = partyOf(offer);
    for (const lane of lanes) {
      if (lane.party !== party) continue;
      lane.turn = back;
      const { byRoot, byTurn } = lane;
      const turn = byRoot.get(offer.root_id);
      if (turn === undefined) continue;
      byTurn.delete(turn);
      byRoot.set(offer.root_id, back);
      byTurn.set(back, offer.root_id);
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

/** A team's or a root's offers that are still to come. */
type Line = { turn: string; offers: Iterator<Offer> };

/** It is lazy, so the first offer costs the same however many wait. */
function* inTurns(lanes: Lane[], accepts: Accepts): Generator<Queued> {
  const inOrder = lanes.toSorted((a, b) => (a.turn < b.turn ? -1 : 1));
  for (const ofPriority of grouped(inOrder, ({ turn }) => priorityIn(turn))) {
    const teams = grouped(ofPriority, ({ party }) => party);
    // A lone team's positions are those of its roots, which stay as they are while the front is claimed.
    yield* inRounds(teams.length === 1 ? rootLines(ofPriority, accepts) : teamLines(teams, accepts));
  }
}

function* teamLines(teams: Group<Lane>[], accepts: Accepts): Generator<Line> {
  for (const lanes of teams) yield { turn: lanes[0].turn, offers: offersIn(rootLines(lanes, accepts)) };
}

function* rootLines(lanes: Lane[], accepts: Accepts): Generator<Line> {
  const roots = new Set<string>();
  const turns = lanes.map(({ byTurn }) => byTurn.entries());
  for (const [turn, root] of merged(turns, ([turn]) => turn)) {
    if (roots.has(root)) continue;
    roots.add(root);
    yield { turn, offers: offersOf(root, lanes, accepts) };
  }
}

/** Each line gives one offer in each round, until none has any left. */
function* inRounds(first: Iterable<Line>): Generator<Queued> {
  for (let round = 0, lines = first; ; round++) {
    const again: Line[] = [];
    for (const line of lines) {
      const { done, value: offer } = line.offers.next();
      if (done) continue;
      yield { offer, position: `${priorityIn(line.turn)}.${padded(round, 6)}.${line.turn}` };
      again.push(line);
    }
    if (again.length === 0) return;
    lines = again;
  }
}

function* offersIn(lines: Iterable<Line>): Generator<Offer> {
  for (const { offer } of inRounds(lines)) yield offer;
}

function* offersOf(root: string, lanes: Lane[], accepts: Accepts): Generator<Offer> {
  const byLane = lanes.filter(({ byRoot }) => byRoot.has(root)).map((lane) => offersInLane(root, lane));
  for (const offer of merged(byLane, ({ place }) => place)) if (accepts(offer)) yield offer;
}

function* offersInLane(root_id: string, { offers }: Lane): Generator<Offer> {
  for (const offer of offers.values({ root_id, place: '' })) {
    if (offer.root_id !== root_id) return;
    yield offer;
  }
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

type Group<Entry> = [Entry, ...Entry[]];

/** The groups are in the order of their first entries. */
function grouped<Entry>(entries: Entry[], keyOf: (entry: Entry) => string): Group<Entry>[] {
  const groups = new Map<string, Group<Entry>>();
  for (const entry of entries) {
    const group = groups.get(keyOf(entry));
    if (group) group.push(entry);
    else groups.set(keyOf(entry), [entry]);
  }
  return [...groups.values()];
}
