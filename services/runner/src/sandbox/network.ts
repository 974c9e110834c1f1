import type { ChildProcess } from 'node:child_process';
import { Server } from 'node:net';
import type { Writable } from 'node:stream';
import type { Variables } from '../process/index.ts';
import { startDoorman } from './doorman.ts';
import type { SandboxProxy } from './proxy.ts';
import { socketFilter } from './seccomp.ts';

const [FILTER_FD, AUTHORITIES_FD] = [4, 5];
const AUTHORITIES_FILE = '/run/synod/authorities.pem';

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
    return startDoorman(this.proxy.ports);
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
