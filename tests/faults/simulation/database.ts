import { Readable } from 'node:stream';
import type { BlobStore, Commit, EventStore, ViewStore } from '@synod/eventing';
import type { Random } from '../random.ts';
import type { Host } from './host.ts';
import { MemoryEvents, MemoryViews } from './memory.ts';
import type { Scheduler } from './scheduler.ts';
import type { Weather } from './weather.ts';

/** A write that its caller has given up on may take effect this much later. */
const LATEST_WRITE_MS = 4000;

/** The stores, at the far end of a bad connection. */
export class Database {
  private readonly events = new MemoryEvents();
  private readonly views = new MemoryViews();
  /** By id. The load has one organisation. */
  private readonly blobs = new Map<string, Uint8Array>();
  private downUntilMs = 0;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly random: Random,
    private readonly weather: Weather,
  ) {}

  goDown(forMs: number): void {
    this.downUntilMs = this.scheduler.now() + forMs;
  }

  placesWith(text: string): string[] {
    const blobs = [...this.blobs].filter(([, bytes]) => Buffer.from(bytes).includes(text));
    return [...this.events.placesWith(text), ...this.views.placesWith(text), ...blobs.map(([id]) => id)];
  }

  /** `onStored` hears of each commit at the moment that it takes effect, before its writer does. */
  storesOf(
    host: Host,
    onStored: (commit: Commit) => void,
  ): { events: EventStore; views: ViewStore; blobs: BlobStore } {
    const { events, views, blobs } = this;
    const read = <Result>(act: () => Result): Promise<Result> => this.read(host, act);
    const write = <Result>(act: () => Result): Promise<Result> => this.write(host, act);
    const append = (commit: Commit): Promise<'stored' | 'conflict'> => {
      const json = JSON.stringify(commit);
      return write(() => {
        const outcome = events.append(json);
        if (outcome === 'stored') onStored(commit);
        return outcome;
      });
    };
    return {
      events: {
        append,
        // One at a time, so that a fault can fall between two of them.
        async appendInOrder(commits) {
          let stored = 0;
          while (stored < commits.length && (await append(commits[stored] as Commit)) === 'stored') stored++;
          return stored;
        },
        read: (stream, afterVersion, limit) => read(() => events.read(stream, afterVersion, limit)),
        findByIdempotencyKey: (...args) => read(() => events.findByIdempotencyKey(...args)),
        scan: (...args) => read(() => events.scan(...args)),
        purge: (...args) => write(() => events.purge(...args)),
        dropThrough: () => Promise.reject(new Error('Nothing in a simulation is old enough to be dropped.')),
        scrub: () => write(() => undefined),
        streamOfStray: () => read(() => undefined),
        ping: () => read(() => undefined),
      },
      views: {
        put(view, rows) {
          const sent = structuredClone(rows);
          return write(() => views.put(view, sent));
        },
        get: (view, refs) => read(() => views.get(view, refs)),
        list: (view, query) => read(() => views.list(view, query)),
        sum: (view, query) => read(() => views.sum(view, query)),
        async *all(view, idPrefix = '') {
          yield* await read(() => views.all(view).filter(({ id }) => id.startsWith(idPrefix)));
        },
        remove: (view, refs) => write(() => views.remove(view, refs)),
      },
      blobs: {
        put: ({ id }, content) => write(() => void blobs.set(id, content as Uint8Array)),
        open: ({ id }, range) =>
          read(() => {
            const bytes = blobs.get(id)?.subarray(range?.start, range?.end);
            return bytes && Readable.from([bytes]);
          }),
        remove: ({ id }) => write(() => void blobs.delete(id)),
        startingWith: ({ org, id: prefix }) =>
          read(() => [...blobs.keys()].filter((id) => id.startsWith(prefix)).map((id) => ({ org, id }))),
        // Nothing in a simulation is old enough to be collected.
        async *storedIn() {},
        dropUnfinished: () => write(() => undefined),
      },
    };
  }

  private read<Result>(host: Host, act: () => Result): Promise<Result> {
    return this.weather.brings('failedRead') ? this.fail(host) : this.roundTrip(host, act);
  }

  /** A write that fails may have happened already, may happen later, or may never. */
  private write<Result>(host: Host, act: () => Result): Promise<Result> {
    if (!this.weather.brings('unknownWrite')) return this.roundTrip(host, act);
    const delayMs = this.random.pick([0, this.random.between(0, LATEST_WRITE_MS), undefined]);
    if (delayMs !== undefined) this.scheduler.after(delayMs, act);
    return this.fail(host);
  }

  /** What was sent takes effect even if its sender dies. */
  private roundTrip<Result>(host: Host, act: () => Result): Promise<Result> {
    if (this.scheduler.now() < this.downUntilMs) return this.fail(host);
    return new Promise((resolve) =>
      this.scheduler.after(this.weather.delayMs(), () => {
        const result = act();
        host.after(this.weather.delayMs(), () => resolve(result));
      }),
    );
  }

  private fail(host: Host): Promise<never> {
    const error = new Error('The database did not answer.');
    return new Promise((_resolve, reject) => host.after(this.random.between(1, 300), () => reject(error)));
  }
}
