import { type Labels, type SpendLine, spendDimension } from '@synod/contracts';
import type { Row, View } from '@synod/eventing';
import { groupIdOf, NOTHING, plus, SPEND_AMOUNTS } from '../spending.ts';
import { labelPairsOf } from './run-rows.ts';

type LabelledSpend = SpendLine & { label_pairs: string[] };
export type LabelledRows = Map<string, Omit<Row<LabelledSpend>, 'org'>>;

/** Labels are users' text, so they are not in the ledger. These sums are among a run's rows, and are erased with it. */
export const labelledSpendView: View<LabelledSpend> = {
  name: 'labelled_spend',
  filters: [...spendDimension.options, 'label_pairs'],
  amounts: SPEND_AMOUNTS,
};

export function addLabelled(
  rows: LabelledRows,
  { key, labels, version }: { key: string; labels: Labels; version: number },
  line: SpendLine,
): void {
  const label_pairs = labelPairsOf(labels);
  if (label_pairs.length === 0) return;
  const id = `${groupIdOf(line)}.${key}`;
  const body = plus({ ...line, label_pairs }, rows.get(id)?.body ?? NOTHING);
  rows.set(id, { id, version, sort: id, body });
}
