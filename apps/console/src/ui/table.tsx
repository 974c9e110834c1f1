import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Listing } from '../api/queries.ts';
import { visible } from '../text/visible.ts';
import { Rows } from './rows.tsx';
import { type Selection, Tick } from './selection.tsx';
import { Loaded } from './states.tsx';

export interface Column<Entry> {
  heading: string;
  /** A CSS grid track. */
  width: string;
  /** Left out where the table is narrow. */
  minor?: boolean;
  /** Left out until this holds of an entry. */
  neededBy?(entry: Entry): unknown;
  cell(entry: Entry): ReactNode;
}

interface TableProps<Entry> {
  label: string;
  list: Listing<Entry>;
  /** The first names the entry. */
  columns: Column<Entry>[];
  /** Must be the same function at each render. */
  hrefOf(entry: Entry): string;
  empty: ReactNode;
  /** Gives each row a box to tick. */
  selection?: Selection<Entry>;
}

/** A list in columns, each of whose rows is a link. */
export function Table<Entry>({
  label,
  list,
  columns,
  hrefOf,
  empty,
  selection,
}: TableProps<Entry>): ReactNode {
  const shown = columns.filter(({ neededBy }) => !neededBy || list.data?.some(neededBy));
  const style = { gridTemplateColumns: shown.map(({ width }) => `minmax(0, ${width})`).join(' ') };
  const cells = (contentOf: (column: Column<Entry>) => ReactNode): ReactNode =>
    shown.map((column) => {
      const content = contentOf(column);
      return (
        <span key={column.heading} className={column.minor ? 'clip minor' : 'clip'}>
          {typeof content === 'string' ? visible(content) : content}
        </span>
      );
    });
  return (
    <Loaded from={list}>
      {(entries) => (
        <div className="card table">
          {entries.length === 0 ? (
            empty
          ) : (
            <>
              <div className="table-line">
                {selection && (
                  <Tick of={entries} selection={selection} label={`Select all ${entries.length} listed`} />
                )}
                <div className="table-row headings" style={style} aria-hidden="true">
                  {cells(({ heading }) => heading)}
                </div>
              </div>
              <Rows label={label} entries={entries} keyOf={hrefOf} height={41} onNearEnd={list.loadMore}>
                {(entry) => (
                  <div className="table-line">
                    {selection && (
                      <Tick
                        of={[entry]}
                        selection={selection}
                        label={`Select ${visible(selection.nameOf(entry))}`}
                      />
                    )}
                    <Link href={hrefOf(entry)} className="table-row" style={style} data-row>
                      {cells(({ cell }) => cell(entry))}
                    </Link>
                  </div>
                )}
              </Rows>
            </>
          )}
        </div>
      )}
    </Loaded>
  );
}
