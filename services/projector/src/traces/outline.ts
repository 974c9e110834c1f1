import type { DomainEvent, StreamKind } from '@synod/contracts';
import type { Commit } from '@synod/eventing';
import { type Attributes, contextOf, parseTraceparent, type Span, type Trace } from '@synod/telemetry';

/** Reads one stream's events in order, and draws its spans. */
export interface SpanStory<Event extends DomainEvent> {
  tell(event: Event, commit: Commit): void;
}

export interface TraceSource<Event extends DomainEvent = DomainEvent> {
  kind: StreamKind<Event>;
  storyOf(outline: SpanOutline, key: string): SpanStory<Event>;
}

export interface SpanEnding {
  outcome?: string;
  error?: string;
  attributes?: Attributes;
}

/** One trace in the making. A span is known by the id of what it covers, and is finished when that ends. */
export class SpanOutline {
  private trace?: Trace;
  private shared: Attributes = {};
  private readonly open = new Map<string, Span>();
  private finished: Span[] = [];

  /** The root is finished at once, so it is there before any of its children. `linksTo` is a traceparent. */
  begin(
    trace: Trace,
    id: string,
    first: Commit,
    name: string,
    attributes: Attributes,
    linksTo?: string,
  ): void {
    this.trace = { ...trace, state: first.tracestate };
    this.shared = { 'synod.org': first.org, 'synod.team': attributes['synod.team'], 'synod.run_id': id };
    const own = contextOf(trace, id);
    // A commit that no caller traced names the root itself.
    const callers = parseTraceparent(first.traceparent, first.tracestate);
    const parent = callers && callers.spanId !== own.spanId ? { ...callers, flags: trace.flags } : undefined;
    const times = { startMs: first.at_ms, endMs: first.at_ms };
    const link = parseTraceparent(linksTo);
    this.finished.push({ name, own, parent, link, ...times, attributes: { ...this.shared, ...attributes } });
  }

  start(id: string, parentId: string, name: string, startMs: number, attributes: Attributes = {}): void {
    if (!this.trace) return;
    const [own, parent] = [contextOf(this.trace, id), contextOf(this.trace, parentId)];
    this.open.set(id, {
      name,
      own,
      parent,
      startMs,
      endMs: startMs,
      attributes: { ...this.shared, ...attributes },
    });
  }

  note(id: string, attributes: Attributes): void {
    const span = this.open.get(id);
    if (span) Object.assign(span.attributes, attributes);
  }

  /** Does nothing unless the span is open. */
  end(id: string, endMs: number, { outcome, error, attributes }: SpanEnding = {}): void {
    const span = this.open.get(id);
    if (!span) return;
    this.open.delete(id);
    this.finished.push({
      ...span,
      endMs,
      error,
      attributes: { ...span.attributes, ...attributes, 'synod.outcome': outcome },
    });
  }

  /** The spans that have been finished since it was last asked. */
  take(): Span[] {
    const spans = this.finished;
    this.finished = [];
    return spans;
  }
}

export function agentAttributes(name: string): Attributes {
  return { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name };
}
