import { contextOf, formatTraceparent, parseTraceparent } from '@synod/telemetry';
import type { Task } from './state.ts';

/** Names the span of the task's latest lease. */
export function attemptTraceparentOf({ traceparent, lease }: Task): string | undefined {
  const root = parseTraceparent(traceparent);
  return root && lease && formatTraceparent(contextOf(root, lease.token_hash));
}
