import { hash, randomBytes } from 'node:crypto';
import type { Tracer } from './tracer.ts';

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/;
/** W3C asks that at least this much be passed on. */
const MAX_TRACESTATE_CHARACTERS = 512;

/** A W3C trace context. */
export interface TraceContext {
  traceId: string;
  spanId: string;
  flags: string;
  /** The `tracestate`: what tracing vendors pass along a trace. */
  state?: string;
}

/** What all the spans of a trace share. */
export type Trace = Omit<TraceContext, 'spanId'>;

/** A `tracestate` counts only beside a valid `traceparent`. */
export function parseTraceparent(header: unknown, tracestate?: unknown): TraceContext | undefined {
  const [, traceId, spanId, flags] = (typeof header === 'string' && TRACEPARENT.exec(header)) || [];
  return traceId && spanId && flags ? { traceId, spanId, flags, state: withinLimit(tracestate) } : undefined;
}

/** Whole entries are dropped from the end, where the oldest are. */
function withinLimit(tracestate: unknown): string | undefined {
  if (typeof tracestate !== 'string') return undefined;
  const end = `${tracestate},`.lastIndexOf(',', MAX_TRACESTATE_CHARACTERS);
  return end > 0 ? tracestate.slice(0, end) : undefined;
}

export function formatTraceparent({ traceId, spanId, flags }: TraceContext): string {
  return `00-${traceId}-${spanId}-${flags}`;
}

export function isSampled({ flags }: TraceContext): boolean {
  return (Number.parseInt(flags, 16) & 1) === 1;
}

/** A span's id follows from the id of what it covers, so any process can name it, even before it is made. */
export function contextOf(trace: Trace, coveredId: string): TraceContext {
  return {
    traceId: trace.traceId,
    spanId: hash('sha256', coveredId, 'hex').slice(0, 16),
    flags: trace.flags,
    state: trace.state,
  };
}

/** The trace of a new run or task. It has one without a tracer too, as its agents may have their own. */
export function beginTrace(
  tracer: Tracer | undefined,
  callers: { traceparent?: string; tracestate?: string },
): Trace {
  const parent = parseTraceparent(callers.traceparent, callers.tracestate);
  return tracer?.begin(parent) ?? parent ?? { traceId: randomBytes(16).toString('hex'), flags: '01' };
}

/** The fields that tie a log line to its trace. */
export function traceFields(traceparent: string | undefined): { trace_id?: string; span_id?: string } {
  const context = parseTraceparent(traceparent);
  return context ? { trace_id: context.traceId, span_id: context.spanId } : {};
}
