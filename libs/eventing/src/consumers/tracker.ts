import type { DomainEvent } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import type { Fold } from '../aggregate.ts';
import type { Notice } from '../ports/bus.ts';
import { type StreamHead, streamName } from '../ports/event-store.ts';
import type { Row, View } from '../ports/view-store.ts';
import { applyNotices, type Folded, replay, unfolded } from '../replay.ts';
import type { Environment, Service } from '../service.ts';
import { TransientMap } from '../transient.ts';
import { Turns } from '../turns.ts';
import { Parking } from './parking.ts';
import { HEADS_AT_ONCE, inBatches, startSweeper } from './sweeper.ts';

/** A sweep reports a stream again for some seconds after its last commit. This saves rereading it. */
const REMEMBERED_IDLE_STREAMS = 30_000;
/** Long enough that no replica's older checkpoint is still on its way. */
const KEEP_IDLE_ROW_MS = 3_600_000;

type Mark = { consumer: string; head: StreamHead; live: boolean };
const liveStreams: View<Mark> = { name: 'live_streams', filters: [] };

export interface Tracking<State, Event extends DomainEvent> {
  name: string;
  fold: Fold<State, Event>;
  /** Whether the state is worth holding. Any other is dropped, and replayed if its stream moves again. */
  isLive(state: State): boolean;
  /** Called after each advance, the last one included. */
  changed(folded: Folded<State>): void;
  /** A stream could not be advanced. Nothing may be done on this state, which may be half changed. */
  dropped(state: State): void;
}

/**
 * Holds the state of every live stream of a category in memory, in each replica. It stores only which
 * streams are live, and only at checkpoints, so a stream that comes and goes between two costs no write.
 */
export class Tracker<State, Event extends DomainEvent> {
  private readonly live = new TransientMap<string, Folded<State>>();
  private readonly idle = new LRUCache<string, number>({ max: REMEMBERED_IDLE_STREAMS });
  private readonly marked = new Set<string>();
  private unmarked = new Map<string, Mark>();
  private readonly turns = new Turns();
  private readonly parking: Parking;

  constructor(
    private readonly env: Environment,
    private readonly tracking: Tracking<State, Event>,
  ) {
    this.parking = new Parking(env, tracking.name);
  }

  /** Resolves once every live stream is loaded. */
  async start(): Promise<Service> {
    const { category } = this.tracking.fold.kind;
    // A notice that cannot be applied now is found again by the sweep.
    const watch = this.env.bus.watch({ category }, (notice) => void this.receive(notice).catch(() => {}));
    const sweeper = await startSweeper(this.env, {
      consumer: this.tracking.name,
      category,
      parking: this.parking,
      restore: () => this.restore(),
      catchUp: (heads) => this.receiveAll(heads),
      checkpoint: () => this.checkpoint(),
    });
    return {
      stop: async () => {
        await Promise.all([watch.close(), sweeper.stop()]);
        await this.settled();
      },
    };
  }

  /** Resolves once every notice that has arrived so far is applied. */
  settled(): Promise<void> {
    return this.turns.settled();
  }

  private receiveAll(heads: StreamHead[]): Promise<void> {
    // A state that is being replayed may yet be dropped, so only a stream at rest can be passed over.
    const news = heads.filter((head) => this.turns.isTaken(streamName(head)) || this.isNews(head));
    return inBatches(news, (batch) => Promise.all(batch.map((head) => this.receive(head))));
  }

  private isNews(head: StreamHead, name = streamName(head)): boolean {
    return head.version > (this.live.get(name)?.version ?? this.idle.get(name) ?? 0);
  }

  private receive(notice: Notice, name = streamName(notice)): Promise<void> {
    const { fold } = this.tracking;
    return this.turns.take(name, async () => {
      if (!this.isNews(notice, name)) return;
      const folded = this.live.get(name) ?? unfolded(fold, notice);
      try {
        if (!applyNotices(fold, folded, [notice])) await replay(this.env, fold, folded, notice.version);
        // All of an erased stream is dropped in the end, and an old mark may outlast it.
        if (folded.version === 0) return this.forget(name, notice);
        this.keep(name, folded);
      } catch (error) {
        this.live.delete(name);
        this.tracking.dropped(folded.state);
        return this.parking.park(notice, error);
      }
      if (this.parking.has(notice)) await this.unpark(name, folded);
    });
  }

  /** The stored cursor may be past the stream, so its mark cannot wait for the next checkpoint. */
  private async unpark(name: string, folded: Folded<State>): Promise<void> {
    const mark = this.unmarked.get(name);
    if (mark?.live) {
      this.marked.add(name);
      await this.env.views.put(liveStreams, [this.rowOf(mark)]);
    }
    await this.parking.unpark(folded);
  }

  private keep(name: string, folded: Folded<State>): void {
    const isGone = folded.erased !== undefined && folded.erased.pending === undefined;
    const live = !isGone && this.tracking.isLive(folded.state);
    if (live) {
      this.live.set(name, folded);
    } else {
      this.live.delete(name);
      this.idle.set(name, folded.version);
    }
    if (live || this.marked.has(name)) {
      const head = { ...folded.stream, version: folded.version };
      this.unmarked.set(name, { consumer: this.tracking.name, head, live });
    } else {
      this.unmarked.delete(name);
    }
    this.tracking.changed(folded);
  }

  private forget(name: string, { org, category, key, version }: StreamHead): void {
    if (!this.marked.has(name)) return;
    const head = { org, category, key, version };
    this.unmarked.set(name, { consumer: this.tracking.name, head, live: false });
  }

  private async restore(): Promise<void> {
    const heads: StreamHead[] = [];
    const load = (): Promise<unknown> => Promise.all(heads.splice(0).map((head) => this.restoreOne(head)));
    for await (const { body } of this.env.views.all(liveStreams, `${this.tracking.name}/`)) {
      if (body.live && heads.push(body.head) === HEADS_AT_ONCE) await load();
    }
    await load();
  }

  private async restoreOne(head: StreamHead): Promise<void> {
    const name = streamName(head);
    this.marked.add(name);
    await this.receive(head, name);
    // A stream that has not moved has its mark already.
    const mark = this.unmarked.get(name);
    if (mark?.live && mark.head.version === head.version) this.unmarked.delete(name);
  }

  private async checkpoint(): Promise<void> {
    const marks = this.unmarked;
    this.unmarked = new Map();
    for (const [name, { live }] of marks) {
      if (live) this.marked.add(name);
      else this.marked.delete(name);
    }
    try {
      await this.env.views.put(liveStreams, [...marks.values()].map(this.rowOf, this));
    } catch (error) {
      this.unmarked = new Map([...marks, ...this.unmarked]);
      throw error;
    }
  }

  private rowOf(mark: Mark): Row<Mark> {
    const { org, key, version } = mark.head;
    const id = `${mark.consumer}/${key}`;
    const discard_after_ms = mark.live ? undefined : this.env.clock.now() + KEEP_IDLE_ROW_MS;
    return { org, id, version, sort: id, body: mark, discard_after_ms };
  }
}
