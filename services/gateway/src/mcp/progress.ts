import type { Json, JsonObject } from '@synod/contracts';
import type { Exchange } from '../http/exchange.ts';

/** A call that is over by then is answered as plain JSON, which costs less than a stream. */
const FIRST_REPORT_MS = 1000;
const REPORT_GAP_MS = 5000;

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  // Stops nginx from holding events back.
  'x-accel-buffering': 'no',
};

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

  send(json: string, isDraining: boolean): void {
    const { response, request } = this.exchange;
    clearTimeout(this.timer);
    // An idle connection would keep a stopping server open, and the headers have gone.
    if (this.isStreaming) response.end(eventOf(json), () => isDraining && request.socket.end());
    else this.exchange.sendJson(200, json);
  }

  private reportAfter(delayMs: number, progressToken: Json, waitedMs: number): void {
    this.timer = setTimeout(() => {
      const { response, gone } = this.exchange;
      if (gone.aborted || response.writableEnded) return;
      if (!this.isStreaming) response.writeHead(200, STREAM_HEADERS);
      this.isStreaming = true;
      const progress = (waitedMs + delayMs) / 1000;
      const params = { progressToken, progress, message: `Still waiting after ${progress} s.` };
      response.write(eventOf(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/progress', params })));
      this.reportAfter(REPORT_GAP_MS, progressToken, waitedMs + delayMs);
    }, delayMs);
  }
}
