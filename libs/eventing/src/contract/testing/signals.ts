import { once } from 'node:events';
import { expect } from 'vitest';
import type { Bus, Notice } from '../../ports/bus.ts';
import { commitOf, newStream } from './samples.ts';

export function deferred<Value = void>(): { promise: Promise<Value>; resolve(value: Value): void } {
  let resolve = (_: Value): void => {};
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** A handler that answers only once its requester has gone. `begun` gives its signal. */
export function waitingHandler(): {
  begun: Promise<AbortSignal>;
  handler(message: unknown, signal: AbortSignal): Promise<void>;
} {
  const begun = deferred<AbortSignal>();
  return {
    begun: begun.promise,
    handler(_, signal) {
      begun.resolve(signal);
      return aborted(signal);
    },
  };
}

export function eventually<Value>(look: () => Value): ReturnType<typeof expect.poll<Value>> {
  return expect.poll(look, { interval: 10 });
}

/** Publishes until the consumer has a notice of a new stream, as those sent while it is missing are lost. */
export async function untilConsumed(bus: Bus, category: string, notices: Notice[]): Promise<void> {
  const stream = newStream({ category });
  await eventually(() => {
    bus.publish(commitOf(stream, 1));
    return notices.some(({ key }) => key === stream.key);
  }).toBe(true);
}

/** The code that a request is refused with, or its answer. */
export function outcomeOf(request: Promise<unknown>): Promise<unknown> {
  return request.catch((error) => error.code ?? error);
}

export const patiently = { affinity: 'any', timeoutMs: 600_000 };
