import type { Logger } from '@synod/telemetry';
import type { Db } from 'mongodb';
import { CommitStore } from '../adapters/commit-store.ts';
import type { Backing } from '../ports/backing.ts';
import { GridBlobStore } from './mongo/blob-store.ts';
import { copyIdOf } from './mongo/commit-documents.ts';
import { MongoCommitTable } from './mongo/commit-table.ts';
import { failToConnect, openDatabase, setUp } from './mongo/database.ts';
import { DiskReserve } from './mongo/disk-reserve.ts';
import { MongoViewStore } from './mongo/view-store.ts';
import { NatsBus } from './nats/bus.ts';
import { Link } from './nats/link.ts';
import type { TlsFiles } from './tls-files.ts';

export { NewerStorageError } from '../adapters/storage-format.ts';
export { ServerAwayError } from './connection-failure.ts';
export { natsAddress } from './nats/address.ts';
export type { TlsFiles };

export interface ClusterOptions {
  /** A replica set. The database is the URL's, or `synod`. */
  mongodbUrl: string;
  mongodbTls?: TlsFiles;
  /** One or more servers with JetStream, separated by commas. It may hold credentials. */
  natsUrl: string;
  natsTls?: TlsFiles;
  /** Begins every subject and stream name, so that deployments can share a NATS. */
  namespace?: string;
  log: Logger;
}

/** The backing that processes share. It throws a `ServerAwayError` if a server is away now, and outlasts any later outage. */
export async function openCluster({
  mongodbUrl,
  mongodbTls,
  natsUrl,
  natsTls,
  namespace = 'synod',
  log,
}: ClusterOptions): Promise<Backing> {
  const bus = new NatsBus(await Link.open(natsUrl, namespace, log, natsTls));
  let db: Db | undefined;
  try {
    db = await openDatabase(mongodbUrl, log, mongodbTls);
    return await assemble(db, bus);
  } catch (error) {
    await Promise.all([bus.close(), db?.client.close()]);
    throw error;
  }
}

async function assemble(db: Db, bus: NatsBus): Promise<Backing> {
  const reserve = new DiskReserve(db);
  const [table, blobs] = await setUp(() =>
    Promise.all([MongoCommitTable.open(db, reserve), GridBlobStore.open(db, reserve)]),
  ).catch(failToConnect);
  const copyId = await setUp(() => copyIdOf(db)).catch(failToConnect);
  const events = new CommitStore(table, blobs);
  const views = new MongoViewStore(db);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await bus.stop();
    // Each part may still need those after it.
    for (const part of [events, views, blobs, bus, db.client]) await part.close();
  }

  return { events, views, blobs, bus, copyId, close: () => (closing ??= close()) };
}
