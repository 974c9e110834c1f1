import { isDeepStrictEqual } from 'node:util';
import type { DomainEvent } from '@synod/contracts';
import { erasedRow, type Fold, type Folded, type Row, type ViewStore } from '@synod/eventing';

/** A view of any row type. The projector moves rows without looking inside them. */
export type AnyView = { name: string; filters: readonly string[]; revision?: number };
export type AnyRow = Row<Record<string, unknown>>;

/**
 * Turns a stream into rows. A row is a function of the stream up to the row's version, so replicas may
 * write in any order, and the store's rule that the higher version stays makes them agree.
 */
export interface Projection<State = unknown, Event extends DomainEvent = DomainEvent>
  extends Fold<State, Event> {
  /**
   * Has one row a stream, whose id is the stream's key and whose version says how far it is projected. Its
   * revision is raised whenever that of one of `children` is.
   */
  main: AnyView;
  mainRow(state: State): Pick<AnyRow, 'sort' | 'body'>;
  /** The version of the last commit that changed the main row. Without it, each commit is taken to. */
  changedAt?(state: State): number;
  /** The stream's rows in other views, each with the version of the commit that last changed it. */
  children?: { view: AnyView; rows(state: State): Omit<AnyRow, 'org'>[] }[];
}

/** A write is serialised in one go, and a board may have 100,000 rows. */
export const ROWS_IN_A_WRITE = 1000;

export function viewsOf({ main, children = [] }: Projection): AnyView[] {
  return [...children.map(({ view }) => view), main];
}

/** A stream's rows that changed after a version, for each of `viewsOf` in turn. */
export function rowsOf(projection: Projection, folded: Folded<unknown>, afterVersion: number): AnyRow[][] {
  const { stream, state, version, erased } = folded;
  if (erased) return erasedRowsOf(projection, folded, erased.erased_at_ms);
  const children = (projection.children ?? []).map(({ rows }) =>
    rows(state)
      .filter((row) => row.version > afterVersion)
      .map((row) => ({ org: stream.org, ...row })),
  );
  const isChanged = (projection.changedAt?.(state) ?? version) > afterVersion;
  if (!isChanged && children.every(({ length }) => length === 0)) return [];
  return [...children, [{ org: stream.org, id: stream.key, version, ...projection.mainRow(state) }]];
}

/** Children are known only from the state, so no stream is purged before its rows have been erased once. */
function erasedRowsOf(
  projection: Projection,
  { stream, state, version }: Folded<unknown>,
  atMs: number,
): AnyRow[][] {
  const isPurged = isDeepStrictEqual(state, projection.initial(stream));
  const erase = ({ id }: { id: string }): AnyRow => erasedRow({ org: stream.org, id }, version, atMs);
  const children = (projection.children ?? []).map(({ rows }) => (isPurged ? [] : rows(state).map(erase)));
  return [...children, [erase({ id: stream.key })]];
}

export type OnStored = (view: AnyView, rows: AnyRow[]) => void;

/** The main rows go last, as they vouch for the others. */
export async function writeRows(
  store: ViewStore,
  projection: Projection,
  streams: AnyRow[][][],
  onStored?: OnStored,
): Promise<void> {
  for (const [index, view] of viewsOf(projection).entries()) {
    const rows = streams.flatMap((byView) => byView[index] ?? []);
    for (let at = 0; at < rows.length; at += ROWS_IN_A_WRITE)
      await store.put(view, rows.slice(at, at + ROWS_IN_A_WRITE));
    onStored?.(view, rows);
  }
}
