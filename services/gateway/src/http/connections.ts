import type { Socket } from 'node:net';
import { Abort, type Environment, repeat, TransientMap } from '@synod/eventing';

export const SWEEP_GAP_MS = 500;
/** A client that has taken nothing for this long is dropped. A shorter time would punish a poor network. */
export const STALL_LIMIT_MS = 30_000;
/** The most that is held for all stalled clients together. Past it, they are dropped without waiting for the limit. */
export const STALLED_BYTES = 64 * 1024 * 1024;
/** Until then a client is only busy, and what waits for it does not count. */
const GRACE_MS = 1000;

/** A client's connection, and how well the client keeps up with what is sent to it. */
export class Connection {
  /** Aborts when the client disconnects. */
  readonly gone = new Abort();
  /** What is held in memory for this client, and has not been handed to the socket yet. */
  queuedBytes = 0;
  stalledMs = 0;
  private sentBytes = 0;

  constructor(readonly socket: Socket) {
    // Node's server answers no client that has closed its side, and `close` comes only some turns later.
    for (const event of ['end', 'close']) socket.once(event, () => this.gone.abort());
  }

  get heldBytes(): number {
    return this.queuedBytes + this.socket.writableLength;
  }

  /** Counts sweeps and not time, so that a pause of this process is not held against the client. */
  observe(): void {
    const { socket } = this;
    if (socket.writableLength === 0) {
      this.stalledMs = 0;
      return;
    }
    const sentBytes = socket.bytesWritten - socket.writableLength;
    this.stalledMs = sentBytes === this.sentBytes ? this.stalledMs + SWEEP_GAP_MS : 0;
    this.sentBytes = sentBytes;
  }
}

/** Drops the clients that have stopped reading, whether an answer, a feed or a file is waiting for them. */
export class Connections {
  private readonly open = new TransientMap<Socket, Connection>();
  readonly stop: () => Promise<void>;

  constructor(private readonly env: Pick<Environment, 'clock' | 'log'>) {
    this.stop = repeat(env.clock, SWEEP_GAP_MS, async () => this.sweep());
  }

  of(socket: Socket): Connection {
    const known = this.open.get(socket);
    if (known) return known;
    const connection = new Connection(socket);
    this.open.set(socket, connection);
    socket.once('close', () => this.open.delete(socket));
    return connection;
  }

  private sweep(): void {
    const stalled: Connection[] = [];
    for (const connection of this.open.values()) {
      connection.observe();
      if (connection.stalledMs >= GRACE_MS) stalled.push(connection);
    }
    // Those that hold least keep their place, so that one client's large answers do not cost others theirs.
    let keptBytes = 0;
    let dropped = 0;
    for (const { socket, heldBytes, stalledMs } of stalled.sort((a, b) => a.heldBytes - b.heldBytes)) {
      if (stalledMs < STALL_LIMIT_MS && keptBytes + heldBytes <= STALLED_BYTES) {
        keptBytes += heldBytes;
        continue;
      }
      // After an ordinary close, the kernel would go on holding megabytes for the client.
      socket.resetAndDestroy();
      dropped++;
    }
    if (dropped > 0) this.env.log.warn({ dropped }, 'Clients that had stopped reading were disconnected');
  }
}
