import type { DomainEvent } from '@synod/contracts';
import {
  type Commit,
  type Environment,
  eventsOf,
  inBatches,
  Parking,
  pagesOf,
  type Service,
  type StreamHead,
  sha256,
  startSweeper,
  type View,
} from '@synod/eventing';
import { ExpressionError } from '@synod/harness';
import type { Announcer } from './announcer.ts';
import { KEEP_DELIVERY_MS, type Outbox, type Parcel } from './outbox.ts';
import type { Announcement, Source } from './sources.ts';
import { compileFilter, type Subscription, type Subscriptions } from './subscriptions.ts';

/** A row's version is the last commit of a stream whose deliveries are in the outbox. */
const marks: View<Record<string, never>> = { name: 'notification_marks', filters: [] };

/** The error's own message may quote the event, which the outbox must not keep. */
const FILTER_FAILED = {
  code: 'expression.failed',
  message:
    'The filter gave neither true nor false. It may read a field that this event lacks: test for that with has().',
};

const filters = new WeakMap<Subscription, ReturnType<typeof compileFilter>>();

function verdictOf(subscription: Subscription, { team, notification }: Announcement): boolean | 'error' {
  const { view } = subscription;
  if (view.team !== null && view.team !== team) return false;
  if (view.filter === null) return true;
  try {
    const filter = filters.get(subscription) ?? compileFilter(view.filter);
    filters.set(subscription, filter);
    return filter({ ...notification });
  } catch (error) {
    if (error instanceof ExpressionError) return 'error';
    throw error;
  }
}

export interface CollectorParts {
  env: Environment;
  subscriptions: Subscriptions;
  announcer: Announcer;
  outbox: Outbox;
  /** Hears that an organisation has new deliveries. */
  onFound(org: string): void;
}

/**
 * Finds in the store the events of one kind of stream that someone subscribes to. Nothing that writes them waits for
 * it, and a delivery's id follows from its event, so replicas and restarts may find one twice.
 */
export class Collector {
  private readonly consumer: string;
  private readonly parking: Parking;

  constructor(
    private readonly parts: CollectorParts,
    private readonly source: Source,
  ) {
    this.consumer = `notifications_${source.kind.category}`;
    this.parking = new Parking(parts.env, this.consumer);
  }

  /** Resolves once it has caught up. */
  start(): Promise<Service> {
    const { consumer, parking } = this;
    return startSweeper(this.parts.env, {
      consumer,
      category: this.source.kind.category,
      parking,
      catchUp: (heads) => {
        const byOrg = new Map(heads.map(({ org }) => [org, [] as StreamHead[]]));
        for (const head of heads) byOrg.get(head.org)?.push(head);
        return inBatches([...byOrg], (batch) =>
          Promise.all(batch.map(([org, own]) => this.catchUp(org, own))),
        );
      },
    });
  }

  private async catchUp(org: string, heads: StreamHead[]): Promise<void> {
    const types = Object.values(this.source.types);
    const interested = (await this.parts.subscriptions.all(org)).filter(({ view }) =>
      view.events.some((type) => types.includes(type)),
    );
    if (interested.length > 0) return inBatches(heads, (batch) => this.collect(org, batch, interested));
    for (const head of heads) await this.unpark(head);
  }

  private async collect(org: string, heads: StreamHead[], interested: Subscription[]): Promise<void> {
    const { env, outbox, onFound } = this.parts;
    const idOf = ({ category, key }: StreamHead): string => `${category}/${key}`;
    const rows = await env.views.get(
      marks,
      heads.map((head) => ({ org, id: idOf(head) })),
    );
    const marked = new Map(rows.map(({ id, version }) => [id, version]));
    const reads = heads
      .map((head) => ({ head, mark: marked.get(idOf(head)) ?? 0 }))
      .filter(({ head, mark }) => head.version > mark)
      .map(({ head, mark }) =>
        this.read(head, mark, interested).catch((error) => this.parking.park(head, error)),
      );
    const read = (await Promise.all(reads)).flatMap((each) => each ?? []);
    const found = read.flatMap(({ parcels }) => parcels);
    if (found.length > 0) {
      await outbox.put(found);
      onFound(org);
    }
    // A mark may go when a delivery may, since an event that old is not announced.
    const discard_after_ms = env.clock.now() + KEEP_DELIVERY_MS;
    const reached = read.map(({ head }) => ({
      org,
      id: idOf(head),
      version: head.version,
      sort: idOf(head),
      body: {},
      discard_after_ms,
    }));
    if (reached.length > 0) await env.views.put(marks, reached);
    for (const { head } of read) await this.unpark(head);
  }

  private async unpark({ version, ...stream }: StreamHead): Promise<void> {
    if (this.parking.has(stream)) await this.parking.unpark({ stream, version, state: null });
  }

  private async read(
    head: StreamHead,
    mark: number,
    interested: Subscription[],
  ): Promise<{ head: StreamHead; parcels: Parcel[] }> {
    const parcels: Parcel[] = [];
    let version = mark;
    for await (const commits of pagesOf(this.parts.env, head, mark)) {
      for (const commit of commits) {
        for (const [index, event] of eventsOf(this.source.kind, commit).entries())
          if (event.type in this.source.types)
            parcels.push(...(await this.parcelsOf(event, index, commit, interested)));
        version = commit.version;
      }
    }
    return { head: { ...head, version }, parcels };
  }

  private async parcelsOf(
    event: DomainEvent,
    index: number,
    commit: Commit,
    interested: Subscription[],
  ): Promise<Parcel[]> {
    const { env, announcer } = this.parts;
    const { org, category, key, version, at_ms } = commit;
    const nowMs = env.clock.now();
    const type = this.source.types[event.type];
    if (!type || at_ms <= nowMs - KEEP_DELIVERY_MS) return [];
    const due = interested.filter(({ since_ms }) => at_ms >= (since_ms[type] ?? Number.POSITIVE_INFINITY));
    const announcement = due.length > 0 && (await announcer.of(this.source, event, commit));
    if (!announcement) return [];
    return due.flatMap((subscription) => {
      const verdict = verdictOf(subscription, announcement);
      if (verdict === false) return [];
      return {
        id: `msg_${sha256([subscription.id, category, key, version, index].join('/')).slice(0, 32)}`,
        subscription_id: subscription.id,
        type,
        about: announcement.about,
        event: { org, category, key, version, index },
        at_ms,
        found_at_ms: nowMs,
        tried_at_ms: null,
        due_at_ms: at_ms,
        attempts: 0,
        response_status: null,
        ...(verdict === 'error'
          ? { status: 'failed', error: FILTER_FAILED }
          : { status: 'pending', error: null }),
      };
    });
  }
}
