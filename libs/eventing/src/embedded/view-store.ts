import type { Logger } from '@synod/telemetry';
import { type Indexes, listRows, sumRows } from '../adapters/view-queries.ts';
import {
  currentRows,
  everyRow,
  filterValues,
  rankOf,
  rowKey,
  rowText,
  tableName,
  viewSignature,
} from '../adapters/view-rows.ts';
import { WritesInHand } from '../adapters/writes-in-hand.ts';
import type { ListQuery, Row, RowRef, Sum, SumQuery, View, ViewStore } from '../ports/view-store.ts';
import type { Sqlite } from './sqlite.ts';
import { createTable, indexesOf } from './view-tables.ts';

const DISCARD_EVERY_MS = 60_000;

/** A table for each view. Filtered fields are copied to a small JSON column, from which they are indexed. */
export class SqliteViewStore implements ViewStore {
  private readonly tables = new Map<string, string>();
  private readonly writes = new WritesInHand();
  private readonly discarding = setInterval(() => this.discard(), DISCARD_EVERY_MS).unref();

  constructor(
    private readonly sqlite: Sqlite,
    private readonly log: Logger,
  ) {}

  async put<Body>(view: View<Body>, rows: Row<Body>[]): Promise<void> {
    const upsert = `
      INSERT INTO ${this.tableOf(view)} (key, org, sort, version, discard_after_ms, filters, json)
      VALUES (?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (key) DO UPDATE SET sort = excluded.sort, version = excluded.version,
        discard_after_ms = excluded.discard_after_ms, filters = excluded.filters, json = excluded.json
      WHERE excluded.version >= version`;
    const records = rows.map((row) => [
      rowKey(row),
      row.org,
      row.sort,
      rankOf(view, row),
      row.discard_after_ms ?? null,
      JSON.stringify(filterValues(view, row)),
      rowText(view, row),
    ]);
    await this.changeEach(upsert, records);
  }

  async get<Body>(view: View<Body>, refs: RowRef[]): Promise<Row<Body>[]> {
    const sql = `SELECT json FROM ${this.tableOf(view)} WHERE key = ?`;
    const keys = [...new Set(refs.map(rowKey))];
    return currentRows(
      view,
      keys.flatMap((key) => this.sqlite.selectOne<{ json: string }>(sql, [key]) ?? []),
    );
  }

  async list<Body>(view: View<Body>, query: ListQuery<Body>): Promise<Row<Body>[]> {
    return listRows(this.indexesOf(view), view, query);
  }

  async sum<Body>(view: View<Body>, query: SumQuery<Body>): Promise<Sum[]> {
    return sumRows(this.indexesOf(view), view, query);
  }

  all<Body>(view: View<Body>, idPrefix = ''): AsyncIterable<Row<Body>> {
    return everyRow(idPrefix, (afterKey, limit) =>
      this.sqlite.select<{ json: string }>(
        `SELECT json FROM ${this.tableOf(view)} WHERE key > ? ORDER BY key LIMIT ?`,
        [afterKey, limit],
      ),
    );
  }

  async remove<Body>(view: View<Body>, refs: RowRef[]): Promise<void> {
    const keys = refs.map((ref) => [rowKey(ref)]);
    await this.changeEach(`DELETE FROM ${this.tableOf(view)} WHERE key = ?`, keys);
  }

  close(): Promise<void> {
    clearInterval(this.discarding);
    return this.writes.close();
  }

  private indexesOf<Body>(view: View<Body>): Indexes {
    return indexesOf(this.sqlite, this.tableOf(view), view.amounts ?? []);
  }

  private async changeEach(sql: string, records: (string | number | null)[][]): Promise<void> {
    if (records.length === 0) return;
    await this.writes.track(() =>
      this.sqlite.write(() => {
        for (const record of records) this.sqlite.change(sql, record);
      }),
    );
  }

  private discard(): void {
    for (const table of this.tables.values()) {
      this.changeEach(`DELETE FROM ${table} WHERE discard_after_ms < ?`, [[Date.now()]]).catch((error) =>
        this.log.warn({ err: error, table }, 'Old rows could not be discarded'),
      );
    }
  }

  private tableOf<Body>(view: View<Body>): string {
    const signature = viewSignature(view);
    let table = this.tables.get(signature);
    if (!table) {
      table = tableName(view);
      createTable(this.sqlite, table, view.filters.length > 0);
      this.tables.set(signature, table);
    }
    return table;
  }
}
