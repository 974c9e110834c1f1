import { type Column, table } from '../terminal/table.ts';
import { toned } from '../terminal/text.ts';
import type { Context } from './context.ts';

export const LARGEST_PAGE = 1000;

type Page<Field extends string, Entry> = Record<Field, Entry[]> & {
  next_cursor: string | null;
  warning?: string;
};

export interface Listing<Field extends string, Entry> {
  /** Where a page has its entries. */
  field: Field;
  limit: number;
  page(paging: { limit: number; cursor?: string }): Promise<Page<Field, Entry>>;
  columns: Column<Entry>[];
  whenEmpty: string;
}

/** Up to `limit` entries, from as many pages as that takes, with the cursor and the warning of the last. */
export async function readPages<Field extends string, Entry>(
  field: Field,
  page: Listing<Field, Entry>['page'],
  limit = Number.POSITIVE_INFINITY,
): Promise<{ entries: Entry[]; cursor?: string; warning?: string }> {
  const entries: Entry[] = [];
  for (let cursor: string | undefined; ; ) {
    const fetched = await page({ limit: Math.min(limit - entries.length, LARGEST_PAGE), cursor });
    entries.push(...fetched[field]);
    cursor = fetched.next_cursor ?? undefined;
    if (!cursor || entries.length >= limit) return { entries, cursor, warning: fetched.warning };
  }
}

export async function printList<Field extends string, Entry>(
  context: Context,
  { field, limit, page, columns, whenEmpty }: Listing<Field, Entry>,
): Promise<void> {
  const { entries, cursor, warning } = await readPages(field, page, limit);
  context.answer({ [field]: entries, next_cursor: cursor ?? null, warning }, () =>
    table(context.out, columns, entries),
  );
  context.warn(warning);
  if (entries.length === 0) context.advise(whenEmpty);
  if (cursor) context.advise(toned('dim', 'There are more. Raise --limit to see them.'));
}
