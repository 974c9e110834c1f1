import type { Socket } from 'node:net';
// @ts-expect-error The driver lets a client name its class of connection, and publishes no types for it.
import { Connection } from 'mongodb/lib/cmap/connection.js';

/**
 * When a socket does not take a command at once, the driver waits for its `drain`, even after it has timed out or closed.
 * That call would never end, nor any that is queued behind it. Told of a drain, the driver goes on to throw its error.
 */
export class EndingConnection extends Connection {
  constructor(socket: Socket, options: unknown) {
    super(socket, options);
    const release = (): void => void socket.emit('drain');
    socket.once('close', () => {
      release();
      // A command that was being compressed is written later.
      socket.on('newListener', () => process.nextTick(release));
    });
  }
}
