import { microUsd, type RunEvent, type Usage, type UsageReport } from '@synod/contracts';
import { attemptOf } from '../lookup.ts';
import type { Lease } from '../state.ts';

/** A report is the lease's total so far, so repeating one adds nothing, and none can lower it. */
function totalAfter(lease: Pick<Lease, 'usage'>, report: UsageReport): Usage {
  return {
    tokens: Math.max(lease.usage.tokens, report?.tokens ?? 0),
    cost_micro_usd: Math.max(lease.usage.cost_micro_usd, microUsd(report?.cost_usd ?? 0)),
    model_calls: Math.max(lease.usage.model_calls, report?.model_calls ?? 0),
  };
}

export function reportUsage(lease: Lease, report: UsageReport): RunEvent[] {
  const news = newsIn(lease, report);
  return news ? [{ type: 'UsageReported', ...attemptOf(lease), ...news }] : [];
}

/** Undefined if the report changes nothing. */
export function newsIn(
  lease: Pick<Lease, 'usage' | 'priced' | 'runner'>,
  report: UsageReport,
): { usage: Usage; priced: boolean } | undefined {
  const usage = totalAfter(lease, report);
  const before = lease.usage;
  const rose =
    usage.tokens > before.tokens ||
    usage.cost_micro_usd > before.cost_micro_usd ||
    usage.model_calls > before.model_calls;
  const wasPriced = lease.priced ?? false;
  // A report without a cost leaves the last one standing, until more has been used.
  const priced = !report?.partial && (report?.cost_usd !== undefined || (wasPriced && !rose));
  // A runner that has started no agent has nothing to put a price on.
  const matters = lease.runner === undefined || usage.model_calls > 0;
  if (!rose && (priced === wasPriced || !matters)) return undefined;
  return { usage, priced };
}
