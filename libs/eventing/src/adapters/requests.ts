import { type Refusal, type ServiceName, unavailable } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import type { Signal } from '../abort.ts';
import type { RequestHandler, RequestOptions } from '../ports/bus.ts';
import { markedJsonOf, readAround } from '../written.ts';

/** Ends a request. Only the first call counts. */
export interface Outcome {
  answer(json: string | Buffer): void;
  fail(error: unknown): void;
}

export function noReplica(service: ServiceName): Refusal {
  return unavailable(`No ${service} is running.`);
}

export function noAnswer(service: ServiceName): Refusal {
  return unavailable(`The ${service} went away before it answered.`);
}

export function busAway(): Refusal {
  return unavailable('The bus is not connected.');
}

/**
 * The requester's side of a request, whatever carries it. `send` returns a function that tells the
 * replica that nobody waits any longer.
 */
export async function awaitReply(
  service: ServiceName,
  message: unknown,
  { timeoutMs, signal }: RequestOptions,
  send: (json: string, outcome: Outcome) => () => void,
): Promise<unknown> {
  signal?.throwIfAborted();
  let timer: NodeJS.Timeout | undefined;
  let onAbort = (): void => {};
  try {
    const reply = await new Promise<string | Buffer>((answer, fail) => {
      const abandon = send(JSON.stringify(message) ?? 'null', { answer, fail });
      const giveUp = (reason: unknown): void => {
        fail(reason);
        abandon();
      };
      timer = setTimeout(() => giveUp(unavailable(`The ${service} did not answer in time.`)), timeoutMs);
      onAbort = () => giveUp(signal?.reason);
      signal?.addEventListener('abort', onAbort);
    });
    // Whoever asks a gateway is a client, and the end of the way.
    return service === 'gateway' ? JSON.parse(reply.toString()) : readAround(reply);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
  }
}

/** The replica's side. Undefined means that there is no reply to give, which is a bug and is logged. */
export async function replyTo(
  json: string,
  handler: RequestHandler,
  gone: Signal,
  log: Logger,
): Promise<string | Buffer | undefined> {
  try {
    return markedJsonOf(await handler(JSON.parse(json), gone));
  } catch (error) {
    log.error({ err: error }, 'A request could not be answered');
    return undefined;
  }
}
