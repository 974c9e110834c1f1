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
  argumentReader,
  type Caller,
  ESSENTIALS,
  findOperation,
  isJsonObject,
  isRefusal,
  type Json,
  type JsonObject,
  limitExceeded,
  limits,
  nestsDeeperThan,
  unavailable,
  underscored,
} from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import type { Answer, Dispatcher, Requester } from '../dispatcher.ts';
import { malformedBody, readJson } from '../http/body.ts';
import type { Exchange } from '../http/exchange.ts';
import { namesPageSize } from '../pages.ts';
import { Cancellations } from './cancellations.ts';
import { instructionsFor, workLoop, workLoopPrompt } from './guidance.ts';
import { forModel, pageOfAnswer, readAnswer } from './long-answers.ts';
import { plainCallIn } from './plain-call.ts';
import { CANCELLED, Reply } from './progress.ts';
import { type Listing, listingOf, responseOf, ToolTable, toolResult } from './tools.ts';

/** Room for the batch, the message, its params and the arguments around a payload. */
const ENVELOPE_LEVELS = 8;

/** Of one batch, which counts as a single call toward the rate limit. */
const MOST_CANCELS = 100;

type ToolCall = { id: string | number; name: string; args: unknown; meta?: Record<string, unknown> };
type Visit = { exchange: Exchange; caller: Caller; listing: Listing; hold?: Requester['hold'] };

/** `/mcp`: Streamable HTTP that keeps nothing for a session, for clients with and without the `initialize` handshake. */
export class McpEndpoint {
  private readonly tools = new ToolTable();
  private readonly readArguments = argumentReader(readAnswer);
  private readonly cancellations: Cancellations;
  private readonly identity: Implementation;
  private readonly sdk: McpHttpHandler;
  private readonly serveWithSdk: ReturnType<typeof toNodeHandler>;

  constructor(
    { log, bus }: Pick<Environment, 'log' | 'bus'>,
    private readonly dispatcher: Dispatcher,
    version: string,
  ) {
    this.cancellations = new Cancellations(bus);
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
    const answer = await this.callTool({ ...visit, hold }, call);
    if (!answer) return reply.withdraw(call.id);
    const modern = { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: this.identity } };
    reply.send(responseOf(call.id, answer, call.isModern ? modern : undefined));
  }

  /** Ends the subscriptions that clients keep open. */
  async stop(): Promise<void> {
    await Promise.all([this.sdk.close(), this.cancellations.close()]);
  }

  private handOver(visit: Visit, message: Json): Promise<void> {
    this.dispatcher.limits.admit(visit.caller);
    // Also while this gateway stops: the call may be on another, and a client sends no cancel twice.
    for (const each of [message].flat().slice(0, MOST_CANCELS))
      this.cancellations.note(each, visit.exchange, visit.caller);
    if (this.dispatcher.draining.aborted) throw unavailable('This gateway is stopping.');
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
      instructions: instructionsFor(listing),
    });
    server.setRequestHandler('tools/list', () => ({ tools: this.tools.list(caller, listing) }));
    server.setRequestHandler(
      'tools/call',
      async ({ params: { name, arguments: args, _meta: meta } }, { mcpReq: { id } }) => {
        const answer = await this.callTool(visit, { id, name, args, meta });
        if (!answer) throw new ProtocolError(CANCELLED.code, CANCELLED.message);
        const result = toolResult(answer);
        // The SDK queues all the answers of a batch, each with its content as text and as a value.
        visit.exchange.countAsQueued(2 * result.content[0].text.length);
        return result;
      },
    );
    server.setRequestHandler('prompts/list', () => ({ prompts: [workLoopPrompt] }));
    server.setRequestHandler('prompts/get', ({ params }) => {
      if (params.name === workLoopPrompt.name) return workLoop(params.arguments ?? {}, listing.spelling);
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The only prompt is ${workLoopPrompt.name}.`);
    });
    return server;
  }

  /** Undefined if the client has cancelled it. */
  private callTool(visit: Visit, { id, name, args, meta }: ToolCall): Promise<Answer | undefined> {
    const { exchange, caller, hold } = visit;
    return this.cancellations.during(visit, id, (gone) => {
      const requester = {
        caller,
        origin: exchange.origin,
        ...exchange.trace(meta),
        overMcp: true,
        gone,
        hold,
      };
      return this.answer(name, args, requester, visit.listing);
    });
  }

  private async answer(name: string, args: unknown, requester: Requester, listing: Listing): Promise<Answer> {
    const ask = (name: string, args: unknown): Promise<Answer> =>
      this.dispatcher.answer(name, args, requester);
    if (underscored(readAnswer.name) === name || readAnswer.name === name) {
      try {
        return { result: await pageOfAnswer(this.readArguments(args), ask) };
      } catch (error) {
        return { refusal: isRefusal(error) ? error : this.dispatcher.refuse(error, requester.gone) };
      }
    }
    const answer = await ask(name, args);
    const op = findOperation(name);
    // Any other client may be a program, which needs its answers whole.
    if (!op || 'refusal' in answer || !listing.toolsets.includes(ESSENTIALS)) return answer;
    return namesPageSize(op, args) ? answer : { result: forModel(op, answer.result as JsonObject) };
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
