import type { ExecutorResult, ExecutorUsage } from '../executors/index.ts';

const measures = ['tokens', 'cost_usd', 'model_calls'] as const;
type Amounts = Record<(typeof measures)[number], number>;
export type Spent = Amounts & { partial: boolean };

const NOTHING: Amounts = { tokens: 0, cost_usd: 0, model_calls: 0 };
/** Each report is a stored event. A longer gap would store fewer, and lose more when the runner is killed. */
const REPORT_GAP_MS = 5000;
/**
 * A report that passes the budget ends the lease. The call that passed it may have been the agent's last, so it
 * has this long to give the result that has been paid for. An agent that goes on spends for this long, too.
 */
const LAST_CALL_GRACE_MS = 3000;

/** The CLIs do not all count their requests, so a run of an agent is one call unless it says otherwise. */
function amountsOf(used: ExecutorUsage | undefined): Amounts {
  return {
    tokens: (used?.input_tokens ?? 0) + (used?.output_tokens ?? 0),
    cost_usd: used?.cost_usd ?? 0,
    model_calls: Math.max(1, used?.model_calls ?? 0),
  };
}

function isCostKnown(result: ExecutorResult): boolean {
  if (result.usage) return result.usage.cost_usd !== undefined && !result.isUsagePartial;
  // An agent that never started, or whose provider turned it away, has cost nothing.
  return result.outcome === 'failed' && result.failure.kind !== 'failed';
}

/** What the agents of one lease have used, and when a heartbeat should say so. */
export class Spending {
  private ended: Spent = { ...NOTHING, partial: false };
  private running?: Amounts;
  private hasResult = false;
  private reported = NOTHING;
  private budgetLeft: Partial<Amounts> = {};
  private nextReportAtMs = 0;
  private overSinceMs?: number;

  get total(): Spent {
    const { ended, running } = this;
    if (!running) return ended;
    return {
      tokens: ended.tokens + running.tokens,
      cost_usd: ended.cost_usd + running.cost_usd,
      model_calls: ended.model_calls + running.model_calls,
      partial: true,
    };
  }

  agentStarts(): void {
    this.running = amountsOf(undefined);
    this.hasResult = false;
    this.overSinceMs = undefined;
  }

  agentUsed(usage: ExecutorUsage): void {
    this.running = amountsOf(usage);
  }

  agentAnswered(): void {
    this.hasResult = true;
  }

  agentEnded(result: ExecutorResult): void {
    if (result.usage) this.agentUsed(result.usage);
    this.ended = { ...this.total, partial: this.ended.partial || !isCostKnown(result) };
    this.running = undefined;
  }

  /** What a heartbeat at this moment should carry. Once an agent has its result, the usage goes with that. */
  takeDue(nowMs: number): Spent | undefined {
    const { total, reported, budgetLeft } = this;
    if (!this.running || this.hasResult || measures.every((name) => total[name] <= reported[name]))
      return undefined;
    if (
      measures.some((name) => total[name] - reported[name] > (budgetLeft[name] ?? Number.POSITIVE_INFINITY))
    ) {
      this.overSinceMs ??= nowMs;
      return nowMs >= this.overSinceMs + LAST_CALL_GRACE_MS ? total : undefined;
    }
    if (nowMs < this.nextReportAtMs) return undefined;
    this.nextReportAtMs = nowMs + REPORT_GAP_MS;
    return total;
  }

  heartbeatAnswered(carried: Amounts | undefined, budgetLeft: Partial<Amounts>): void {
    this.reported = carried ?? this.reported;
    this.budgetLeft = budgetLeft;
  }
}
