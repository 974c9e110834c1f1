import type { ListQuery, Match, Row, Selection, Sum, SumQuery, View } from '../ports/view-store.ts';
import { currentRows } from './view-rows.ts';

/** How far into an index to look, to tell how rare a value is. */
const PROBE_ROWS = 250;

/** The field has one of these values, which are JSON text as in the indexes. */
export interface Condition {
  field: string;
  values: string[];
}

/** A stretch of an organisation's rows. The bounds are not in it. */
export interface Range {
  org: string;
  above: string;
  below: string;
  descending: boolean;
}

/** A walk along the index of `lead`, or else of all rows, that keeps those which meet the `checks`. */
export interface Walk extends Range {
  lead?: Condition;
  checks: Condition[];
}

/** What an adapter does for one view. Left to itself, a database would plan by averages that users' labels belie. */
export interface Indexes {
  /** The sort value of the entry that follows the first `skip` with this value, if there are so many. */
  sortAt(range: Range, field: string, value: string, skip: number): Promise<string | undefined>;
  /** The texts of the first rows. `lead` has one value. */
  rows(walk: Walk, limit: number): Promise<{ sort: string; json: string }[]>;
  /** Each group's values are JSON text. */
  sums(
    walk: Walk,
    by: readonly string[],
  ): Promise<{ group: (string | null)[]; rows: number; amounts: number[] }[]>;
}

export async function listRows<Body>(
  indexes: Indexes,
  view: View<Body>,
  query: ListQuery<Body>,
): Promise<Row<Body>[]> {
  let walk = await plan(indexes, view, query, past(rangeOf(query, query.descending), query.after));
  const rows: Row<Body>[] = [];
  while (rows.length < query.limit) {
    const wanted = query.limit - rows.length;
    const found = await firstRows(indexes, walk, wanted);
    rows.push(...currentRows(view, found));
    if (found.length < wanted) break;
    walk = past(walk, found.at(-1)?.sort);
  }
  return rows;
}

export async function sumRows<Body>(
  indexes: Indexes,
  view: View<Body>,
  query: SumQuery<Body>,
): Promise<Sum[]> {
  const by = (query.by ?? []).map((field) => filterOf(view, field));
  const sums = await indexes.sums(await plan(indexes, view, query, rangeOf(query)), by);
  return sums.map(({ group, rows, amounts }) => ({
    group: Object.fromEntries(by.map((field, at) => [field, JSON.parse(group[at] ?? 'null')])),
    rows,
    amounts: Object.fromEntries((view.amounts ?? []).map((field, at) => [field, amounts[at] ?? 0])),
  }));
}

/** No sort value is empty, or holds more than printable ASCII. */
function rangeOf<Body>({ org, above = '', below = '\x7f' }: Selection<Body>, descending = false): Range {
  return { org, above, below, descending };
}

function past<Some extends Range>(range: Some, sort: string | undefined): Some {
  if (sort === undefined) return range;
  if (range.descending) return sort < range.below ? { ...range, below: sort } : range;
  return sort > range.above ? { ...range, above: sort } : range;
}

function filterOf<Body>(view: View<Body>, field: string): string {
  if (view.filters.includes(field as keyof Body & string)) return field;
  throw new Error(`The view ${view.name} has no filter ${JSON.stringify(field)}.`);
}

function conditionsOf(field: string, match: Match): Condition[] {
  const texts = (values: readonly string[]): string[] =>
    [...new Set(values)].map((each) => JSON.stringify(each));
  if (typeof match === 'string') return [{ field, values: texts([match]) }];
  if ('any' in match) return [{ field, values: texts(match.any) }];
  return texts(match.all).map((value) => ({ field, values: [value] }));
}

/** Leads with the condition whose first entries reach furthest into the range, since it is the rarest there. */
async function plan<Body>(
  indexes: Indexes,
  view: View<Body>,
  { where = {} }: Selection<Body>,
  range: Range,
): Promise<Walk> {
  const conditions = Object.entries<Match | undefined>(where).flatMap(([field, match]) =>
    match === undefined ? [] : conditionsOf(filterOf(view, field), match),
  );
  let lead = conditions[0];
  let rest: Range | undefined;
  for (const condition of conditions.length > 1 ? conditions : []) {
    const reach = await reachOf(indexes, range, condition);
    const beyond = past(rest ?? range, reach);
    if (beyond !== rest || reach === undefined) [lead, rest] = [condition, beyond];
    if (reach === undefined) break;
  }
  return { ...range, lead, checks: conditions.filter((condition) => condition !== lead) };
}

/** That of its commonest value. Undefined if each has but few entries. */
async function reachOf(
  indexes: Indexes,
  range: Range,
  { field, values }: Condition,
): Promise<string | undefined> {
  const sorts = await Promise.all(values.map((value) => indexes.sortAt(range, field, value, PROBE_ROWS)));
  return sorts
    .filter((sort) => sort !== undefined)
    .sort()
    .at(range.descending ? -1 : 0);
}

/** An index is in order only within one value, so several are walked apart and merged. */
async function firstRows(indexes: Indexes, walk: Walk, limit: number): ReturnType<Indexes['rows']> {
  const { lead, descending } = walk;
  if (!lead || lead.values.length === 1) return indexes.rows(walk, limit);
  const byValue = await Promise.all(
    lead.values.map((value) => indexes.rows({ ...walk, lead: { ...lead, values: [value] } }, limit)),
  );
  const distinct = new Map(byValue.flat().map((row) => [row.sort, row]));
  return [...distinct.values()].sort((a, b) => (a.sort < b.sort !== descending ? -1 : 1)).slice(0, limit);
}
