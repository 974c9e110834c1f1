import {
  type AuditEntry,
  type LedgerEvent,
  type SpendLine,
  sortByTime,
  spendDimension,
  teamSpendView,
} from '@synod/contracts';
import type { Row, View } from '@synod/eventing';
import type { AnyRow, AnyView } from '../projection.ts';
import { SPEND_AMOUNTS } from '../spending.ts';

export type Sum = LedgerEvent['sums'][number];
export type Mark = LedgerEvent['marks'][number];

export const entriesView: View<AuditEntry> = {
  name: 'audit_entries',
  filters: ['actor', 'action', 'target', 'team'],
};
/** A row for each group that has spent anything, so a report's cost does not grow with the number of runs. */
export const sumsView: View<SpendLine> = {
  name: 'spend_sums',
  filters: spendDimension.options,
  amounts: SPEND_AMOUNTS,
};
export const marksView: View<Mark> = { name: 'ledger_marks', filters: [] };

/** The last commit of an organisation's ledger whose rows are all stored, as are those of every commit before it. */
export type Head = { version: number; at_ms: number; late_ms: number };
export const headsView: View<Head> = { name: 'ledger_heads', filters: [] };
export const HEAD_ID = 'head';
export const EMPTY: Head = { version: 0, at_ms: 0, late_ms: 0 };

/** In the order of `rowsOfBooking`. The head vouches for the others, and is not among them. */
export const ledgerViews: AnyView[] = [entriesView, sumsView, teamSpendView, marksView];

/** A ledger's times never go back, so this is the order of booking. Without an index, it is past the whole commit. */
export function placeOf({ at_ms, version }: Pick<Head, 'at_ms' | 'version'>, index?: number): string {
  const within = index === undefined ? 'z' : String(index).padStart(8, '0');
  return sortByTime(at_ms, `${String(version).padStart(12, '0')}_${within}`);
}

export function rowsOfBooking(org: string, head: Head, booked: LedgerEvent): AnyRow[][] {
  const { version } = head;
  const rowOf = <Body extends { id: string }>(body: Body, sort = body.id): Row<Body> => ({
    ...{ org, id: body.id, version },
    ...{ sort, body },
  });
  return [
    booked.entries.map((entry, index) => ({ ...rowOf(entry, placeOf(head, index)), is_new: true })),
    booked.sums.map((sum) => rowOf(sum)),
    booked.team_sums.map((sum) => rowOf(sum)),
    booked.marks.map((mark) => ({
      ...rowOf(mark),
      discard_after_ms: mark.discard_after_ms,
      is_new: mark.version === 1,
    })),
  ];
}

export function headRow(org: string, head: Head): Row<Head> {
  return { org, id: HEAD_ID, version: head.version, sort: HEAD_ID, body: head };
}
