import type { CommitRecord, CommitTable, StoredText } from '../adapters/commit-store.ts';
import { STORAGE_FORMAT } from '../adapters/storage-format.ts';
import type { Scan, StreamHead, StreamRef } from '../ports/event-store.ts';
import type { Sqlite } from './sqlite.ts';

const SCAN_PAGE_COMMITS = 2000;
const NO_LIMIT = -1;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS commits (
    position INTEGER PRIMARY KEY,
    org TEXT NOT NULL,
    category TEXT NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    id TEXT NOT NULL,
    idempotency_key TEXT,
    json TEXT,
    UNIQUE (org, category, key, version)
  );
  CREATE UNIQUE INDEX IF NOT EXISTS commits_by_idempotency_key
    ON commits (org, idempotency_key) WHERE idempotency_key IS NOT NULL;
  CREATE INDEX IF NOT EXISTS commits_by_category ON commits (category, position);
`;
const INSERT = `
  INSERT INTO commits (org, category, key, version, id, idempotency_key, json)
  VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`;
const HOLDER = 'SELECT id FROM commits WHERE org = ? AND category = ? AND key = ? AND version = ?';
const READ = `
  SELECT version, id, json FROM commits WHERE org = ? AND category = ? AND key = ? AND version > ?
  ORDER BY version LIMIT ?`;
const ANY_LATER =
  'SELECT version FROM commits WHERE org = ? AND category = ? AND key = ? AND version > ? LIMIT 1';
const BY_IDEMPOTENCY_KEY =
  'SELECT org, category, key, version, id, json FROM commits WHERE org = ? AND idempotency_key = ?';
const OVERWRITE = 'UPDATE commits SET json = ? WHERE org = ? AND category = ? AND key = ? AND version = ?';
const REMOVE = 'DELETE FROM commits WHERE org = ? AND category = ? AND key = ? AND version = ?';
/** SQLite numbers a row after the highest that it has. This one, of no stream, keeps that from going down. */
const HOLD_POSITION = `
  INSERT OR REPLACE INTO commits (position, org, category, key, version, id)
  SELECT coalesce(max(position), 0) + 1, '', '', '', 0, '' FROM commits`;
const ANY_AFTER = 'SELECT position FROM commits WHERE category = ? AND position > ? LIMIT 1';
const SCAN = `
  SELECT position, org, category, key, version FROM commits WHERE category = ? AND position > ?
  ORDER BY position LIMIT ${SCAN_PAGE_COMMITS}`;

/** With one writer, positions grow in the order that commits become visible. */
export class SqliteCommitTable implements CommitTable {
  constructor(private readonly sqlite: Sqlite) {
    sqlite.execute(SCHEMA);
  }

  append(record: CommitRecord): Promise<'stored' | 'conflict'> {
    return this.sqlite.write(() =>
      this.insert(record) || this.holderOf(record, record.version) === record.id ? 'stored' : 'conflict',
    );
  }

  insertInOrder(records: CommitRecord[]): Promise<number> {
    return this.sqlite.write(() => {
      const refused = records.findIndex((record) => !this.insert(record));
      return refused === -1 ? records.length : refused;
    });
  }

  async read(stream: StreamRef, afterVersion: number, limit: number = NO_LIMIT): Promise<StoredText[]> {
    const { org, category, key } = stream;
    if (!this.sqlite.selectOne(ANY_LATER, [org, category, key, afterVersion])) return [];
    return this.sqlite
      .select<Omit<StoredText, keyof StreamRef>>(READ, [org, category, key, afterVersion, limit])
      .map(({ version, id, json }) => ({ org, category, key, version, id, json }));
  }

  async findByIdempotencyKey(org: string, key: string): Promise<StoredText | undefined> {
    return this.sqlite.selectOne(BY_IDEMPOTENCY_KEY, [org, key]);
  }

  async scan(category: string, cursor = '0'): Promise<Scan> {
    const from = [category, Number(cursor)];
    if (!this.sqlite.selectOne(ANY_AFTER, from)) return { heads: [], cursor, more: false };
    const rows = this.sqlite.select<StreamHead & { position: number }>(SCAN, from);
    return {
      heads: rows.map(({ position, ...head }) => head),
      cursor: String(rows.at(-1)?.position),
      more: rows.length === SCAN_PAGE_COMMITS,
    };
  }

  overwrite(heads: StreamHead[], json: string): Promise<void> {
    return this.sqlite.write(() => {
      this.sqlite.noteErasure();
      for (const { org, category, key, version } of heads)
        this.sqlite.change(OVERWRITE, [json, org, category, key, version]);
    });
  }

  remove(heads: StreamHead[]): Promise<void> {
    return this.sqlite.write(() => {
      this.sqlite.noteErasure();
      this.sqlite.change(HOLD_POSITION, []);
      for (const { org, category, key, version } of heads)
        this.sqlite.change(REMOVE, [org, category, key, version]);
    });
  }

  scrub(): Promise<void> {
    return this.sqlite.scrub();
  }

  ping(): Promise<void> {
    return this.sqlite.write(() => this.sqlite.execute(`PRAGMA user_version = ${STORAGE_FORMAT}`));
  }

  private insert({ org, category, key, version, id, idempotency_key, json }: CommitRecord): boolean {
    return this.sqlite.change(INSERT, [org, category, key, version, id, idempotency_key ?? null, json]) > 0;
  }

  private holderOf({ org, category, key }: StreamRef, version: number): string | undefined {
    return this.sqlite.selectOne<{ id: string }>(HOLDER, [org, category, key, version])?.id;
  }
}
