import type { Spend, SpendDimension } from '@synod/contracts';
import type { Answer } from '../api/operations.ts';

const DAY_MS = 86_400_000;
/** As many as there are colours. The rest are drawn as one. */
const NAMED_SERIES = 5;

export type Measure = keyof Spend;
type Row = Answer<'reportUsage'>['rows'][number];

export interface Series extends Spend {
  name: string | null;
  /** The number of its colour. All that are drawn as one have the last. */
  colour: number;
}

export interface Day {
  day: string;
  total: number;
  /** By colour. */
  parts: number[];
}

export function dayBefore(day: string, days: number): string {
  return new Date(Date.parse(day) - days * DAY_MS).toISOString().slice(0, 10);
}

/** The rows of a report by day and one more dimension, added up by that, with the largest first. */
export function seriesOf(rows: Row[], by: SpendDimension, measure: Measure): Series[] {
  const sums = new Map<string | null, Spend>();
  for (const row of rows) {
    const { cost_usd = 0, tokens = 0, model_calls = 0 } = sums.get(row[by] ?? null) ?? {};
    sums.set(row[by] ?? null, {
      cost_usd: cost_usd + row.cost_usd,
      tokens: tokens + row.tokens,
      model_calls: model_calls + row.model_calls,
    });
  }
  return [...sums]
    .sort(([, a], [, b]) => b[measure] - a[measure])
    .map(([name, sum], rank) => ({ name, ...sum, colour: Math.min(rank, NAMED_SERIES) }));
}

/** Each of the days up to `last`, also those on which nothing was spent. */
export function daysOf(
  rows: Row[],
  series: Series[],
  { by, measure, last, length }: { by: SpendDimension; measure: Measure; last: string; length: number },
): Day[] {
  const colours = new Map(series.map(({ name, colour }) => [name, colour]));
  const days = new Map<string | undefined, Day>();
  for (let back = length - 1; back >= 0; back--) {
    const day = dayBefore(last, back);
    days.set(day, { day, total: 0, parts: Array(NAMED_SERIES + 1).fill(0) });
  }
  for (const row of rows) {
    const [day, colour] = [days.get(row.day), colours.get(row[by] ?? null) ?? NAMED_SERIES];
    if (!day) continue;
    day.total += row[measure];
    day.parts[colour] = (day.parts[colour] ?? 0) + row[measure];
  }
  return [...days.values()];
}

/** The least round number that is no smaller, for the top of an axis. */
export function roundedUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
