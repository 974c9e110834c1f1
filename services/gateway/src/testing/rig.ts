import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import { type Environment, systemClock } from '@synod/eventing';
import { openEmbedded } from '@synod/eventing/embedded';
import { ManualClock } from '@synod/eventing/testing';
import { createLogger, createMetrics } from '@synod/telemetry';
import { onTestFinished } from 'vitest';
import { type GatewayOptions, startGateway } from '../gateway.ts';

export const ADMIN_TOKEN = 'the-first-admin';
export const MAX_WAIT_MS = 40_000;

/** A new embedded backing for one test, with a clock that stands still until `advance` moves it. */
export async function openRig() {
  const dir = mkdtempSync(join(tmpdir(), 'synod-gateway-'));
  const log = createLogger('silent');
  const backing = await openEmbedded({ dir, log });
  const time = new ManualClock();
  const clock = { ...systemClock, now: () => time.now(), monotonic: () => time.monotonic() };
  const env: Environment = { ...backing, clock, log, metrics: createMetrics() };
  onTestFinished(async () => {
    await backing.close();
    rmSync(dir, { recursive: true });
  });
  return { env, backing, advance: (ms: number) => time.advance(ms), jump: (ms: number) => time.jump(ms) };
}

/** One replica, on a port of its own. */
export async function openGateway(env: Environment, access: Partial<GatewayOptions> = {}) {
  const options = { adminToken: ADMIN_TOKEN, maxWaitMs: MAX_WAIT_MS, version: '1.2.3', ...access };
  const messageClasses = {
    IncomingMessage: class extends IncomingMessage {},
    ServerResponse: class<Request extends IncomingMessage> extends ServerResponse<Request> {},
  };
  const gateway = await startGateway(env, { ...options, messageClasses });
  const server = createServer({ ...messageClasses, keepAliveTimeout: 0 }, gateway.listener).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await gateway.stop();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const as = (token: string) => new SynodClient({ url, token });
  return { url, server, stop: gateway.stop, as, admin: as(ADMIN_TOKEN) };
}

export function deferred<Value = void>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
