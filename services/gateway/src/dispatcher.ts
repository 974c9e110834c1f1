import { setMaxListeners } from 'node:events';
import {
  type ArgumentReader,
  abridged,
  argumentReader,
  type Call,
  type Caller,
  DEFAULT_WAIT_MS,
  didYouMean,
  findOperation,
  type Input,
  internalError,
  isRefusal,
  mayCall,
  newKey,
  type Operation,
  type Output,
  operations,
  Refusal,
  runnerOperations,
  unavailable,
} from '@synod/contracts';
import {
  Abort,
  callOperation,
  countdown,
  type Environment,
  endPoll,
  giveBackWork,
  type Route,
  type Signal,
  TransientMap,
  TransientSet,
  waitOf,
} from '@synod/eventing';
import { traceFields } from '@synod/telemetry';
import { CallTracing } from './call-tracing.ts';
import { isClaim, leaseIn } from './claims.ts';
import { fittedPage } from './pages.ts';
import type { RateLimits } from './rate-limits.ts';
import { recordRefusals } from './refused-calls.ts';
import { capWait, keepHolding } from './waits.ts';
import { withKindOfId } from './wrong-ids.ts';

/** Who is asking, whichever transport they came by. */
export interface Requester {
  caller: Caller;
  origin?: string;
  traceparent?: string;
  tracestate?: string;
  overMcp?: boolean;
  /** Already counted among its principal's waits, as a feed is for as long as it is open. */
  isWaiting?: boolean;
  /** Aborts when the client has disconnected. */
  gone: Signal;
  /** Called from time to time during a long wait. It keeps the connection open, and checks the token again. */
  hold?(): Promise<unknown>;
}

export type Answer = { result: Record<string, unknown> } | { refusal: Refusal };

/** The metric's label for a request that was refused before its operation was known. */
const NO_OPERATION = 'unknown';

/** The one way from an authenticated request to a service, for every transport. */
export class Dispatcher {
  private readonly readers = new Map(
    [...operations, ...runnerOperations].map((op) => [op, argumentReader(op)]),
  );
  private readonly inFlight = new TransientSet<Promise<unknown>>();
  /** What ends each wait early, by its call's key. */
  private readonly waits = new TransientMap<string, () => Promise<void>>();
  private readonly tracing?: CallTracing;
  private readonly drain = new AbortController();
  /** Aborts when the gateway begins to stop. */
  readonly draining: AbortSignal = this.drain.signal;

  constructor(
    private readonly env: Environment,
    private readonly maxWaitMs: number,
    readonly limits: RateLimits,
    /** The gateway's own operations. They stay off the bus, where a runner could claim to be any caller. */
    private readonly own: Route[],
  ) {
    // Every feed that waits for a slow client listens for the drain.
    setMaxListeners(0, this.draining);
    this.tracing = env.tracer && new CallTracing(env, env.tracer);
  }

  /** Answers a call by its name in either spelling, and counts it. It never throws. */
  async answer(name: string, args: unknown, requester: Requester): Promise<Answer> {
    const op = findOperation(name);
    const { caller } = requester;
    try {
      this.limits.admit(caller);
      if (!op) throw unknownOperation(name);
      authorise(caller, op);
      const send = (): Promise<Output<Operation>> => this.readAndForward(op, args, requester);
      const result = await (this.tracing ? this.tracing.around(op, args, requester, send) : send());
      if (result.results) await recordRefusals(this.env, { op, args, caller }, { result });
      this.count(op.name, 'ok', requester.traceparent);
      return { result };
    } catch (error) {
      if (op) await recordRefusals(this.env, { op, args, caller }, { error });
      const refusal = this.refuse(error, requester.gone, op, requester.traceparent);
      return { refusal: op ? withKindOfId(refusal, op, args) : refusal };
    }
  }

  /** Sends checked input to the service that answers it. */
  async forward<Op extends Operation>(op: Op, input: Input<Op>, requester: Requester): Promise<Output<Op>> {
    if (this.draining.aborted) throw unavailable('This gateway is stopping.');
    const { caller, origin, traceparent, tracestate, gone } = requester;
    gone.throwIfAborted();
    const call: Call = {
      key: newKey(this.env.clock.now()),
      operation: op.name,
      caller,
      origin,
      traceparent,
      tracestate,
    };
    const endWait = waitOf(input) > 0 && !requester.isWaiting ? this.limits.beginWait(caller) : undefined;
    const answer = op.readOnly ? this.sendTwice(op, input, call, gone) : this.send(op, input, call, gone);
    this.inFlight.add(answer);
    const isLong = waitOf(input) > DEFAULT_WAIT_MS;
    const letGo = isLong ? keepHolding(this.env.clock, () => this.hold(requester, call)) : undefined;
    try {
      return (await answer) as Output<Op>;
    } finally {
      letGo?.();
      endWait?.();
      this.inFlight.delete(answer);
    }
  }

