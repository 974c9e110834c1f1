import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  classifyInboundRequest,
  createMcpHandler,
  type Implementation,
  type McpHttpHandler,
  ProtocolError,
  ProtocolErrorCode,
  SERVER_INFO_META_KEY,
  Server,
} from '@modelcontextprotocol/server';
import {
  type Caller,
  isJsonObject,
  type Json,
  limitExceeded,
  limits,
  nestsDeeperThan,
  unavailable,
} from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import type { Dispatcher, Requester } from '../dispatcher.ts';
import { malformedBody, readJson } from '../http/body.ts';
import type { Exchange } from '../http/exchange.ts';
import { instructions, workLoop, workLoopPrompt } from './guidance.ts';
import { plainCallIn } from './plain-call.ts';
import { Reply } from './progress.ts';
import { type Listing, listingOf, type ToolResult, ToolTable, toolResult } from './tools.ts';

/** Room for the batch, the message, its params and the arguments around a payload. */
const ENVELOPE_LEVELS = 8;

type Visit = { exchange: Exchange; caller: Caller; listing: Listing; hold?: Requester['hold'] };

/** `/mcp`: Streamable HTTP without sessions, for clients with and without the `initialize` handshake. */
export class McpEndpoint {
  private readonly tools = new ToolTable();
  private readonly identity: Implementation;
  private readonly sdk: McpHttpHandler;
  private readonly serveWithSdk: ReturnType<typeof toNodeHandler>;

  constructor(
    log: Logger,
    private readonly dispatcher: Dispatcher,
    version: string,
  ) {
    this.identity = { name: 'synod', title: 'Synod', version };
    const onerror = (error: Error): void => log.debug({ err: error }, 'An MCP request was rejected');
    this.sdk = createMcpHandler(({ authInfo }) => this.serverFor(authInfo?.extra as Visit), { onerror });
    this.serveWithSdk = toNodeHandler(this.sdk, { onerror });
  }

  async serve(exchange: Exchange, caller: Caller, hold: Requester['hold']): Promise<void> {
    const message = (await readJson(exchange.request)) ?? null;
    const visit = { exchange, caller, listing: listingFor(message, exchange.query) };
    const call = plainCallIn(message, exchange);
    if (!call) return this.handOver(visit, message);

    const reply = new Reply(exchange, call.meta);
    const result = await this.callTool({ ...visit, hold }, call.name, call.args, call.meta);
    if (call.isModern) {
      Object.assign(result, { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: this.identity } });
    }
    reply.send(JSON.stringify({ jsonrpc: '2.0', id: call.id, result }));
  }

  /** Ends the subscriptions that clients keep open. */
  stop(): Promise<void> {
    return this.sdk.close();
  }

  private handOver(visit: Visit, message: Json): Promise<void> {
    if (this.dispatcher.draining.aborted) throw unavailable('This gateway is stopping.');
    this.dispatcher.limits.admit(visit.caller);
    // The SDK walks a message recursively.
    if (nestsDeeperThan(message, limits.nesting_levels.max + ENVELOPE_LEVELS)) {
      throw limitExceeded('nesting_levels', 'The request');
    }
    const route = classifyInboundRequest({ httpMethod: 'POST', body: message });
    if (route.kind === 'reject' && route.rung === 'jsonrpc-shape') {
      throw malformedBody('The request body is not a JSON-RPC message.');
    }
    const { request, response } = visit.exchange;
    // A plain call is served whatever these two say, and so is everything else.
    request.headers['content-type'] = 'application/json';
    request.headers.accept = 'application/json, text/event-stream';
    const auth: AuthInfo = { token: '', clientId: visit.caller.principal, scopes: [], extra: visit };
    return this.serveWithSdk(Object.assign(request, { auth }), response, message);
  }

  private serverFor(visit: Visit): Server {
    const { caller, listing } = visit;
    const server = new Server(this.identity, {
      capabilities: { tools: {}, prompts: {} },
      instructions: instructions[listing.spelling],
    });
    server.setRequestHandler('tools/list', () => ({ tools: this.tools.list(caller, listing) }));
    server.setRequestHandler('tools/call', async ({ params }) => {
      const result = await this.callTool(visit, params.name, params.arguments, params._meta);
      // The SDK queues all the answers of a batch, each with its content as text and as a value.
      visit.exchange.countAsQueued(2 * result.content[0].text.length);
      return result;
    });
    server.setRequestHandler('prompts/list', () => ({ prompts: [workLoopPrompt] }));
    server.setRequestHandler('prompts/get', ({ params }) => {
      if (params.name === workLoopPrompt.name) return workLoop(params.arguments ?? {}, listing.spelling);
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The only prompt is ${workLoopPrompt.name}.`);
    });
    return server;
  }

  private async callTool(
    { exchange, caller, hold }: Visit,
    name: string,
    args: unknown,
    meta: Record<string, unknown> | undefined,
  ): Promise<ToolResult> {
    const requester = {
      caller,
      ...exchange.trace(meta),
      overMcp: true,
      gone: exchange.gone,
      hold,
    };
    return toolResult(await this.dispatcher.answer(name, args, requester));
  }
}

/** Clients take any refusal of `server/discover` for an older server and hide it, so a bad URL fails their next request. */
function listingFor(message: Json, query: string): Listing {
  try {
    return listingOf(query);
  } catch (error) {
    if (isJsonObject(message) && message.method === 'server/discover') return listingOf('');
    throw error;
  }
}
