import type { Row, RowRef, View } from '../ports/view-store.ts';

const IDENTIFIER = /^[a-z_][a-z0-9_]*$/i;
/** Rows may hold 1 MiB each, and a page is in memory at once. */
const PAGE_ROWS = 200;

/** The name of a view's table or collection. It and the view's fields are safe to write into a query. */
export function tableName<Body>(view: View<Body>): string {
  const unsafe = [view.name, ...view.filters, ...(view.amounts ?? [])].find((name) => !IDENTIFIER.test(name));
  if (unsafe !== undefined) throw new Error(`${JSON.stringify(unsafe)} cannot name a view or a filter.`);
  return `view_${view.name}`;
}

/** Tells apart the declarations of one view that need different indexes. */
export function viewSignature<Body>(view: View<Body>): string {
  return `${view.name}:${view.filters}`;
}

/** Quoted, because drivers lose a NUL or half a surrogate pair, and different ids would become one. */
export function rowKey({ org, id }: RowRef): string {
  return `${org}/${JSON.stringify(id)}`;
}

/** Of two writes to a row, that of the higher rank stays. Release 0.1.0 compares it as the version. */
export function rankOf<Body>({ revision = 0 }: View<Body>, { version }: Row<Body>): number {
  return version + revision / 1000;
}

export function rowText<Body>({ revision }: View<Body>, row: Row<Body>): string {
  const { org, id, version, sort, body, discard_after_ms, erased } = row;
  return JSON.stringify({ org, id, version, sort, body, discard_after_ms, erased, revision });
}

/** Reads what `rowText` wrote, and leaves out erased rows and those of a revision before the view's. */
export function currentRows<Body>(view: Partial<View<Body>>, stored: { json: string }[]): Row<Body>[] {
  return stored.flatMap(({ json }) => {
    const { revision = 0, ...row } = JSON.parse(json);
    return revision >= (view.revision ?? 0) && !row.erased ? [row] : [];
  });
}

/** A row's filtered fields, with each value as JSON text. */
export function filterValues<Body>(view: View<Body>, { body }: Row<Body>): Record<string, string | string[]> {
  const entries = view.filters.map((field) => {
    const held = body[field] ?? null;
    return [
      field,
      Array.isArray(held) ? [...new Set(held)].map((value) => JSON.stringify(value)) : JSON.stringify(held),
    ];
  });
  return Object.fromEntries(entries);
}

/** Walks a view in the order of its keys, which writes do not change, and leaps over ids that lack the prefix. */
export async function* everyRow<Body>(
  idPrefix: string,
  page: (afterKey: string, limit: number) => Promise<{ json: string }[]> | { json: string }[],
): AsyncIterable<Row<Body>> {
  for (let afterKey = ''; ; ) {
    const stored = await page(afterKey, PAGE_ROWS);
    const last = stored[PAGE_ROWS - 1];
    if (last) afterKey = keyToGoOnFrom(JSON.parse(last.json), idPrefix);
    yield* currentRows<Body>({}, stored).filter(({ id }) => id.startsWith(idPrefix));
    if (!last) return;
  }
}

function keyToGoOnFrom(last: RowRef, idPrefix: string): string {
  const key = rowKey(last);
  const start = rowKey({ org: last.org, id: idPrefix }).slice(0, -1);
  if (key.startsWith(start)) return key;
  // A hash sign sorts just after the quotation mark with which each of the organisation's ids begins.
  return key < start ? start : `${last.org}/#`;
}
