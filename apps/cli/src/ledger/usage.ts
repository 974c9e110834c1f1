import { type Labels, type Output, reportUsage, type SpendDimension } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { type Column, table } from '../terminal/table.ts';
import { toned } from '../terminal/text.ts';
import { csvOf } from './csv.ts';

interface UsageOptions {
  by?: SpendDimension[];
  from?: string;
  to?: string;
  team?: string;
  label?: Labels;
  csv?: boolean;
}

type Row = Output<typeof reportUsage>['rows'][number];

const count = (amount: number): string => amount.toLocaleString('en-US');
const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;

export async function usage(context: Context, options: UsageOptions): Promise<void> {
  const { from, to, team, label: labels, csv } = options;
  const group_by = [...new Set<SpendDimension>(options.by ?? ['team', 'harness'])];
  const report = await context.call(reportUsage, { from, to, team, labels, group_by });
  const { rows, total } = report;
  if (csv) return context.out.write(csvOf([...group_by, 'cost_usd', 'tokens', 'model_calls'], rows));

  const names = group_by.map(
    (dimension, at): Column<Row> => ({
      heading: dimension.toUpperCase(),
      cell: (row) =>
        row === total ? toned('bold', at === 0 ? 'Total' : '') : (row[dimension] ?? toned('dim', '-')),
      plain: (row) => row[dimension] ?? '',
      isProse: dimension === 'day' ? undefined : true,
    }),
  );
  const amount = (
    heading: string,
    field: keyof typeof total,
    show: (amount: number) => string,
  ): Column<Row> => ({
    heading,
    cell: (row) => show(row[field]).padStart(Math.max(heading.length, show(total[field]).length)),
    plain: (row) => String(row[field]),
  });
  const amounts = [
    amount('COST', 'cost_usd', dollars),
    amount('TOKENS', 'tokens', count),
    amount('CALLS', 'model_calls', count),
  ];
  // A program that reads the rows would add a total to them.
  const shown = context.out.isTerminal && rows.length > 1 ? [...rows, total] : rows;
  context.answer(report, () => table(context.out, [...names, ...amounts], shown));
  if (rows.length === 0) context.advise('No spend was reported.');
}
