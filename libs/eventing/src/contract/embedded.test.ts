import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { STORAGE_FORMAT } from '../adapters/storage-format.ts';
import { FolderInUseError, NewerStorageError, openEmbedded } from '../embedded/index.ts';
import { Sqlite } from '../embedded/sqlite.ts';
import { fromStore } from '../store-errors.ts';
import { closedAfterTest, log } from './testing/backings.ts';
import { startPeer } from './testing/peer.ts';
import { commitOf, largeText, newStream } from './testing/samples.ts';

function newFolder() {
  const parent = mkdtempSync(join(tmpdir(), 'synod-embedded-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  return join(parent, 'data');
}

test('a folder is refused while another process has it, and is free and whole once that is killed', async (context) => {
  const dir = newFolder();
  const peer = await startPeer(context, { role: 'embedded', dir });
  await expect(openEmbedded({ dir, log })).rejects.toEqual(new FolderInUseError(dir));
  await peer.kill();
  const { events } = closedAfterTest(await openEmbedded({ dir, log }));
  expect(await events.read({ org: 'acme', category: 'run', key: 'peer' }, 0)).toHaveLength(1);
  await expect(openEmbedded({ dir, log })).rejects.toBeInstanceOf(FolderInUseError);
});

test('a folder that a newer release wrote is refused, and left as it is', async () => {
  const dir = newFolder();
  await (await openEmbedded({ dir, log })).close();
  const file = new Database(join(dir, 'synod.db'));
  file.exec(`PRAGMA user_version = ${STORAGE_FORMAT + 1}`);
  file.close();
  await expect(openEmbedded({ dir, log })).rejects.toBeInstanceOf(NewerStorageError);
  await expect(openEmbedded({ dir, log })).rejects.toMatchObject({ format: STORAGE_FORMAT + 1 });
});

test('a full database is named, and takes writes again once there is room', async () => {
  const sqlite = new Sqlite(`${newFolder()}.db`);
  onTestFinished(() => sqlite.close());
  sqlite.execute('CREATE TABLE notes (text); PRAGMA max_page_count = 4');
  const write = () =>
    sqlite.write(() => sqlite.change('INSERT INTO notes VALUES (?)', ['x'.repeat(100_000)]));
  await expect(fromStore(log, write())).rejects.toMatchObject({
    code: 'unavailable',
    message: "The store's disk is full.",
  });
  sqlite.execute('PRAGMA max_page_count = 1000');
  expect(await write()).toBe(1);
});

test('a row is discarded after its time, and not before', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'], now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const { views, events } = closedAfterTest(await openEmbedded({ dir: newFolder(), log }));
  const view = { name: 'notes', filters: [] };
  const rows = [1000, 3_600_000, undefined].map((discard_after_ms, index) => {
    return { org: 'acme', id: String(index), version: 1, sort: String(index), body: {}, discard_after_ms };
  });
  await views.put(view, rows);
  vi.advanceTimersByTime(600_000);
  await events.ping();
  expect(await views.list(view, { org: 'acme', limit: 9 })).toEqual(rows.slice(1));
});

test('a scrub leaves what was purged in neither the file nor its log, also after a restart', async () => {
  const dir = newFolder();
  const holders = () =>
    readdirSync(dir).filter(
      (name) => name.startsWith('synod.db') && readFileSync(join(dir, name)).includes('secret'),
    );
  const before = await openEmbedded({ dir, log });
  const [gone, kept] = [newStream(), newStream()];
  await before.events.appendInOrder(
    Array.from({ length: 60 }, (_, index) => commitOf(gone, index + 1, `${largeText(index * 300)} secret`)),
  );
  await before.events.append(commitOf(kept, 1));
  await before.events.purge(gone, { erased_at_ms: 1, last_version: 60 });
  await before.close();
  expect(holders()).not.toEqual([]);

  const { events } = closedAfterTest(await openEmbedded({ dir, log }));
  await events.read(kept, 0);
  await events.scrub();
  expect(holders()).toEqual([]);
  expect(await events.read(kept, 0)).toHaveLength(1);
});
