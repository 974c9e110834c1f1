import { argumentReader, type Caller, hasEnded, listEvents, type Output } from '@synod/contracts';
import pLimit, { type LimitFunction } from 'p-limit';
import { authorise, type Dispatcher } from '../dispatcher.ts';
import { EVENT_STREAM_HEADERS, type Exchange } from '../http/exchange.ts';

/** A quiet feed sends a keep-alive, and checks its token again, this often. */
const POLL_MS = 5000;
/** A feed holds this much for its client, and one event more. The rest of a page is read again later. */
export const BATCH_BYTES = 256 * 1024;
/** A page can be megabytes, so an organisation's feeds take turns to read theirs. */
export const PAGES_AT_ONCE = 4;
const FIRST_PAGE_EVENTS = 8;
const MOST_PAGE_EVENTS = 500;

type Page = Output<typeof listEvents>;

/** Where a feed stands. */
interface Position {
  after_seq: number;
  /** How many events to ask for, while the feed is behind. */
  limit: number;
  isBehind: boolean;
  run_status?: Page['run_status'];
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
    const requester = { caller, ...exchange.trace(), gone, isWaiting: true };

    const read = async (from: Position) => {
      // A wait cannot hold a turn, and one commit ends the waits of many feeds. So it asks for one event.
      const asked = from.isBehind ? { limit: from.limit } : { limit: 1, wait_ms: POLL_MS };
      const page = await dispatcher.forward(
        listEvents,
        { ...input, after_seq: from.after_seq, ...asked },
        requester,
      );
      return batchOf(page, from);
    };
    // Apart from the loop, whose variables would keep each batch in memory until the next had been read.
    const sendBatch = async (from: Position): Promise<Position> => {
      const { messages, position } = await (from.isBehind ? this.turnsOf(caller)(read, from) : read(from));
      // After the read, so that nothing that happened since a revocation is sent.
      await authenticate();
      if (!response.headersSent) response.writeHead(200, EVENT_STREAM_HEADERS);
      await exchange.write(messages, dispatcher.draining);
      return position;
    };

    const endWait = dispatcher.limits.beginWait(caller);
    try {
      let position: Position = { after_seq: input.after_seq, limit: FIRST_PAGE_EVENTS, isBehind: true };
      while (!isAtEnd(position)) position = await sendBatch(position);
      exchange.end(messageOf('end', { run_status: position.run_status }));
    } catch (error) {
      if (!response.headersSent) throw error;
      response.end(messageOf('refusal', { error: dispatcher.refuse(error, gone, listEvents) }));
      // Neither an idle connection nor a client that has stopped reading may keep a stopping server open.
      if (dispatcher.draining.aborted) setImmediate(() => exchange.request.socket.destroy());
    } finally {
      endWait();
    }
  }

  private turnsOf({ org }: Caller): LimitFunction {
    const turns = this.turns.get(org) ?? pLimit(PAGES_AT_ONCE);
    this.turns.set(org, turns);
    return turns;
  }
}

function isAtEnd({ isBehind, run_status }: Position): boolean {
  return !isBehind && run_status !== undefined && hasEnded(run_status);
}

/** The messages for the start of a page, and the feed's position after them. */
function batchOf(
  { events, run_status, next_cursor }: Page,
  from: Position,
): { messages: Buffer; position: Position } {
  let text = '';
  let count = 0;
  for (const event of events) {
    if (text.length >= BATCH_BYTES) break;
    text += `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
    count++;
  }
  // Pages follow the size of a run's events, so that little is read twice.
  const grown = count < from.limit ? from.limit : Math.min(2 * from.limit, MOST_PAGE_EVENTS);
  return {
    messages: Buffer.from(text || ': keep-alive\n\n'),
    position: {
      after_seq: events[count - 1]?.seq ?? from.after_seq,
      limit: text.length >= BATCH_BYTES ? count : grown,
      isBehind: count < events.length || next_cursor !== null,
      run_status,
    },
  };
}

function messageOf(name: 'end' | 'refusal', data: object): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}
