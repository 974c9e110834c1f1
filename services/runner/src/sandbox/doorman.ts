import { once } from 'node:events';
import type { Socket } from 'node:net';

/** In the sandbox's own network, and above the ports that the kernel hands out. */
export const DOORMAN_PORT = 61_081;
const PATIENCE_MS = 5000;

/**
 * Runs in a sandbox with a network of its own, before the program. It hands the runner listening sockets of that
 * network, so that no process stands in the way of the traffic and the sandbox needs no Unix socket. Then it keeps
 * a line to the runner open, on which it can be asked to connect to a server in the sandbox.
 */
const PROGRAM = `(async () => {
  const { connect, createServer } = require('node:net');
  for (const port of process.argv.slice(1).map(Number)) await new Promise((done) => {
    const server = createServer().on('error', done);
    server.listen(port, '127.0.0.1', () => process.send(port, server, () => server.close(done)));
  });
  process.once('disconnect', () => console.log()).disconnect();
  (function standBy() {
    const line = connect(${DOORMAN_PORT}, '127.0.0.1').on('error', () => {}).once('data', (asked) => {
      standBy();
      const inner = connect(JSON.parse(asked), () => line.write('+', () => line.pipe(inner).pipe(line)));
      inner.on('error', () => line.destroy());
      line.on('close', () => inner.destroy());
    });
  })();
})()`;
const START = `{ NODE_OPTIONS= NODE_EXTRA_CA_CERTS= "$0" -e "$1" $2 </dev/null & } | read -r _ || exit
shift 2; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" 3>&-`;

/** What goes before the program's command line. File descriptor 3 must be Node's channel to the runner. */
export function startDoorman(ports: number[]): string[] {
  return ['/bin/sh', '-c', START, process.execPath, PROGRAM, ports.join(' ')];
}

/** The runner's end. It lets a program reach its own servers although it asks the proxy for them. */
export class Doorman {
  private line = nextLine();
  private lastCall: Promise<unknown> = Promise.resolve();

  /** Takes a connection that was made to `DOORMAN_PORT`. */
  accept(socket: Socket): void {
    this.line.open(socket);
  }

  /** Undefined if nothing listens there, or if the program has ended the doorman. */
  async reach(host: string, port: number): Promise<Socket | undefined> {
    const call = this.lastCall.then(() => this.call(host, port)).catch(() => undefined);
    this.lastCall = call;
    return call;
  }

  private async call(host: string, port: number): Promise<Socket | undefined> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const line = await Promise.race([this.line.socket, once(signal, 'abort').then(() => undefined)]);
    if (!line?.writable) return undefined;
    this.line = nextLine();
    line.write(JSON.stringify({ host, port }));
    await once(line, 'readable', { signal });
    return line.read(1) ? line : undefined;
  }
}

function nextLine(): { socket: Promise<Socket>; open(socket: Socket): void } {
  let open: (socket: Socket) => void = () => {};
  const socket = new Promise<Socket>((resolve) => {
    open = resolve;
  });
  return { socket, open };
}
