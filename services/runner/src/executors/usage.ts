import type { UsageFact } from './agent.ts';
import type { Counts, ExecutorUsage } from './executor.ts';
import { estimateCost, type PriceTable, priceOf } from './prices.ts';

type FactOf<Type> = Extract<UsageFact, { type: Type }>;
type ByModel = [model: string | undefined, counts: Counts][];

export const NOTHING_USED: Counts = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };

function combine(a: Counts, b: Counts, by: (a: number, b: number) => number): Counts {
  return {
    input_tokens: by(a.input_tokens, b.input_tokens),
    cached_input_tokens: by(a.cached_input_tokens, b.cached_input_tokens),
    output_tokens: by(a.output_tokens, b.output_tokens),
  };
}

export function sumOf(parts: Counts[]): Counts {
  return parts.reduce((sum, part) => combine(sum, part, (a, b) => a + b), NOTHING_USED);
}

function isNothing({ input_tokens, output_tokens }: Counts): boolean {
  return input_tokens + output_tokens === 0;
}

/** Takes the thread's earlier runs out. A total that has fallen shows that the CLI counted from zero again. */
function ownCounts({ counts, cumulative = [] }: FactOf<'counted'>, before: Counts): Counts {
  const own = { ...counts };
  if (cumulative.some((name) => (counts[name] ?? 0) < (before[name] ?? 0))) return own;
  for (const name of cumulative) {
    const total = counts[name];
    if (total !== undefined) own[name] = total - (before[name] ?? 0);
  }
  return own;
}

/** An estimate that leaves a model out would mislead, so there is one only when every model has a price. */
function estimate(byModel: ByModel, prices: PriceTable): number | undefined {
  let sum = 0;
  for (const [model = '', counts] of byModel) {
    const rates = priceOf(model, prices);
    if (rates) sum += estimateCost(counts, rates);
    else if (!isNothing(counts)) return undefined;
  }
  return sum;
}

/** What one run of an agent has used: by its single model calls while it runs, and by its own count at the end. */
export class Tally {
  private readonly calls = new Map<string, FactOf<'called'>>();
  private readonly earlierCalls = new Set<string>();
  private counted?: FactOf<'counted'>;

  /** `before` is what the CLI had counted when it last gave a result for the thread. */
  constructor(
    private readonly prices: PriceTable,
    private before: Counts = NOTHING_USED,
  ) {}

  /** Takes what the thread's journal held before this run. */
  recall(fact: UsageFact): void {
    if (fact.type === 'called') this.earlierCalls.add(fact.id);
    if (fact.type === 'saved') this.before = fact.totals;
  }

  take(fact: UsageFact): void {
    if (fact.type === 'counted') this.counted = fact;
    if (fact.type !== 'called' || this.earlierCalls.has(fact.id) || isNothing(fact.counts)) return;
    // A call is told of several times, and its output grows in between.
    const known = this.calls.get(fact.id)?.counts ?? NOTHING_USED;
    this.calls.set(fact.id, { ...fact, counts: combine(known, fact.counts, Math.max) });
  }

  /** For the thread's next run. One that fails before it has loaded the thread reports zeros, which are not these. */
  get totals(): Counts {
    return this.counted && !isNothing(this.counted.counts) ? this.counted.counts : this.before;
  }

  /** `named` is the model that the CLI or the caller named. */
  usage(named: string | undefined): ExecutorUsage | undefined {
    const calls: ByModel = [...this.calls.values()].map(({ model, counts }) => [model ?? named, counts]);
    const model = named ?? calls[0]?.[0];
    const called = sumOf(calls.map(([, counts]) => counts));
    const { counted } = this;
    if (calls.length > 0 && (!counted || counted.lacksSubagents || isNothing(counted.counts)))
      return this.priced(called, calls, model);
    if (!counted) return undefined;
    const own = ownCounts(counted, this.before);
    const counts = { ...own, ...combine(own, called, Math.max) };
    return this.priced(counts, counted.byModel?.length ? counted.byModel : [[model, counts]], model);
  }

  private priced({ cost_usd: reported, ...tokens }: Counts, byModel: ByModel, model?: string): ExecutorUsage {
    const cost = reported ?? estimate(byModel, this.prices);
    return {
      ...tokens,
      ...(cost !== undefined && { cost_usd: Math.round(cost * 1e6) / 1e6 }),
      estimated: reported === undefined && cost !== undefined,
      ...(model && { model }),
    };
  }
}
