import { ledgerStream } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import type { AnyRow, AnyView } from '../projection.ts';
import { readLedger } from './ledger.ts';
import { headRow, headsView, ledgerViews, rowsOfBooking } from './views.ts';

/** A ledger is too long to fold, and need not be: each of its commits holds its own rows. */
export const ledgerRows = {
  category: ledgerStream.category,
  views: [...ledgerViews, headsView] as AnyView[],
  /** For each of `views` in turn, a page of commits at a time. */
  async *pages(stores: Pick<Environment, 'events'>, org: string): AsyncIterable<AnyRow[][]> {
    for (let version = 0; ; ) {
      const page = await readLedger(stores, org, version);
      const last = page.at(-1)?.head;
      if (!last) return;
      const rows = page.map(({ head, booked }) => rowsOfBooking(org, head, booked));
      yield [...ledgerViews.map((_, at) => rows.flatMap((byView) => byView[at] ?? [])), [headRow(org, last)]];
      version = last.version;
    }
  },
};
