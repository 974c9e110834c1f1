import {
  type Commit,
  type ListQuery,
  type Match,
  type Row,
  type RowRef,
  type Scan,
  type Selection,
  type StreamHead,
  type StreamRef,
  type Sum,
  type SumQuery,
  streamName,
  type Tombstone,
  tombstoneContent,
  type View,
} from '@synod/eventing';

const SCAN_PAGE = 50;

/** Commits as a database holds them. Each call takes effect at one moment. */
export class MemoryEvents {
  private readonly streams = new Map<string, { id: string; json: string }[]>();
  private readonly byKey = new Map<string, { json: string }>();
  private readonly heads = new Map<string, StreamHead[]>();

  append(json: string): 'stored' | 'conflict' {
    const { org, category, key, version, id, idempotency }: Commit = JSON.parse(json);
    const name = streamName({ org, category, key });
    const stream = this.streams.get(name) ?? [];
    const holder = stream[version - 1];
    if (holder) return holder.id === id ? 'stored' : 'conflict';
    if (version !== stream.length + 1) throw new Error(`Version ${version} leaves a gap in ${name}.`);
    if (idempotency && this.byKey.has(`${org}/${idempotency.key}`)) return 'conflict';

    const record = { id, json };
    if (idempotency) this.byKey.set(`${org}/${idempotency.key}`, record);
    stream.push(record);
    this.streams.set(name, stream);
    const heads = this.heads.get(category) ?? [];
    heads.push({ org, category, key, version });
    this.heads.set(category, heads);
    return 'stored';
  }

  read(stream: StreamRef, afterVersion: number, limit = Number.POSITIVE_INFINITY): Commit[] {
    const stored = this.streams.get(streamName(stream)) ?? [];
    return stored.slice(afterVersion, afterVersion + limit).map(({ json }) => JSON.parse(json));
  }

  findByIdempotencyKey(org: string, key: string): Commit | undefined {
    const json = this.byKey.get(`${org}/${key}`)?.json;
    return json === undefined ? undefined : JSON.parse(json);
  }

  purge({ org, category, key }: StreamRef, { erased_at_ms, team, last_version }: Tombstone): void {
    const content = tombstoneContent({ erased_at_ms, team, last_version });
    const stored = this.streams.get(streamName({ org, category, key })) ?? [];
    for (const [index, record] of stored.slice(0, last_version).entries())
      record.json = JSON.stringify({ org, category, key, version: index + 1, id: record.id, ...content });
  }

  placesWith(text: string): string[] {
    return [...this.streams].flatMap(([name, stored]) =>
      stored.some(({ json }) => json.includes(text)) ? name : [],
    );
  }

  scan(category: string, cursor = '0'): Scan {
    const page = this.heads.get(category)?.slice(Number(cursor), Number(cursor) + SCAN_PAGE) ?? [];
    const latest = new Map(page.map((head) => [streamName(head), { ...head }]));
    const more = page.length === SCAN_PAGE;
    return { heads: [...latest.values()], cursor: String(Number(cursor) + page.length), more };
  }
}

export class MemoryViews {
  private readonly tables = new Map<string, Map<string, { version: number; json: string }>>();

  put<Body>(view: View<Body>, rows: Row<Body>[]): void {
    const table = this.tableOf(view);
    for (const row of rows) {
      if (row.version >= (table.get(keyOf(row))?.version ?? 0))
        table.set(keyOf(row), { version: row.version, json: JSON.stringify(row) });
    }
  }

  get<Body>(view: View<Body>, refs: RowRef[]): Row<Body>[] {
    const table = this.tableOf(view);
    return [...new Set(refs.map(keyOf))]
      .flatMap((key) => JSON.parse(table.get(key)?.json ?? '[]'))
      .filter(({ erased }) => !erased);
  }

  all<Body>(view: View<Body>): Row<Body>[] {
    return [...this.tableOf(view).values()]
      .map(({ json }) => JSON.parse(json))
      .filter(({ erased }) => !erased);
  }

  list<Body>(view: View<Body>, { descending, after, limit, ...selection }: ListQuery<Body>): Row<Body>[] {
    const precedes = (a: string, b: string): boolean => (descending ? a > b : a < b);
    return this.select(view, selection)
      .filter((row) => after === undefined || precedes(after, row.sort))
      .sort((a, b) => (precedes(a.sort, b.sort) ? -1 : 1))
      .slice(0, limit);
  }

  /** Only counts, which is all that the services ask of it. */
  sum<Body>(view: View<Body>, query: SumQuery<Body>): Sum[] {
    const sums = new Map<string, Sum>();
    for (const { body } of this.select(view, query)) {
      const group = Object.fromEntries(
        (query.by ?? []).map((field) => [field, (body[field] ?? null) as string | null]),
      );
      const sum = sums.get(JSON.stringify(group)) ?? { group, rows: 0, amounts: {} };
      sum.rows += 1;
      for (const field of view.amounts ?? [])
        sum.amounts[field] = (sum.amounts[field] ?? 0) + Number(body[field]);
      sums.set(JSON.stringify(group), sum);
    }
    return [...sums.values()];
  }

  private select<Body>(
    view: View<Body>,
    { org, where = {}, above = '', below }: Selection<Body>,
  ): Row<Body>[] {
    const conditions = Object.entries<Match | undefined>(where);
    return this.all(view)
      .filter((row) => row.org === org && row.sort > above && (below === undefined || row.sort < below))
      .filter(({ body }) =>
        conditions.every(([field, match]) => matches([body[field as keyof Body]].flat(), match)),
      );
  }

  remove<Body>(view: View<Body>, refs: RowRef[]): void {
    for (const ref of refs) this.tableOf(view).delete(keyOf(ref));
  }

  placesWith(text: string): string[] {
    return [...this.tables].flatMap(([name, table]) =>
      [...table.values()].some(({ json }) => json.includes(text)) ? name : [],
    );
  }

  private tableOf({ name }: { name: string }): Map<string, { version: number; json: string }> {
    const table = this.tables.get(name) ?? new Map();
    this.tables.set(name, table);
    return table;
  }
}

function matches(held: unknown[], match: Match | undefined): boolean {
  const has = (value: string): boolean => held.includes(value);
  if (typeof match !== 'object') return match === undefined || has(match);
  return 'any' in match ? match.any.some(has) : match.all.every(has);
}

function keyOf({ org, id }: RowRef): string {
  return `${org}/${id}`;
}
