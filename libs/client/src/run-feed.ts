import { type EventView, isRefusal, unavailable } from '@synod/contracts';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { backoffMs, isOutage, rest } from './patience.ts';
import { type Connection, currentToken, overNetwork, refusalIn, send } from './transport.ts';

export interface FeedOptions {
  /** Only events after this one. */
  afterSeq?: number;
  signal?: AbortSignal;
}

/** Each event once and in order. It reconnects while Synod is unavailable or busy, and with a token's successor. */
export async function* followRun(
  connection: Connection,
  runId: string,
  { afterSeq = 0, signal }: FeedOptions,
): AsyncGenerator<EventView, void> {
  let lastSeq = afterSeq;
  for (let failures = 0; ; failures++) {
    const token = currentToken(connection.token);
    try {
      for await (const message of readFeed(connection, runId, lastSeq, signal)) {
        failures = 0;
        if (message.event === 'end') return;
        if (message.event === 'refusal') throw refusalIn(JSON.parse(message.data));
        // A newer server may send kinds of message that this client does not know.
        if (message.event !== undefined) continue;
        const event = JSON.parse(message.data) as EventView;
        lastSeq = event.seq;
        yield event;
      }
    } catch (error) {
      if (isRefusal(error, 'auth.required')) await connection.renew?.();
      const isReplaced = isRefusal(error, 'auth.required') && currentToken(connection.token) !== token;
      if (!isReplaced && !isOutage(error)) throw error;
    }
    await rest(backoffMs(failures), signal);
  }
}

/** The messages of one connection. */
async function* readFeed(
  connection: Connection,
  runId: string,
  afterSeq: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<EventSourceMessage, void> {
  const { body } = await send(connection, `/v1/runs/${encodeURIComponent(runId)}/events`, {
    method: 'GET',
    headers: { accept: 'text/event-stream', 'last-event-id': String(afterSeq) },
    signal,
  });
  if (!body) throw unavailable('The feed has no body.');
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    for (;;) {
      const { done, value } = await overNetwork(connection, reader.read(), signal);
      if (done) return;
      parser.feed(value);
      yield* messages.splice(0);
    }
  } finally {
    // Cancelling a broken stream rejects with the failure that the read has already reported.
    await reader.cancel().catch(() => {});
  }
}
