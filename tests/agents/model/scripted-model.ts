import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { patientServer } from '../../support/http.ts';
import { anthropic } from './anthropic.ts';
import { google } from './google.ts';
import { openai } from './openai.ts';
import type { Dialect, ModelRequest, ProviderError, Reply, Turn } from './turns.ts';

/** A function sees the request first. While its promise is pending, the agent waits. */
export type Step = Turn | ((request: ModelRequest) => Turn | Promise<Turn>);

export interface Script {
  /** Put it in the prompt. */
  marker: string;
  /** What the agent has asked under this script, in order. */
  requests: ModelRequest[];
}

/**
 * A model on loopback that speaks to all of the agents. A request follows the script whose marker comes last
 * in its conversation, and takes that script's next step. The last step repeats, unless it calls a tool.
 */
export class ScriptedModel {
  private readonly scripts = new Map<string, Script & { steps: Step[] }>();
  private readonly server = patientServer((request, response) => {
    this.answer(request, response).catch((error) => response.writeHead(400).end(String(error)));
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Give a `marker` to go by words that the prompt has anyway. */
  script(steps: Step[], marker = `script-${randomBytes(6).toString('hex')}`): Script {
    const script = { marker, steps, requests: [] };
    this.scripts.set(marker, script);
    return script;
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  private async answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname } = new URL(incoming.url ?? '/', this.url);
    const dialect = [anthropic, openai, google].find((one) => one.serves(pathname));
    if (!dialect || incoming.method !== 'POST') return void response.writeHead(404).end();
    const credentials = ['authorization', 'x-api-key', 'x-goog-api-key']
      .map((name) => incoming.headers[name])
      .join();
    const request = { ...dialect.read(pathname, await json(incoming)), credentials };
    const turn = await this.nextTurn(request, dialect);
    if ('status' in turn) return sendError(response, dialect, turn);
    const reply = 'text' in turn || 'tool' in turn ? turn : dialect.replyFor(turn, request);
    sendReply(response, dialect, reply, request);
  }

  private async nextTurn(request: ModelRequest, dialect: Dialect): Promise<Turn> {
    // Agents also ask for titles and summaries, and mostly offer no tools then.
    if (request.tools.length === 0 || dialect.isSideCall?.(request)) return { text: 'A side call.' };
    const place = ({ marker }: Script): number => request.conversation.lastIndexOf(marker);
    const [script] = [...this.scripts.values()]
      .filter((one) => place(one) >= 0)
      .sort((a, b) => place(b) - place(a));
    if (!script) return { text: 'No script matches this prompt.' };
    const step = script.steps[script.requests.push(request) - 1] ?? afterTheEnd(script.steps.at(-1));
    return typeof step === 'function' ? step(request) : step;
  }
}

function afterTheEnd(last: Step | undefined): Step {
  const repeats = last && (typeof last === 'function' || 'text' in last || 'status' in last);
  return repeats ? last : { text: 'The script has ended.' };
}

function sendError(response: ServerResponse, dialect: Dialect, error: ProviderError): void {
  if (error.retryAfterSec !== undefined) response.setHeader('retry-after', error.retryAfterSec);
  response.writeHead(error.status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(dialect.errorBody(error)));
}

function sendReply(response: ServerResponse, dialect: Dialect, reply: Reply, request: ModelRequest): void {
  const id = randomBytes(8).toString('hex');
  const whole = dialect.whole?.(reply, id, request);
  response.writeHead(200, { 'content-type': whole ? 'application/json' : 'text/event-stream' });
  response.end(
    whole ? JSON.stringify(whole) : dialect.events(reply, id, request).map(serverSentEvent).join(''),
  );
}

function serverSentEvent(event: object): string {
  return `${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}
