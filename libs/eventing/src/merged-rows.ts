import type { Row } from './ports/view-store.ts';

/** The rows of several descending lists of one view as one such list, each row once. */
export async function mergedRows<Body>(lists: Promise<Row<Body>[]>[]): Promise<Row<Body>[]> {
  const bySort = new Map((await Promise.all(lists)).flat().map((row) => [row.sort, row]));
  return [...bySort.values()].sort((a, b) => (a.sort < b.sort ? 1 : -1));
}
