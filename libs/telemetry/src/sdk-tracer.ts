import { randomBytes } from 'node:crypto';
import * as api from '@opentelemetry/api';
import { isSampled, type TraceContext } from './trace-context.ts';
import type { Span, Tracer } from './tracer.ts';

const kinds = { server: api.SpanKind.SERVER, consumer: api.SpanKind.CONSUMER, client: api.SpanKind.CLIENT };

/** The SDK takes a span's ids only from its generator, so this one can be told what to give next. */
export class ChosenIds {
  next: TraceContext | undefined;

  generateTraceId(): string {
    return this.next?.traceId ?? randomBytes(16).toString('hex');
  }

  generateSpanId(): string {
    return this.next?.spanId ?? randomBytes(8).toString('hex');
  }
}

export type FlushableProvider = api.TracerProvider & { forceFlush(): Promise<void> };

function spanContextOf(context: TraceContext): api.SpanContext {
  const traceFlags = isSampled(context) ? api.TraceFlags.SAMPLED : api.TraceFlags.NONE;
  const traceState = context.state === undefined ? undefined : api.createTraceState(context.state);
  return { traceId: context.traceId, spanId: context.spanId, traceFlags, traceState };
}

function under(parent: TraceContext | undefined): api.Context {
  return parent ? api.trace.setSpanContext(api.ROOT_CONTEXT, spanContextOf(parent)) : api.ROOT_CONTEXT;
}

export function sdkTracer(provider: FlushableProvider, ids: ChosenIds, version: string): Tracer {
  const tracer = provider.getTracer('synod', version);
  return {
    record({ name, kind, parent, own, link, startMs, endMs, attributes, error }: Span) {
      const options = {
        kind: kind && kinds[kind],
        startTime: new Date(startMs),
        attributes: { ...attributes, 'error.type': error },
        links: link && [{ context: spanContextOf(link) }],
      };
      ids.next = own;
      const span = tracer.startSpan(name, options, under(parent));
      ids.next = undefined;
      if (error) span.setStatus({ code: api.SpanStatusCode.ERROR });
      // The two times may come from two machines' clocks.
      span.end(new Date(Math.max(startMs, endMs)));
    },
    begin(parent) {
      // A span that is never ended is never exported. It only draws the sampler's decision.
      const { traceId, traceFlags } = tracer.startSpan('begin', {}, under(parent)).spanContext();
      return { traceId, flags: traceFlags & api.TraceFlags.SAMPLED ? '01' : '00' };
    },
    flush: () => provider.forceFlush(),
  };
}
