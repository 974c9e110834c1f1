import { argumentReader, type Caller, hasEnded, type Input, listEvents, type Output } from '@synod/contracts';
import pLimit, { type LimitFunction } from 'p-limit';
import { authorise, type Dispatcher, type Requester } from '../dispatcher.ts';
import { EVENT_STREAM_HEADERS, type Exchange } from '../http/exchange.ts';

/** A quiet feed sends a keep-alive, and checks its token again, this often. */
const POLL_MS = 5000;
/** A feed holds this much for its client, and one event more. The rest of a page is read again later. */
export const BATCH_BYTES = 256 * 1024;
/** A page can be megabytes, so an organisation's feeds take turns to read theirs. */
export const PAGES_AT_ONCE = 4;
const FIRST_PAGE_EVENTS = 32;
const MOST_PAGE_EVENTS = 500;

type Page = Output<typeof listEvents>;

/** Messages that are ready to be sent, and where the feed stands after them. */
interface Batch {
  messages: Buffer;
  count: number;
  lastSeq?: number;
  isBehind: boolean;
  run_status: Page['run_status'];
}

const readArguments = argumentReader(listEvents);

/**
 * `GET /v1/runs/<id>/events`. Each event is a message whose id is its seq. An `end` message follows the last
 * event of a run that has ended, and a `refusal` says why a feed stops early.
 */
export class RunFeeds {
  private readonly turns = new Map<string, LimitFunction>();

  constructor(private readonly dispatcher: Dispatcher) {}

  async serve(exchange: Exchange, runId: string, authenticate: () => Promise<Caller>): Promise<void> {
    const { dispatcher } = this;
    const { response, gone } = exchange;
    const caller = dispatcher.limits.admit(await authenticate());
    authorise(caller, listEvents);
    const input = readArguments({ run_id: runId, after_seq: exchange.header('last-event-id') });
    const endWait = dispatcher.limits.beginWait(caller);
    try {
      for await (const messages of this.follow(input, {
        caller,
        ...exchange.trace(),
        gone,
        isWaiting: true,
      })) {
        // After each read, so that nothing that happened since a revocation is sent.
        await authenticate();
        if (!response.headersSent) response.writeHead(200, EVENT_STREAM_HEADERS);
        await exchange.write(messages);
      }
      exchange.end('');
    } catch (error) {
      if (!response.headersSent) throw error;
      response.end(messageOf('refusal', { error: dispatcher.refuse(error, gone, listEvents) }));
      // Neither an idle connection nor a client that has stopped reading may keep a stopping server open.
      if (dispatcher.draining.aborted) setImmediate(() => exchange.request.socket.destroy());
    } finally {
      endWait();
    }
  }

  /** Reads nothing until the messages before have been taken. */
  private async *follow(input: Input<typeof listEvents>, requester: Requester): AsyncGenerator<Buffer> {
    let { after_seq } = input;
    let limit = FIRST_PAGE_EVENTS;
    let isBehind = true;
    const read = async (asked: { limit: number; wait_ms?: number }): Promise<Batch> =>
      batchOf(await this.dispatcher.forward(listEvents, { ...input, after_seq, ...asked }, requester));
    for (;;) {
      // A wait cannot hold a turn, and one commit ends the waits of many feeds. So it asks for one event.
      const batch: Batch = isBehind
        ? await this.turnsOf(requester.caller)(read, { limit })
        : await read({ limit: 1, wait_ms: POLL_MS });
      if (isBehind) limit = nextLimit(limit, batch);
      after_seq = batch.lastSeq ?? after_seq;
      isBehind = batch.isBehind;
      yield batch.messages;
      if (isBehind || !hasEnded(batch.run_status)) continue;
      yield Buffer.from(messageOf('end', { run_status: batch.run_status }));
      return;
    }
  }

  private turnsOf({ org }: Caller): LimitFunction {
    const turns = this.turns.get(org) ?? pLimit(PAGES_AT_ONCE);
    this.turns.set(org, turns);
    return turns;
  }
}

function batchOf({ events, run_status, next_cursor }: Page): Batch {
  let text = '';
  let count = 0;
  for (const event of events) {
    if (text.length >= BATCH_BYTES) break;
    text += `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
    count++;
  }
  return {
    messages: Buffer.from(text || ': keep-alive\n\n'),
    count,
    lastSeq: events[count - 1]?.seq,
    isBehind: count < events.length || next_cursor !== null,
    run_status,
  };
}

/** Pages follow the size of a run's events, so that little is read twice. */
function nextLimit(limit: number, { messages, count }: Batch): number {
  if (messages.length >= BATCH_BYTES) return count;
  return count < limit ? limit : Math.min(2 * limit, MOST_PAGE_EVENTS);
}

function messageOf(name: 'end' | 'refusal', data: object): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}
