import {
  boundOf,
  dayOf,
  type Input,
  limitExceeded,
  limits,
  MICRO_USD,
  type Output,
  type Reach,
  Refusal,
  type reportUsage,
  type Spend,
  teamFilter,
  type Usage,
} from '@synod/contracts';
import type { ViewStore } from '@synod/eventing';
import { labelledSpendView } from '../projections/labelled-spend.ts';
import { labelPairsOf } from '../projections/run-rows.ts';
import { NOTHING, plus } from '../spending.ts';
import { sumsView } from './views.ts';

type Report = Output<typeof reportUsage>;

export function checkPeriod(fromMs: number | undefined, toMs: number | undefined): void {
  if (fromMs === undefined || toMs === undefined || fromMs <= toMs) return;
  throw new Refusal('input.invalid', 'The period ends before it begins.', 'Swap from and to.');
}

export async function report(
  views: ViewStore,
  reach: Reach,
  input: Input<typeof reportUsage>,
): Promise<Report> {
  const [fromMs, toMs] = [input.from, input.to].map((day) => (day === undefined ? undefined : boundOf(day)));
  checkPeriod(fromMs, toMs);
  const pairs = labelPairsOf(input.labels ?? {});
  const where = { team: teamFilter(reach, input.team) };
  const by = [...new Set(input.group_by)];
  const query = {
    org: reach.org,
    by,
    // A row's place is its day, a dot and more. A slash sorts just after a dot.
    above: fromMs === undefined ? undefined : dayOf(fromMs),
    below: toMs === undefined ? undefined : `${dayOf(toMs)}/`,
  };
  const sums = await (pairs.length === 0
    ? views.sum(sumsView, { ...query, where })
    : views.sum(labelledSpendView, { ...query, where: { ...where, label_pairs: { all: pairs } } }));
  if (sums.length > limits.report_rows.max) throw limitExceeded('report_rows', 'The number of rows');

  const rows = sums.map(({ group, amounts }) => ({ ...group, ...spendOf(amounts as Usage) }));
  const total = sums.reduce((sum, { amounts }) => plus(sum, amounts as Usage), NOTHING);
  return { rows: rows.sort(inOrder), total: spendOf(total) };
}

function spendOf({ cost_micro_usd, tokens, model_calls }: Usage): Spend {
  return { cost_usd: cost_micro_usd / MICRO_USD, tokens, model_calls };
}

function inOrder(a: Report['rows'][number], b: Report['rows'][number]): number {
  const compare = (one = '', other = ''): number => Number(one > other) - Number(one < other);
  return (
    compare(a.day, b.day) ||
    b.cost_usd - a.cost_usd ||
    b.tokens - a.tokens ||
    compare(JSON.stringify(a), JSON.stringify(b))
  );
}
