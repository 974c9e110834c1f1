import type { Condition, Indexes, Walk } from '../adapters/view-queries.ts';
import type { Sqlite } from './sqlite.ts';

type Parameter = string | number;

function termsTableOf(table: string): string {
  return `"${table}:terms"`;
}

/** Selects the entries that a row has in the table of terms: one for each value of each filter. */
function termsOf(row: string, from = ''): string {
  return `
    SELECT ${row}.org, field.key, term.value, ${row}.sort, ${row}.key
    FROM ${from} json_each(${row}.filters) field,
      json_each(iif(field.type = 'array', field.value, json_array(field.value))) term
    WHERE term.value != 'null'`;
}

export function createTable(sqlite: Sqlite, table: string, hasFilters: boolean): void {
  sqlite.execute(`
    CREATE TABLE IF NOT EXISTS ${table} (
      key TEXT PRIMARY KEY,
      org TEXT NOT NULL,
      sort TEXT NOT NULL,
      version INTEGER NOT NULL,
      discard_after_ms INTEGER,
      filters TEXT NOT NULL,
      json TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS "${table}:sort" ON ${table} (org, sort);
    CREATE INDEX IF NOT EXISTS "${table}:discard" ON ${table} (discard_after_ms) WHERE discard_after_ms IS NOT NULL;`);
  if (hasFilters) createTerms(sqlite, table);
}

/**
 * SQLite indexes no list, so the filters' values get a table of their own, which triggers keep in step. It takes
 * the place of the indexes that a file of release 0.1.0 has on them.
 */
function createTerms(sqlite: Sqlite, table: string): void {
  const terms = termsTableOf(table);
  const names = sqlite
    .select<{ name: string }>('SELECT name FROM sqlite_schema WHERE name GLOB ?', [`${table}:*`])
    .map(({ name }) => `"${name}"`);
  if (names.includes(terms)) return;
  const remove = `DELETE FROM ${terms} WHERE (org, field, value, sort, key) IN`;
  sqlite.migrate(`
    ${names.map((name) => (name.includes(':by:') ? `DROP INDEX ${name};` : '')).join('')}
    CREATE TABLE ${terms} (
      org TEXT, field TEXT, value TEXT, sort TEXT, key TEXT, PRIMARY KEY (org, field, value, sort, key)
    ) WITHOUT ROWID;
    INSERT INTO ${terms} ${termsOf('stored', `${table} stored,`)};
    CREATE TRIGGER "${table}:inserted" AFTER INSERT ON ${table} BEGIN
      INSERT INTO ${terms} ${termsOf('new')};
    END;
    CREATE TRIGGER "${table}:updated" AFTER UPDATE ON ${table}
    WHEN new.filters != old.filters OR new.sort != old.sort BEGIN
      ${remove} (SELECT * FROM (${termsOf('old')} EXCEPT ${termsOf('new')}));
      INSERT INTO ${terms} ${termsOf('new')} EXCEPT ${termsOf('old')};
    END;
    CREATE TRIGGER "${table}:deleted" AFTER DELETE ON ${table} BEGIN
      ${remove} (${termsOf('old')});
    END;`);
}

export function indexesOf(sqlite: Sqlite, table: string, amounts: readonly string[]): Indexes {
  const terms = termsTableOf(table);
  const orderOf = (descending: boolean): string => `ORDER BY walked.sort ${descending ? 'DESC' : 'ASC'}`;

  /** The part of a query from FROM to the end of WHERE. */
  function walked({ org, above, below, lead, checks }: Walk): [sql: string, parameters: Parameter[]] {
    const has = (entry: string, { values }: Condition): string =>
      `${entry}.field = ? AND ${entry}.value IN (${values.map(() => '?')})`;
    const tests = [
      'walked.org = ? AND walked.sort > ? AND walked.sort < ?',
      ...(lead ? [has('walked', lead)] : []),
      ...checks.map(
        (check) => `EXISTS (SELECT 1 FROM ${terms} other
          WHERE other.org = walked.org AND ${has('other', check)} AND other.sort = walked.sort AND other.key = walked.key)`,
      ),
    ];
    const values = [...(lead ? [lead] : []), ...checks].flatMap(({ field, values }) => [field, ...values]);
    return [
      `FROM ${lead ? terms : table} walked WHERE ${tests.join(' AND ')}`,
      [org, above, below, ...values],
    ];
  }

  return {
    async sortAt(range, field, value, skip) {
      const [from, parameters] = walked({ ...range, lead: { field, values: [value] }, checks: [] });
      const sql = `SELECT sort ${from} ${orderOf(range.descending)} LIMIT 1 OFFSET ?`;
      return sqlite.selectOne<{ sort: string }>(sql, [...parameters, skip])?.sort;
    },

    async rows(walk, limit) {
      const [from, parameters] = walked(walk);
      const json = walk.lead ? `(SELECT json FROM ${table} WHERE key = walked.key) AS json` : 'json';
      return sqlite.select(`SELECT sort, ${json} ${from} ${orderOf(walk.descending)} LIMIT ?`, [
        ...parameters,
        limit,
      ]);
    },

    async sums(walk, by) {
      const [from, parameters] = walked(walk);
      const group = by.map((field) => `coalesce(json_extract(filters, '$.${field}'), 'null')`);
      const totals = amounts.map((field) => `total(json_extract(json, '$.body.${field}'))`);
      const found = sqlite.select<{ keys: string; count: number } & Record<string, number>>(
        `SELECT ${[`json_array(${group}) AS keys`, 'count(*) AS count', ...totals.map((total, at) => `${total} AS total${at}`)]}
         FROM ${table} WHERE key IN (SELECT key ${from}) GROUP BY keys`,
        parameters,
      );
      return found.map((sum) => ({
        group: JSON.parse(sum.keys),
        rows: sum.count,
        amounts: amounts.map((_, at) => sum[`total${at}`] ?? 0),
      }));
    },
  };
}
