import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from '@synod/telemetry';
import { CommitStore } from '../adapters/commit-store.ts';
import type { Backing } from '../ports/backing.ts';
import { FileBlobStore } from './blob-store.ts';
import { LocalBus } from './bus.ts';
import { SqliteCommitTable } from './commit-table.ts';
import { copyIdOf } from './copy-id.ts';
import { lockFolder } from './folder-lock.ts';
import { Sqlite } from './sqlite.ts';
import { SqliteViewStore } from './view-store.ts';

export { NewerStorageError } from '../adapters/storage-format.ts';
export { FolderInUseError } from './folder-lock.ts';

export interface EmbeddedOptions {
  /** The data folder. It is made when missing, for its owner alone. */
  dir: string;
  log: Logger;
}

/** The backing of a single process. Throws `FolderInUseError` or `NewerStorageError` for a folder it must leave alone. */
export async function openEmbedded({ dir, log }: EmbeddedOptions): Promise<Backing> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const unlock = lockFolder(dir);
  let sqlite: Sqlite | undefined;
  try {
    const database = join(dir, 'synod.db');
    sqlite = new Sqlite(database);
    const copyId = await copyIdOf(dir, database);
    return { ...assemble(sqlite, await FileBlobStore.open(join(dir, 'blobs')), unlock, log), copyId };
  } catch (error) {
    unlock();
    sqlite?.close();
    throw error;
  }
}

function assemble(
  sqlite: Sqlite,
  blobs: FileBlobStore,
  unlock: () => void,
  log: Logger,
): Omit<Backing, 'copyId'> {
  const events = new CommitStore(new SqliteCommitTable(sqlite), blobs);
  const views = new SqliteViewStore(sqlite, log);
  const bus = new LocalBus(log);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    try {
      // Each part may still need those after it.
      for (const part of [bus, events, views, blobs, sqlite]) await part.close();
    } finally {
      unlock();
    }
  }

  return { events, views, blobs, bus, close: () => (closing ??= close()) };
}
