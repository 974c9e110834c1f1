/** A collection of rows that can be made again, or whose loss costs only time. */
export interface View<Body> {
  /** Lower-case letters and underscores. */
  name: string;
  /** The fields that a query may filter by, each indexed. One holds a string, a list of strings, or null. */
  filters: readonly (keyof Body & string)[];
  /** The fields that `sum` adds up. Each holds a number; a whole one keeps the sums exact. */
  amounts?: readonly (keyof Body & string)[];
  /**
   * Raised, up to 999, when rows gain a field. `get` and `list` pass over the rows of an earlier revision, and at
   * the same version this one's stays. So a writer makes them again, even beside replicas of the release before.
   */
  revision?: number;
}

export interface RowRef {
  org: string;
  id: string;
}

export interface Row<Body> extends RowRef {
  /** Of two writes to a row, the higher version stays; with equal versions, the later write. */
  version: number;
  /** The row's place in lists: printable ASCII, unique within the organisation. */
  sort: string;
  /** Any JSON up to 1 MiB, returned exactly. */
  body: Body;
  /** The store may drop the row once this time has passed. */
  discard_after_ms?: number;
  /** A guess that no such row is stored yet. A right one makes the write cheaper, and a wrong one dearer. */
  is_new?: boolean;
  /** Set by `erasedRow`. */
  erased?: true;
}

/** Far longer than a notice is kept, or a write is on its way. */
const KEEP_ERASED_ROW_MS = 3_600_000;

/** Put in a row's place, it is in no answer. Unlike a removal, it keeps a late write of a lower version out. */
export function erasedRow<Body>({ org, id }: RowRef, version: number, nowMs: number): Row<Body> {
  const discard_after_ms = nowMs + KEEP_ERASED_ROW_MS;
  // Every list and sum begins above the empty sort value.
  return { org, id, version, sort: '', body: {} as Body, discard_after_ms, erased: true };
}

/** The field is this value or has it among its own; or so for any of these, or for all of them. */
export type Match = string | { any: readonly string[] } | { all: readonly string[] };

/** Which of an organisation's rows. */
export interface Selection<Body> {
  org: string;
  /** Each given field must match. */
  where?: { [Field in keyof Body]?: Match };
  /** Only rows whose sort values lie strictly between these. A sort that starts with a time makes it a period. */
  above?: string;
  below?: string;
}

export interface ListQuery<Body> extends Selection<Body> {
  descending?: boolean;
  /** Only rows past this sort value, in the list's direction. */
  after?: string;
  limit: number;
}

export interface SumQuery<Body> extends Selection<Body> {
  /** Filters that hold one value each. */
  by?: readonly (keyof Body & string)[];
}

export interface Sum {
  /** The value of each field of `by`. */
  group: Record<string, string | null>;
  rows: number;
  amounts: Record<string, number>;
}

/**
 * A write is durable, and seen by every process, once it resolves. A query walks the index of its rarest
 * condition, so it costs nothing for the rows that fail that one.
 */
export interface ViewStore {
  put<Body>(view: View<Body>, rows: Row<Body>[]): Promise<void>;
  /** The rows that exist, in any order. */
  get<Body>(view: View<Body>, refs: RowRef[]): Promise<Row<Body>[]>;
  list<Body>(view: View<Body>, query: ListQuery<Body>): Promise<Row<Body>[]>;
  /** One for each group that has rows, in any order. The store adds them up, and sends no row. */
  sum<Body>(view: View<Body>, query: SumQuery<Body>): Promise<Sum[]>;
  /**
   * Every row of every organisation and revision whose id starts with `idPrefix`, which is ASCII. They are read a
   * page at a time, and the view may be written meanwhile.
   */
  all<Body>(view: View<Body>, idPrefix?: string): AsyncIterable<Row<Body>>;
  remove<Body>(view: View<Body>, refs: RowRef[]): Promise<void>;
}
