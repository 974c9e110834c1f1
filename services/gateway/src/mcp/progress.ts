import type { Json, JsonObject } from '@synod/contracts';
import { EVENT_STREAM_HEADERS, type Exchange } from '../http/exchange.ts';

/** A call that is over by then is answered as plain JSON, which costs less than a stream. */
const FIRST_REPORT_MS = 1000;
const REPORT_GAP_MS = 5000;

export const CANCELLED = { code: -32_800, message: 'The request was cancelled.' };

function eventOf(json: string): string {
  return `event: message\ndata: ${json}\n\n`;
}

/** The reply to one tool call. While the call blocks, it sends progress to a client that has asked for it. */
export class Reply {
  private timer?: NodeJS.Timeout;
  private isStreaming = false;

  constructor(
    private readonly exchange: Exchange,
    { progressToken }: JsonObject,
  ) {
    const isToken = typeof progressToken === 'string' || Number.isInteger(progressToken);
    if (isToken && exchange.header('accept')?.includes('text/event-stream'))
      this.reportAfter(FIRST_REPORT_MS, progressToken as Json, 0);
  }

  send(json: Buffer): void {
    clearTimeout(this.timer);
    if (this.isStreaming) this.exchange.end(eventOf(json.toString()));
    else this.exchange.sendJson(200, json);
  }

  /** A cancelled call gets no answer, unless its response has begun as JSON and so has to hold one. */
  withdraw(id: Json): void {
    clearTimeout(this.timer);
    const { response, gone } = this.exchange;
    if (gone.aborted) return;
    if (!response.headersSent) response.writeHead(200, EVENT_STREAM_HEADERS).end();
    else this.exchange.end(this.isStreaming ? '' : JSON.stringify({ jsonrpc: '2.0', id, error: CANCELLED }));
  }

  private reportAfter(delayMs: number, progressToken: Json, waitedMs: number): void {
    this.timer = setTimeout(() => {
      const { response, gone } = this.exchange;
      if (gone.aborted || response.writableEnded) return;
      if (!this.isStreaming) response.writeHead(200, EVENT_STREAM_HEADERS);
      this.isStreaming = true;
      const progress = (waitedMs + delayMs) / 1000;
      const params = { progressToken, progress, message: `Still waiting after ${progress} s.` };
      response.write(eventOf(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/progress', params })));
      this.reportAfter(REPORT_GAP_MS, progressToken, waitedMs + delayMs);
    }, delayMs);
  }
}
