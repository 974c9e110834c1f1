import { contextOf, formatTraceparent } from '@synod/telemetry';
import type { Run } from './state.ts';

/** Names the span of the run, or of one of its leases. The projector makes that span from the events. */
export function traceparentOf(run: Run, coveredId: string): string {
  const { trace_id: traceId, trace_flags: flags } = run.created;
  return formatTraceparent(contextOf({ traceId, flags }, coveredId));
}
