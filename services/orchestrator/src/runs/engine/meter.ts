import { hasEnded, MICRO_USD, type RunEvent } from '@synod/contracts';
import type { Metrics } from '@synod/telemetry';
import type { CommitMeter } from '../../metered.ts';
import { itemOf } from '../lookup.ts';
import type { RunStream } from './aggregate.ts';

const kind = 'run';
const queue = 'work';

export function runMeter(metrics: Metrics): CommitMeter<RunStream, RunEvent> {
  // An alert on a rate misses the first step of a series that did not start at zero.
  for (const status of ['completed', 'failed', 'cancelled']) metrics.runsEnded.inc({ kind, status }, 0);
  for (const reason of ['expired', 'timed_out']) metrics.leaseExpiries.inc({ queue, reason }, 0);
  for (const spent of [metrics.spentTokens, metrics.spentUsd]) spent.inc({ kind }, 0);

  return ({ run: before }, nowMs) => {
    const { tokens = 0, cost_micro_usd = 0 } = before?.usage ?? {};
    return ({ run }, events) => {
      if (!run) return () => {};
      const moreTokens = run.usage.tokens - tokens;
      const moreMicroUsd = run.usage.cost_micro_usd - cost_micro_usd;
      const waitsMs = events.flatMap((event) =>
        event.type === 'LeaseGranted' ? nowMs - itemOf(run, event.work_item_id).offered_at_ms : [],
      );
      return () => {
        if (moreTokens > 0) metrics.spentTokens.inc({ kind }, moreTokens);
        if (moreMicroUsd > 0) metrics.spentUsd.inc({ kind }, moreMicroUsd / MICRO_USD);
        for (const waitMs of waitsMs) metrics.claimSeconds.observe({ queue }, Math.max(0, waitMs) / 1000);
        for (const event of events) {
          if (event.type === 'LeaseExpired') metrics.leaseExpiries.inc({ queue, reason: event.reason });
          if (event.type === 'RunStatusChanged' && hasEnded(event.status)) {
            metrics.runsEnded.inc({ kind, status: event.status });
          }
        }
      };
    };
  };
}
