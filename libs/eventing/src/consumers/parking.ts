import { type StreamHead, type StreamRef, streamName } from '../ports/event-store.ts';
import type { View } from '../ports/view-store.ts';
import type { Folded } from '../replay.ts';
import type { Environment } from '../service.ts';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;
/** Past any real version, so that all of a stream is read. */
const WHOLE_STREAM = Number.MAX_SAFE_INTEGER;
/** Long enough that no write of an older version is still on its way. */
const KEEP_UNPARKED_ROW_MS = 3_600_000;

const parkedStreams: View<{ consumer: string; head: StreamHead; parked: boolean }> = {
  name: 'parked_streams',
  filters: [],
};

/** The streams that a consumer could not process. They are stored, so that its sweep may move on past them. */
export class Parking {
  private readonly parked = new Map<string, { head: StreamHead; gapMs: number; retryAtMs: number }>();

  constructor(
    private readonly env: Environment,
    private readonly consumer: string,
  ) {
    env.metrics.parkedStreams.follow({ consumer }, () => this.parked.size);
  }

  async load(): Promise<void> {
    for await (const { body } of this.env.views.all(parkedStreams)) {
      if (body.consumer !== this.consumer || !body.parked) continue;
      this.parked.set(streamName(body.head), { head: body.head, gapMs: FIRST_RETRY_MS, retryAtMs: 0 });
    }
  }

  /** Throws when the store is away: that is an outage, and no fault of the stream. */
  async park({ org, category, key, version: tried }: StreamHead, cause: unknown): Promise<void> {
    const version = tried === WHOLE_STREAM ? 0 : tried;
    const stream = streamName({ org, category, key });
    const before = this.parked.get(stream);
    const isNews = !before || version > before.head.version;
    const head = isNews ? { org, category, key, version } : before.head;
    if (isNews) await this.record(head, true);
    if (!before) this.env.log.error({ err: cause, consumer: this.consumer, stream }, 'A stream was parked');
    const gapMs = before ? Math.min(before.gapMs * 2, LAST_RETRY_MS) : FIRST_RETRY_MS;
    this.parked.set(stream, { head, gapMs, retryAtMs: this.env.clock.monotonic() + gapMs });
  }

  get isEmpty(): boolean {
    return this.parked.size === 0;
  }

  has(stream: StreamRef): boolean {
    return this.parked.size > 0 && this.parked.has(streamName(stream));
  }

  /** Call it once a restart would find what the consumer has made of the stream. */
  async unpark({ stream, version }: Folded<unknown>): Promise<void> {
    const name = streamName(stream);
    if (version < (this.parked.get(name)?.head.version ?? 0)) return;
    await this.record({ ...stream, version }, false);
    this.parked.delete(name);
    this.env.log.info({ consumer: this.consumer, stream: name }, 'A parked stream was processed');
  }

  /** The streams to try again. */
  due(): StreamHead[] {
    const nowMs = this.env.clock.monotonic();
    return [...this.parked.values()]
      .filter(({ retryAtMs }) => retryAtMs <= nowMs)
      .map(({ head }) => ({ ...head, version: WHOLE_STREAM }));
  }

  /** Replicas share the row. Its version keeps one from unparking a commit that only another has tried. */
  private record(head: StreamHead, parked: boolean): Promise<void> {
    const { consumer, env } = this;
    const id = `${consumer}/${head.key}`;
    const discard_after_ms = parked ? undefined : env.clock.now() + KEEP_UNPARKED_ROW_MS;
    const body = { consumer, head, parked };
    return env.views.put(parkedStreams, [
      { org: head.org, id, version: head.version, sort: id, body, discard_after_ms },
    ]);
  }
}
