import { DEFAULT_ORG, type DomainEvent } from '@synod/contracts';
import {
  type Commit,
  type Environment,
  eventsOf,
  inBatches,
  type StreamHead,
  streamName,
  type View,
} from '@synod/eventing';
import { isSampled, type Span, type Tracer } from '@synod/telemetry';
import { LRUCache } from 'lru-cache';
import { SpanOutline, type SpanStory, type TraceSource } from './outline.ts';

const CACHED_STREAMS = 20_000;
const PAGE_COMMITS = 2000;
/** Fewer than make the SDK export by itself, which would hide a failure from the flush. */
const SPANS_AT_ONCE = 400;
/** A stream that has been still for longer is history, which turning tracing on does not export. */
const MOST_LATE_MS = 3_600_000;
/** A stream that moves after this is exported from its start, as no backend will still have its root. */
const KEEP_MARK_MS = 30 * 24 * 3_600_000;

/** A row's version is the last commit whose spans the collector has taken. */
const marks: View<Record<string, never>> = { name: 'trace_marks', filters: [] };
const cursors: View<{ cursor: string }> = { name: 'trace_cursors', filters: [] };

interface Reader {
  outline: SpanOutline;
  story: SpanStory<DomainEvent>;
  version: number;
}

/**
 * Exports the spans of one kind of stream from the store, and notes how far it has come only once the
 * collector has them. So a process that dies, or a collector that is away, delays spans and loses none.
 */
export class TraceExport {
  /** Only readers whose spans are exported. */
  private readonly readers = new LRUCache<string, Reader>({ max: CACHED_STREAMS });
  private cursor: string | undefined;

  constructor(
    private readonly env: Environment,
    private readonly tracer: Tracer,
    private readonly source: TraceSource,
  ) {}

  /** Exports one page of what has changed. Resolves to whether there is more. */
  async advance(): Promise<boolean> {
    const { events, views } = this.env;
    const row = { org: DEFAULT_ORG, id: this.source.kind.category };
    this.cursor ??= (await views.get(cursors, [row]))[0]?.body.cursor;
    const { heads, cursor, more } = await events.scan(row.id, this.cursor);
    const moved = heads.filter((head) => head.version > (this.readers.peek(streamName(head))?.version ?? 0));
    await inBatches(moved, (batch) => this.exportStreams(batch));
    if (heads.length > 0) await views.put(cursors, [{ ...row, version: 0, sort: row.id, body: { cursor } }]);
    this.cursor = cursor;
    return more;
  }

  /** Another replica is exporting, and this one will have to go on from where that gets. */
  forget(): void {
    this.cursor = undefined;
    this.readers.clear();
  }

  private async exportStreams(heads: StreamHead[]): Promise<void> {
    const { views, clock } = this.env;
    const idOf = ({ category, key }: StreamHead): string => `${category}/${key}`;
    const rows = await views.get(
      marks,
      heads.map((head) => ({ org: head.org, id: idOf(head) })),
    );
    const marked = new Map(rows.map(({ org, id, version }) => [`${org}/${id}`, version]));
    const read = await Promise.all(heads.map((head) => this.read(head, marked.get(streamName(head)) ?? 0)));
    const advanced = read.flat();

    const spans = advanced.flatMap((stream) => stream.spans).filter(({ own }) => own && isSampled(own));
    for (let start = 0; start < spans.length; start += SPANS_AT_ONCE) {
      for (const span of spans.slice(start, start + SPANS_AT_ONCE)) this.tracer.record(span);
      await this.tracer.flush();
    }
    const discard_after_ms = clock.now() + KEEP_MARK_MS;
    await views.put(
      marks,
      advanced.map(({ head, reader: { version } }) => {
        const id = idOf(head);
        return { org: head.org, id, version, sort: id, body: {}, discard_after_ms };
      }),
    );
    for (const { head, reader } of advanced) this.readers.set(streamName(head), reader);
  }

  /** The spans that the commits after `mark` finish. Nothing, if the stream is passed over. */
  private async read(
    head: StreamHead,
    mark: number,
  ): Promise<{ head: StreamHead; reader: Reader; spans: Span[] }[]> {
    const { events, clock } = this.env;
    if (head.version <= mark) return [];
    const cached = this.readers.get(streamName(head));
    this.readers.delete(streamName(head));
    if (!cached && mark === 0) {
      const [latest] = await events.read(head, head.version - 1, 1);
      if (latest && latest.at_ms < clock.now() - MOST_LATE_MS) return [];
    }
    const reader = cached ?? this.newReader(head);
    const spans: Span[] = [];
    for (let isWhole = false; !isWhole; ) {
      const commits = await events.read(head, reader.version, PAGE_COMMITS);
      for (const commit of commits) {
        if (!this.tell(reader, commit)) return [];
        const finished = reader.outline.take();
        if (commit.version > mark) spans.push(...finished);
      }
      isWhole = commits.length < PAGE_COMMITS;
    }
    return [{ head, reader, spans }];
  }

  private newReader({ key }: StreamHead): Reader {
    const outline = new SpanOutline();
    return { outline, story: this.source.storyOf(outline, key), version: 0 };
  }

  /** One stream that cannot be read must not hold up the traces of the others. */
  private tell(reader: Reader, commit: Commit): boolean {
    try {
      for (const event of eventsOf(this.source.kind, commit)) reader.story.tell(event, commit);
      reader.version = commit.version;
      return true;
    } catch (error) {
      this.env.log.warn({ err: error, stream: streamName(commit) }, 'A stream could not be traced');
      return false;
    }
  }
}
