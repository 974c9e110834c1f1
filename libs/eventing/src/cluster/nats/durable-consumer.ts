import {
  AckPolicy,
  type Consumer,
  DeliverPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  jetstreamManager,
  StorageType,
  type StreamInfo,
} from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { Link } from './link.ts';
import { token } from './subjects.ts';

/** The stream only has to bridge a restart. A consumer that was away for longer scans the store. */
const MAX_AGE_MS = 10 * 60_000;
const MAX_STREAM_BYTES = 48 * 1024 * 1024;
const MAX_UNACKNOWLEDGED = 10_000;
const ACK_WAIT_MS = 10_000;
/** The fewest that outlast the loss of a server. With two, the loss of either would stop the stream. */
const REPLICAS = 3;

/** A group's consumer of a category's stream. Either is made when missing, and left as it is otherwise. */
export async function durableConsumer(link: Link, group: string, category: string): Promise<Consumer> {
  const manager = await jetstreamManager(link.connection);
  const stream = link.subjects.stream(category);
  const name = token(group);

  const add = (num_replicas: number): Promise<StreamInfo> =>
    manager.streams.add({
      name: stream,
      subjects: [link.subjects.anyNotices(category)],
      storage: StorageType.File,
      max_age: nanos(MAX_AGE_MS),
      max_bytes: MAX_STREAM_BYTES,
      num_replicas,
    });

  await findOrCreate(
    () => manager.streams.info(stream),
    // NATS refuses more replicas than it has servers up.
    () =>
      add(REPLICAS).catch((error) => (error instanceof JetStreamApiError ? add(1) : Promise.reject(error))),
  );
  const info = await findOrCreate(
    () => manager.consumers.info(stream, name),
    () =>
      manager.consumers.add(stream, {
        durable_name: name,
        deliver_policy: DeliverPolicy.New,
        // One acknowledgement for a batch. It may cover what another member then fails on, which a scan finds.
        ack_policy: AckPolicy.All,
        ack_wait: nanos(ACK_WAIT_MS),
        max_ack_pending: MAX_UNACKNOWLEDGED,
      }),
  );
  return manager.jetstream().consumers.getConsumerFromInfo(info);
}

/** Gives a stream its full number of replicas where NATS is clustered. Its consumers follow. It throws while too few servers are up. */
export async function replicate(link: Link, category: string): Promise<void> {
  if (!link.connection.info?.cluster) return;
  const { streams } = await jetstreamManager(link.connection, { checkAPI: false });
  const { config } = await streams.info(link.subjects.stream(category));
  if (config.num_replicas < REPLICAS) await streams.update(config.name, { num_replicas: REPLICAS });
}

async function findOrCreate<Info>(find: () => Promise<Info>, create: () => Promise<Info>): Promise<Info> {
  try {
    return await find();
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  // Another process may be creating it at this moment.
  return create().catch((error) => find().catch(() => Promise.reject(error)));
}

function isMissing(error: unknown): boolean {
  const missing: number[] = [JetStreamApiCodes.StreamNotFound, JetStreamApiCodes.ConsumerNotFound];
  return error instanceof JetStreamApiError && missing.includes(error.code);
}
