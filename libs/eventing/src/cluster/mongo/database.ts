import { readFileSync } from 'node:fs';
import type { Logger } from '@synod/telemetry';
import {
  type Db,
  type Document,
  MongoClient,
  type MongoClientOptions,
  MongoNetworkError,
  MongoServerError,
  MongoServerSelectionError,
} from 'mongodb';
import { NewerStorageError, STORAGE_FORMAT } from '../../adapters/storage-format.ts';
import { connectionFailure, ServerAwayError } from '../connection-failure.ts';
import type { TlsFiles } from '../tls-files.ts';
import { EndingConnection } from './connection.ts';
import { withOptions } from './url-options.ts';

export const DUPLICATE_KEY = 11000;
/** The server gives up a batch of writes after this long. Scans rely on it. */
export const MAX_WRITE_MS = 4000;

/** An outage is to be an error within seconds, which callers turn into `unavailable`. */
const LEAST_TIMEOUTS_MS = {
  serverSelectionTimeoutMS: 3000,
  connectTimeoutMS: 3000,
  socketTimeoutMS: MAX_WRITE_MS + 1000,
  waitQueueTimeoutMS: MAX_WRITE_MS + 1000,
};
const DURABILITY = {
  w: 'majority',
  journal: 'true',
  readConcernLevel: 'majority',
  readPreference: 'primary',
};
/** What a member answers while it shuts down, or while another becomes the primary. */
const IN_FAILOVER = new Set<unknown>([91, 189, 10107, 11600, 11602, 13435, 13436]);

const POOL_CHECK_GAP_MS = 10_000;
const SET_UP_TRIES = 6;
const DEFAULT_DATABASE = 'synod';
const NAMES_A_DATABASE = /^[^/]+\/\/[^/]+\/[^?]/;

interface WriteError {
  index: number;
  code: number;
  errmsg: string;
}

/** Connects to a replica set whose data this release understands. */
export async function openDatabase(url: string, log: Logger, tls?: TlsFiles): Promise<Db> {
  const safe = withOptions(url, DURABILITY, LEAST_TIMEOUTS_MS);
  if (safe.overruled.length > 0) {
    log.warn(
      { options: safe.overruled },
      'Options of the MongoDB URL that would lower durability or a timeout are ignored',
    );
  }
  const client = clientFor(safe.url, tls && tlsOptions(tls));
  // The driver reads these options, but does not declare them. It would wake ten times a second to look at its pool.
  Object.assign(client.options, {
    minPoolSizeCheckFrequencyMS: POOL_CHECK_GAP_MS,
    connectionType: EndingConnection,
  });
  try {
    const db = client.db(NAMES_A_DATABASE.test(url) ? undefined : DEFAULT_DATABASE);
    const hello = await db.command({ hello: 1 }).catch(failToConnect);
    if (hello.isreplicaset) throw new ServerAwayError("MongoDB's replica set has not been initiated.");
    if (!hello.setName) throw new Error('MongoDB must run as a replica set. A set of one member will do.');
    await setUp(() => recordFormat(db)).catch(failToConnect);
    return db;
  } catch (error) {
    await client.close();
    throw error;
  }
}

export function failToConnect(error: Error): never {
  if (error instanceof NewerStorageError) throw error;
  const isAway =
    error instanceof MongoServerSelectionError ||
    error instanceof MongoNetworkError ||
    (error instanceof MongoServerError && IN_FAILOVER.has(error.code));
  throw connectionFailure('MongoDB', error, isAway);
}

/**
 * Makes collections or indexes, by a `step` that is safe to repeat. When many replicas start at once, that can
 * outlast the timeout that suits an ordinary write. A server that is away fails with another error.
 */
export async function setUp<Result>(step: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof MongoNetworkError) || tries === SET_UP_TRIES) throw error;
    }
  }
}

/** A majority write that changes nothing after the first time. It throws if a newer release has been here. */
export async function recordFormat(db: Db): Promise<void> {
  const stored = await db
    .collection<{ _id: string; format: number }>('storage')
    .findOneAndUpdate({ _id: 'format' }, { $max: { format: STORAGE_FORMAT } }, { upsert: true });
  if (stored && stored.format > STORAGE_FORMAT) {
    throw new NewerStorageError(`The database ${db.databaseName}`, stored.format);
  }
}

/**
 * Sends an `insert` or `update` command whose writes succeed or fail each by itself, unless it is `ordered`.
 * Returns the positions of those that met a unique index, and throws any other failure.
 * The driver's bulk helpers would throw both.
 */
export async function writeEach(db: Db, command: Document): Promise<Set<number>> {
  const reply = await db.command({
    // MongoDB takes the first key for the command's name.
    ...command,
    ordered: command.ordered ?? false,
    writeConcern: { w: 'majority', j: true },
    maxTimeMS: MAX_WRITE_MS,
  });
  if (reply.writeConcernError)
    throw new Error(`MongoDB did not confirm a write: ${reply.writeConcernError.errmsg}`);
  const errors: WriteError[] = reply.writeErrors ?? [];
  const other = errors.find(({ code }) => code !== DUPLICATE_KEY);
  if (other) throw new MongoServerError(other);
  return new Set(errors.map(({ index }) => index));
}

/** The driver's own file options want the certificate and its key in one file, which Kubernetes keeps apart. */
function tlsOptions({ caFile, certFile, keyFile }: TlsFiles): MongoClientOptions {
  return {
    tls: true,
    ...(caFile && { ca: readFileSync(caFile) }),
    ...(certFile && keyFile && { cert: readFileSync(certFile), key: readFileSync(keyFile) }),
  };
}

function clientFor(url: string, tls?: MongoClientOptions): MongoClient {
  try {
    return new MongoClient(url, {
      ...tls,
      appName: 'synod',
      // Every write here is safe to repeat, which saves the server a record of each.
      retryWrites: false,
    });
  } catch (error) {
    // The driver's message may quote the URL, and with it a password.
    throw new Error(`The MongoDB URL is not valid: ${(error as Error).message.replaceAll(url, '...')}`);
  }
}
