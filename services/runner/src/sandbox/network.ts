import type { ChildProcess } from 'node:child_process';
import { Server } from 'node:net';
import type { Writable } from 'node:stream';
import type { Variables } from '../process/index.ts';
import type { SandboxProxy } from './proxy.ts';
import { socketFilter } from './seccomp.ts';

const [CHANNEL_FD, FILTER_FD, AUTHORITIES_FD] = [3, 4, 5];
const AUTHORITIES_FILE = '/run/synod/authorities.pem';

/**
 * Runs in the sandbox before the program, and hands the runner listening sockets of the sandbox's own network.
 * So the runner takes its connections with no process in between, and the sandbox needs no Unix socket.
 */
const LISTEN = `(async () => {
  for (const port of process.argv.slice(1).map(Number)) await new Promise((done) => {
    const server = require('node:net').createServer().on('error', done);
    server.listen(port, '127.0.0.1', () => process.send(port, server, done));
  });
  process.exit();
})()`;
const START = `NODE_OPTIONS= NODE_EXTRA_CA_CERTS= "$0" -e "$1" $2 </dev/null >/dev/null || exit
shift 2; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" ${CHANNEL_FD}>&-`;

/** A network that holds nothing but a proxy. */
export class OwnNetwork {
  private readonly listeners: Server[] = [];
  private readonly authorities: string | undefined;

  constructor(private readonly proxy: SandboxProxy) {
    this.authorities = proxy.authorities;
  }

  /** For bubblewrap, after the mounts. */
  get options(): string[] {
    const trust = this.authorities ? ['--ro-bind-data', String(AUTHORITIES_FD), AUTHORITIES_FILE] : [];
    return ['--unshare-net', '--seccomp', String(FILTER_FD), ...trust];
  }

  /** What goes before the program's command line. */
  get prelude(): string[] {
    return ['/bin/sh', '-c', START, process.execPath, LISTEN, this.proxy.ports.join(' ')];
  }

  get channels(): ('ipc' | 'pipe')[] {
    return this.authorities ? ['ipc', 'pipe', 'pipe'] : ['ipc', 'pipe'];
  }

  get environment(): Variables {
    const trust = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE'];
    const trusting = this.authorities && Object.fromEntries(trust.map((name) => [name, AUTHORITIES_FILE]));
    return { ...this.proxy.environment, ...trusting };
  }

  attach(child: ChildProcess): void {
    const send = (fd: number, data: string | Buffer | undefined): void =>
      void (child.stdio[fd] as Writable | undefined)?.on('error', () => {}).end(data);
    send(FILTER_FD, socketFilter());
    send(AUTHORITIES_FD, this.authorities);
    child.on('error', () => {});
    child.on('message', (port, listener) => {
      if (!(listener instanceof Server)) return;
      this.listeners.push(listener.on('connection', (socket) => this.proxy.accept(socket, Number(port))));
    });
  }

  close(): void {
    for (const listener of this.listeners) listener.close();
    this.proxy.close();
  }
}
