import Database from 'libsql';
import { NewerStorageError, STORAGE_FORMAT } from '../adapters/storage-format.ts';
import { Batcher } from '../batcher.ts';

type Parameter = string | number | null;

/** One SQLite file. All the writes that are waiting share a transaction, and so one flush to disk. */
export class Sqlite {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private readonly writes = new Batcher<() => unknown, unknown>((changes) => this.transact(changes));
  private readonly scrubs = new Batcher<void, void>(() => this.rewriteIfNeeded());

  constructor(path: string) {
    this.database = new Database(path);
    try {
      const format = this.select<{ user_version: number }>('PRAGMA user_version', [])[0]?.user_version ?? 0;
      if (format > STORAGE_FORMAT) throw new NewerStorageError(`The file ${path}`, format);
      this.execute(`
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA busy_timeout = 2000;
        PRAGMA user_version = ${STORAGE_FORMAT};
        CREATE TABLE IF NOT EXISTS unscrubbed (mark INTEGER PRIMARY KEY);
      `);
    } catch (error) {
      this.database.close();
      throw error;
    }
  }

  execute(script: string): void {
    this.assertOpen();
    this.database.exec(script);
  }

  /** Runs a script as one transaction. */
  migrate(script: string): void {
    this.transact([() => this.execute(script)]);
  }

  select<Result>(sql: string, parameters: Parameter[]): Result[] {
    return this.statement(sql).all(parameters) as Result[];
  }

  /** Several times cheaper than `select`. The row has one field more than the query names. */
  selectOne<Result>(sql: string, parameters: Parameter[]): Result | undefined {
    return this.statement(sql).get(parameters) as Result | undefined;
  }

  /** Returns the number of rows changed. For use inside `write`. */
  change(sql: string, parameters: Parameter[]): number {
    return this.statement(sql).run(parameters).changes;
  }

  /** Resolves once what `changes` did is durable. If it throws, the writes beside it fail too. */
  write<Result>(changes: () => Result): Promise<Result> {
    return this.writes.add(changes) as Promise<Result>;
  }

  /** For use inside the `write` that erases something, so that the next `scrub` knows, also after a crash. */
  noteErasure(): void {
    this.change('INSERT OR IGNORE INTO unscrubbed VALUES (1)', []);
  }

  /** Resolves once neither the file nor its log has the bytes of what was erased. */
  scrub(): Promise<void> {
    return this.scrubs.add();
  }

  close(): void {
    // libsql keeps a connection until its statements are collected, so closing would not fold the log in.
    this.execute('PRAGMA wal_checkpoint(TRUNCATE)');
    this.statements.clear();
    this.database.close();
  }

  /** `secure_delete` would not do: it misses the copies of a row that were left behind when its page was split. */
  private rewriteIfNeeded(): [] {
    if (this.select('SELECT mark FROM unscrubbed', []).length === 0) return [];
    this.execute('VACUUM');
    const [log] = this.select<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)', []);
    if (log?.busy) throw new Error('Another program is reading the database, so its log cannot be emptied.');
    this.execute('DELETE FROM unscrubbed');
    return [];
  }

  private transact(changes: (() => unknown)[]): unknown[] {
    this.execute('BEGIN IMMEDIATE');
    try {
      const results = changes.map((change) => change());
      this.execute('COMMIT');
      return results;
    } catch (error) {
      // Some failures, such as a full disk, have rolled back already.
      if (this.database.inTransaction) this.execute('ROLLBACK');
      // A libsql statement that has failed goes on failing.
      this.statements.clear();
      throw error;
    }
  }

  private statement(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      this.assertOpen();
      statement = this.database.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  /** Using a closed libsql connection aborts the process. */
  private assertOpen(): void {
    if (!this.database.open) throw new Error('The store is closed.');
  }
}