  /** What a caller is told of anything thrown. This is the one place where the gateway logs and masks its bugs. */
  refuse(error: unknown, gone: Signal, op?: Operation, traceparent?: string): Refusal {
    if (gone.aborted) return unavailable('The caller has disconnected.');
    const operation = op?.name ?? NO_OPERATION;
    if (!isRefusal(error))
      this.env.log.error(
        { err: error, operation, ...traceFields(traceparent) },
        'A request failed unexpectedly',
      );
    const refusal = isRefusal(error) ? error : internalError();
    this.count(operation, refusal.code, traceparent);
    return refusal;
  }

  /** Ends the waits, and resolves when every call in hand has its answer. */
  async stop(): Promise<void> {
    this.drain.abort();
    for (const stop of this.waits.values()) void stop();
    await Promise.allSettled(this.inFlight);
  }

  private async readAndForward(
    op: Operation,
    args: unknown,
    requester: Requester,
  ): Promise<Output<Operation>> {
    const { clock, metrics } = this.env;
    const startMs = clock.monotonic();
    const input = (this.readers.get(op) as ArgumentReader)(args);
    const waiting = op.waitsMs ? { ...input, wait_ms: op.waitsMs(input) } : input;
    const ask = (asked: Input<Operation>): Promise<Output<Operation>> =>
      this.forward(op, capWait(asked, this.maxWaitMs), requester);
    const result = await (requester.overMcp ? fittedPage(op, waiting, ask) : ask(waiting));
    if (waitOf(waiting) === 0)
      metrics.callSeconds.observe({ operation: op.name }, (clock.monotonic() - startMs) / 1000);
    return result;
  }

  /** A wait does not outlive its token. It ends with its ordinary answer, which may hold the id of what it made. */
  private hold(requester: Requester, call: Call): void {
    requester.hold?.().catch((error: unknown) => {
      if (!isRefusal(error, 'unavailable')) void this.waits.get(call.key)?.();
    });
  }

  private count(operation: string, result: string, traceparent: string | undefined): void {
    const { metrics, log } = this.env;
    metrics.calls.inc({ operation, result });
    if (log.level === 'debug')
      log.debug({ operation, result, ...traceFields(traceparent) }, 'A call was answered');
  }

  /** A read that met a dying replica is tried on another, within the wait that it has left. */
  private async sendTwice(op: Operation, input: Input<Operation>, call: Call, gone: Signal) {
    const leftMs = countdown(this.env.clock, waitOf(input));
    try {
      return await this.send(op, input, call, gone);
    } catch (error) {
      if (!isRefusal(error, 'unavailable') || gone.aborted || this.draining.aborted) throw error;
      return this.send(op, capWait(input, leftMs()), call, gone);
    }
  }

  private send(op: Operation, input: Input<Operation>, call: Call, gone: Signal): Promise<unknown> {
    const own = this.own.find(({ name }) => name === op.name);
    if (own) return own.answer({ name: op.name, body: input, call }, { gone, interrupted: () => gone });
    if (isClaim(op, input)) return this.claim(op, input, call, gone);
    if (waitOf(input) > 0) return this.longPoll(op, input, call, gone);
    return callOperation(this.env.bus, op, input, call, { signal: gone });
  }

  private async claim(op: Operation, input: Input<Operation>, call: Call, gone: Signal): Promise<unknown> {
    const { bus } = this.env;
    const answer = await (waitOf(input) > 0
      ? this.longPoll(op, input, call, gone)
      : callOperation(bus, op, input, call));
    if (!gone.aborted) return answer;
    const token = leaseIn(answer);
    if (token !== undefined) await giveBackWork(bus, call, token);
    throw gone.reason;
  }

  /**
   * The service that waits may outlive this gateway. So a stop abandons the wait and asks again without
   * one, which is always safe. A call that may be granted a lease is first told to answer, so that none is dropped.
   */
  private async longPoll(op: Operation, input: Input<Operation>, call: Call, gone: Signal) {
    const wait = new Abort();
    const answer = callOperation(this.env.bus, op, input, call, { signal: wait });
    const stop = async (): Promise<void> => {
      if (!op.readOnly) await endPoll(this.env.bus, { op, input, call }, answer);
      wait.abort();
    };
    const leave = isClaim(op, input) ? stop : (): void => wait.abort();
    gone.addEventListener('abort', leave);
    this.waits.set(call.key, stop);
    try {
      return await answer;
    } catch (error) {
      if (gone.aborted || !wait.aborted) throw error;
      return await this.send(op, capWait(input, 0), call, gone);
    } finally {
      gone.removeEventListener('abort', leave);
      this.waits.delete(call.key);
    }
  }
}

export function authorise(caller: Caller, op: Operation): void {
  if (mayCall(caller, op)) return;
  const isTooNarrow = mayCall(caller, { ...op, scope: 'team' });
  throw new Refusal(
    'auth.forbidden',
    `${op.name} needs the role ${op.roles.join(' or ')}${isTooNarrow ? ' for the whole organisation' : ''}, and this token has ${caller.roles.join(', ')}.`,
    caller.notice ?? 'Ask an admin for a token with that role.',
    { needs: [...op.roles] },
  );
}

function unknownOperation(name: string): Refusal {
  const names = operations.map((op) => op.name);
  return new Refusal(
    'not_found',
    `There is no operation "${abridged(name)}".`,
    `${didYouMean(name, names)}The MCP tool list and /v1/openapi.json name them all.`,
  );
}
