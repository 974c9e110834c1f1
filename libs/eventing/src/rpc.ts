import {
  affinityOf,
  type Call,
  type ErrorBody,
  type Input,
  internalError,
  interruptPolls,
  isRefusal,
  type Method,
  type Operation,
  type Output,
  pendingAudit,
  Refusal,
  type ServiceName,
  unavailable,
} from '@synod/contracts';
import { traceFields } from '@synod/telemetry';
import type { Abort, Signal } from './abort.ts';
import { type CallEnd, recordServed } from './call-spans.ts';
import { LongPolls } from './long-polls.ts';
import type { Bus, RequestOptions } from './ports/bus.ts';
import type { Environment, Service } from './service.ts';
import { refusalFor } from './tombstone.ts';

/** How long a service may take, beyond any wait that the caller asked for. */
const ANSWER_TIMEOUT_MS = 15_000;
const PING = 'ping';

interface Message {
  name: string;
  body: unknown;
  call?: Call;
}
type Reply = { result: unknown } | { error: ErrorBody };

export interface Signals {
  /** The caller has gone, and will never see the answer. */
  gone: Signal;
  /**
   * Aborts when the caller has gone, the service is stopping, or `interruptPolls` names the call's key or the
   * `alias` that was given first. A long poll then answers with what it has.
   */
  interrupted(alias?: string): Signal;
}

export interface Route {
  name: string;
  answer(message: Message, signals: Signals): Promise<unknown>;
}

export function handle<Op extends Operation>(
  op: Op,
  handler: (input: Input<Op>, call: Call, signals: Signals) => Promise<Output<Op>>,
): Route {
  return {
    name: op.name,
    answer: ({ body, call }, signals) =>
      handler(body as Input<Op>, { ...(call as Call), audit: pendingAudit(op, body as object) }, signals),
  };
}

export function handleMethod<Request, Result>(
  method: Method<Request, Result>,
  handler: (request: Request, signals: Signals) => Promise<Result>,
): Route {
  return { name: method.name, answer: ({ body }, signals) => handler(body as Request, signals) };
}

/** Answers a service's operations and methods. This is the one place where its bugs are logged and masked. */
export async function serve(env: Environment, service: ServiceName, routes: Route[]): Promise<Service> {
  const ping: Route = { name: PING, answer: async () => ({}) };
  const longPolls = new LongPolls();
  const interrupt = handleMethod(interruptPolls(service), async (request) => {
    longPolls.interrupt(request?.name);
    return {};
  });
  const served = env.tracer ? routes.map((route) => traced(env, service, route)) : routes;
  const byName = new Map([ping, interrupt, ...served].map((route) => [route.name, route]));

  const subscription = await env.bus.serve(service, async (received, gone): Promise<Reply> => {
    const message = received as Message;
    let poll: Abort | undefined;
    const interrupted = (alias?: string): Signal => {
      poll ??= longPolls.begin(
        [message.call?.key, alias].filter((name) => name !== undefined),
        gone,
      );
      return poll;
    };
    try {
      const route = byName.get(message.name);
      // During an upgrade, a newer gateway can ask an older replica.
      if (!route) throw unavailable(`This ${service} does not know ${message.name}.`);
      return { result: await route.answer(message, { gone, interrupted }) };
    } catch (error) {
      if (isRefusal(error))
        return { error: (message.call ? refusalFor(message.call, error) : error).toJSON() };
      const facts = { err: error, operation: message.name, ...traceFields(message.call?.traceparent) };
      if (!gone.aborted) env.log.error(facts, 'A call failed unexpectedly');
      return { error: internalError().toJSON() };
    } finally {
      if (poll) longPolls.end(poll);
    }
  });

  return {
    stop() {
      const closed = subscription.close();
      longPolls.stop();
      return closed;
    },
  };
}

function traced(env: Environment, service: ServiceName, { name, answer }: Route): Route {
  return {
    name,
    answer(message, signals) {
      const { call, body } = message;
      if (!call) return answer(message, signals);
      const started = { name, waitMs: waitOf(body as Record<string, unknown>), startMs: env.clock.now() };
      const record = (end: CallEnd): void => {
        if (!signals.gone.aborted) recordServed(env, service, call, { ...started, end });
      };
      const answering = answer(message, signals);
      answering.then(
        (result) => record({ result }),
        (error: unknown) => record({ error }),
      );
      return answering;
    },
  };
}

async function send(
  bus: Bus,
  service: ServiceName,
  message: Message,
  options: RequestOptions,
): Promise<unknown> {
  const reply = (await bus.request(service, message, options)) as Reply;
  if ('error' in reply) throw Refusal.from(reply.error);
  return reply.result;
}

/** How long a call may wait. One that ends with a claim has the claim's wait. */
export function waitOf(input: Record<string, unknown>): number {
  const { wait_ms } = (input.claim_next ?? input) as { wait_ms?: number };
  return wait_ms ?? 0;
}

/** Asks the service that answers an operation, or `service`, and throws its refusal. */
export function callOperation<Op extends Operation>(
  bus: Bus,
  op: Op,
  input: Input<Op>,
  call: Call,
  { signal, service = op.service }: { signal?: Signal; service?: ServiceName } = {},
): Promise<Output<Op>> {
  const options = {
    affinity: affinityOf(service, input, call),
    timeoutMs: ANSWER_TIMEOUT_MS + waitOf(input),
    signal,
  };
  return send(bus, service, { name: op.name, body: input, call }, options) as Promise<Output<Op>>;
}

export function callMethod<Request, Result>(
  bus: Bus,
  method: Method<Request, Result>,
  request: Request,
  affinity: string,
  timeoutMs: number = ANSWER_TIMEOUT_MS,
  signal?: Signal,
): Promise<Result> {
  return send(
    bus,
    method.service,
    { name: method.name, body: request },
    { affinity, timeoutMs, signal },
  ) as Promise<Result>;
}

/** Throws unless some replica of the service answers in time. */
export async function pingService(bus: Bus, service: ServiceName, timeoutMs: number): Promise<void> {
  await send(bus, service, { name: PING, body: null }, { affinity: PING, timeoutMs });
}
