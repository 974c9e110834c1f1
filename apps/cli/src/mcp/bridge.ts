import { type Connection, currentToken, withoutMcpPath } from '@synod/client';
import {
  type ErrorBody,
  isJsonObject,
  isRefusal,
  type JsonObject,
  parseJson,
  Refusal,
  stringifyJson,
  unavailable,
} from '@synod/contracts';
import { messageOf, withoutCredentials } from '../command-error.ts';
import { outlastingWait } from '../network/long-waits.ts';
import { headersOf, type RpcRequest, refusalMessage, rpcCodes, rpcError } from './messages.ts';
import { OwnSessions } from './own-sessions.ts';

export interface BridgeOptions {
  /** Asked for each request, so that a server that has stopped or moved is found again. */
  reach(): Promise<Connection>;
  /** Such as `?toolsets=tasks`. */
  query: string;
  prepare(request: RpcRequest): RpcRequest;
  send(message: JsonObject): void;
}

/** Carries JSON-RPC between a client on stdio and a gateway's `/mcp`, whichever revision the two speak. */
export class Bridge {
  private readonly inHand = new Set<{ request: RpcRequest; cancel: AbortController; over: Promise<void> }>();
  private readonly sessions = new OwnSessions();
  private agreedRevision: string | undefined;

  constructor(private readonly options: BridgeOptions) {}

  /** Resolves when the input has ended and every call has its answer. */
  async serve(input: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const line of linesOf(input)) if (line.trim() !== '') this.receive(line);
    this.cancel(({ method }) => method === 'subscriptions/listen');
    await Promise.all([...this.inHand].map(({ over }) => over));
  }

  private receive(line: string): void {
    const message = parsed(line, parseJson);
    if (message === undefined) {
      this.options.send(rpcError(null, rpcCodes.parse, 'The line is not JSON.'));
    } else if (!isJsonObject(message)) {
      this.options.send(rpcError(null, rpcCodes.invalidRequest, 'Send one JSON-RPC message a line.'));
    } else if (message.method === 'notifications/cancelled') {
      this.cancel(({ id }) => isJsonObject(message.params) && id === message.params.requestId);
    } else if (message.method !== undefined && message.id !== undefined) {
      // The gateway keeps nothing for a client, so it has no use for other notifications, or for replies.
      this.begin(message as unknown as RpcRequest);
    }
  }

  /** Hanging up is how a wait is ended over HTTP. */
  private cancel(isMeant: (request: RpcRequest) => boolean): void {
    for (const { request, cancel } of this.inHand) if (isMeant(request)) cancel.abort();
  }

  private begin(request: RpcRequest): void {
    const cancel = new AbortController();
    const over = this.forward(this.options.prepare(this.sessions.narrow(request)), cancel.signal)
      .catch((error: unknown) => {
        if (!cancel.signal.aborted) this.options.send(refusalMessage(request, refusalOf(error)));
      })
      .finally(() => this.inHand.delete(call));
    const call = { request, cancel, over };
    this.inHand.add(call);
  }

  private async forward(request: RpcRequest, signal: AbortSignal): Promise<void> {
    const { url, token } = await this.options.reach();
    const { name, arguments: args } = request.params ?? {};
    const response = await fetch(`${withoutMcpPath(url)}/mcp${this.options.query}`, {
      ...(await outlastingWait(String(name), isJsonObject(args) ? args : {})),
      method: 'POST',
      headers: {
        ...headersOf(request, request.method === 'initialize' ? undefined : this.agreedRevision),
        authorization: `Bearer ${currentToken(token)}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: stringifyJson(request),
      signal,
    });
    for await (const message of messagesIn(response)) {
      if (message.method === undefined) return this.answer(request, message);
      this.options.send(message);
    }
    throw unavailable(`${url} gave no answer (HTTP status ${response.status}).`);
  }

  private answer(request: RpcRequest, message: JsonObject): void {
    const { jsonrpc, result, error } = message;
    if (jsonrpc === undefined)
      throw isJsonObject(error)
        ? Refusal.from(error as ErrorBody & JsonObject)
        : new Error('The answer is not JSON-RPC.');
    if (request.method === 'initialize' && isJsonObject(result))
      this.agreedRevision = String(result.protocolVersion);
    if (isJsonObject(result)) this.sessions.note(request, result);
    this.options.send({ ...message, id: request.id });
  }
}

function parsed(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** An answer comes alone, or as an event stream with notifications, such as progress, before it. */
async function* messagesIn(response: Response): AsyncGenerator<JsonObject> {
  const isStream = response.headers.get('content-type')?.startsWith('text/event-stream');
  for await (const text of isStream && response.body ? linesOf(response.body) : [await response.text()]) {
    // Synod's own numbers are all doubles.
    const message = parsed(isStream ? text.replace(/^data:/, '') : text, JSON.parse);
    if (isJsonObject(message)) yield message;
  }
}

function refusalOf(error: unknown): Refusal {
  if (isRefusal(error)) return error;
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return unavailable(withoutCredentials(`Synod could not be reached: ${messageOf(cause)}`));
}

/** Splits at line feeds alone. `readline` also splits at characters that JSON may hold unescaped. */
async function* linesOf(source: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let open = '';
  for await (const chunk of source) {
    const [first = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
    const lines = [open + first, ...others];
    open = lines.pop() ?? '';
    yield* lines;
  }
  yield open;
}
