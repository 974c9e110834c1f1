import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Synod } from '../../support/synod.ts';

/** What the browser reports of an answer that the proxy has lost. */
export const LOST = /status of 502/;

export interface Held {
  /** Resolves when the proxy has it in hand. */
  reached: Promise<void>;
  release(): void;
  /** It goes no further, and the browser gets a 502. */
  lose(): void;
}

interface Mishap {
  stage: 'request' | 'answer';
  /** Resolves to whether to pass it on. */
  befall(): Promise<boolean>;
}

/** Stands between a browser and a gateway. Each mishap befalls the next call of an operation, once. */
export class SlowProxy {
  url = '';
  /** The operations that the browser has called, in order. */
  readonly calls: string[] = [];
  private readonly mishaps = new Map<string, Mishap>();

  private constructor(private readonly target: string) {}

  /** It is closed when the test ends. */
  static async before(synod: Synod): Promise<SlowProxy> {
    const proxy = new SlowProxy(synod.urls.at(-1) as string);
    const server = createServer((asked, reply) => void proxy.pass(asked, reply)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => server.close().closeAllConnections());
    return proxy;
  }

  /** Synod does not hear of the call until it is released. */
  holdRequest(operation: string): Held {
    return this.hold(operation, 'request');
  }

  /** Synod acts, and the browser does not hear of it until it is released. */
  holdAnswer(operation: string): Held {
    return this.hold(operation, 'answer');
  }

  /** Synod acts, and the browser gets a 502. A dropped connection would not do, as Chromium then sends again. */
  loseAnswer(operation: string): void {
    this.mishaps.set(operation, { stage: 'answer', befall: async () => false });
  }

  private hold(operation: string, stage: Mishap['stage']): Held {
    let settle = (_passes: boolean): void => {};
    const released = new Promise<boolean>((resolve) => (settle = resolve));
    const reached = new Promise<void>((resolve) => {
      const befall = (): Promise<boolean> => {
        resolve();
        return released;
      };
      this.mishaps.set(operation, { stage, befall });
    });
    return { reached, release: () => settle(true), lose: () => settle(false) };
  }

  private async pass(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { url = '', method, headers } = asked;
    const operation = url.replace(/^\/v1\//, '');
    const mishap = this.mishaps.get(operation);
    this.mishaps.delete(operation);
    if (method === 'POST') this.calls.push(operation);
    if (mishap?.stage === 'request' && !(await mishap.befall())) return void reply.writeHead(502).end();
    const onward = request(`${this.target}${url}`, { method, headers }, async (answer) => {
      if (mishap?.stage === 'answer' && !(await mishap.befall())) return reply.writeHead(502).end();
      return answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    onward.on('error', () => reply.destroy());
    reply.on('close', () => reply.writableFinished || onward.destroy());
    asked.pipe(onward);
  }
}
