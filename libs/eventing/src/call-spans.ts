import { type Call, findOperation, isRefusal, type ServiceName } from '@synod/contracts';
import { parseTraceparent, type Span, type TraceContext } from '@synod/telemetry';
import type { Environment } from './service.ts';

/** A call that was allowed to wait and took longer than this is taken to have waited. */
const LONGEST_WORK_MS = 1000;
const HEARTBEAT = /heartbeat|renew/;

export type CallEnd = { result: unknown } | { error: unknown };

export interface EndedCall {
  name: string;
  readOnly: boolean;
  waitMs: number;
  startMs: number;
  endMs: number;
  end: CallEnd;
}

type Grant = { claimed?: boolean; traceparent?: string; job?: { traceparent?: string } | null };

export function isHeartbeat(operation: string): boolean {
  return HEARTBEAT.test(operation);
}

/** The attempt that a claim began. */
export function grantedIn(end: CallEnd): TraceContext | undefined {
  const grant = 'result' in end ? (end.result as Grant) : undefined;
  return parseTraceparent(grant?.traceparent ?? grant?.job?.traceparent);
}

/**
 * What every span of a call has. Heartbeats and empty polls have none. A call that waited shrinks to an
 * instant: a claim to its end, when it got its work, and any other to its start.
 */
export function timingOf(call: EndedCall): Pick<Span, 'startMs' | 'endMs' | 'error'> | undefined {
  const { name, readOnly, waitMs, startMs, endMs, end } = call;
  const grant = 'result' in end ? (end.result as Grant) : undefined;
  if (isHeartbeat(name) || grant?.claimed === false || grant?.job === null) return undefined;
  const error = 'error' in end ? (isRefusal(end.error) ? end.error.code : 'internal') : undefined;
  if (waitMs === 0) return { startMs, endMs, error };
  if (readOnly) return undefined;
  if (endMs - startMs <= LONGEST_WORK_MS) return { startMs, endMs, error };
  const atMs = grantedIn(end) ? endMs : startMs;
  return { startMs: atMs, endMs: atMs, error };
}

/**
 * A service's part of a call. It lies beside the gateway's span and not under it, since a gateway
 * that is killed takes its last spans with it.
 */
export function recordServed(
  { tracer, clock }: Environment,
  service: ServiceName,
  call: Call,
  served: Omit<EndedCall, 'readOnly' | 'endMs'>,
): void {
  const op = findOperation(served.name);
  const parent = grantedIn(served.end) ?? parseTraceparent(call.traceparent, call.tracestate);
  const timing = op && timingOf({ ...served, readOnly: op.readOnly === true, endMs: clock.now() });
  if (!parent || !timing) return;
  const attributes = {
    'messaging.system': 'synod',
    'messaging.operation.type': 'process',
    'messaging.operation.name': 'process',
    'messaging.destination.name': service,
    'synod.operation': served.name,
  };
  tracer?.record({ name: `process ${service}`, kind: 'consumer', parent, attributes, ...timing });
}
