import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { inspect } from 'node:util';
import {
  type Arguments,
  type Claim,
  type ClaimResult,
  claimWork,
  completeWork,
  failWork,
  isRefusal,
  type JsonObject,
  type Operation,
  type Output,
  releaseWork,
  withoutMiddle,
} from '@synod/contracts';
import type { SynodClient } from '../client.ts';
import { insist, isOutage, rest, within } from '../patience.ts';
import type { Handler, WorkOptions } from './api.ts';
import { connect } from './connect.ts';
import { HeldLease } from './held-lease.ts';

const CLAIM_WAIT_MS = 30_000;
/** How long Synod may take, beyond the wait that was asked for. */
const ANSWER_MS = 20_000;
/** A server may cap waits at 0, so empty claims are at least this far apart. */
const IDLE_MS = 250;
const ERROR_CHARS = 10_000;

/** What the slots of one worker share. */
interface Worker {
  client: SynodClient;
  request: Arguments<typeof claimWork>;
  leaseMs: number;
  handler: Handler;
  stop: AbortSignal;
  report(error: unknown, item?: Claim): void;
  /** Reports each warning once. */
  warn(warning: string): void;
}

export async function work(options: WorkOptions, handler: Handler): Promise<void> {
  const { role, harness, run_id, capabilities, model, signal } = options;
  const { concurrency = 1, lease_sec = 60, agent_id = `${role ?? 'worker'}@${hostname()}` } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new TypeError(`concurrency must be a whole number from 1, and is ${inspect(concurrency)}.`);
  if (typeof handler !== 'function') throw new TypeError('work needs a handler as its second argument.');

  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const report = options.onError ?? print;
  const warnings = new Set<string>();
  const worker: Worker = {
    client: connect(options),
    request: { agent_id, role, harness, run_id, capabilities, model, lease_sec },
    leaseMs: lease_sec * 1000,
    handler,
    stop: stopping.signal,
    report,
    warn(warning) {
      if (!warnings.has(warning)) report(new Error(warning));
      warnings.add(warning);
    },
  };
  if (signal?.aborted) return;
  setMaxListeners(0, worker.stop);
  signal?.addEventListener('abort', stop);
  // What ends one slot would end the others, but they first hand in what they hold.
  const slots = Array.from({ length: concurrency }, () => new Slot(worker).run().finally(stop));
  await Promise.allSettled(slots);
  signal?.removeEventListener('abort', stop);
  await Promise.all(slots);
}

/** Works on one item after another. */
class Slot {
  /** It changes only once an item has arrived, so a claim whose answer was lost gets that item when it is repeated. */
  private claimKey = randomUUID();
  /** Whether Synod may hold an item for that key. */
  private isClaimOpen = false;

  constructor(private readonly worker: Worker) {}

  async run(): Promise<void> {
    const { stop, warn } = this.worker;
    // The first claim does not wait, so that its warning of a misspelt name comes at once.
    let answer = await this.claim(0);
    while (!stop.aborted && answer?.reason !== 'run_ended') {
      if (answer?.warning) warn(answer.warning);
      if (answer?.claimed) {
        this.claimKey = randomUUID();
        this.isClaimOpen = false;
        answer = await this.attempt(answer as Claim);
      } else {
        const beganMs = performance.now();
        answer = await this.claim(CLAIM_WAIT_MS);
        if (!answer?.claimed) await rest(Math.max(0, beganMs + IDLE_MS - performance.now()), stop);
      }
    }
    if (this.isClaimOpen && answer?.reason !== 'run_ended') await this.giveBack(answer);
  }

  private claimRequest(): Arguments<typeof claimWork> {
    this.isClaimOpen = true;
    return { ...this.worker.request, idempotency_key: this.claimKey };
  }

  /** Undefined if the worker stops first. */
  private async claim(wait_ms: number): Promise<ClaimResult | undefined> {
    const { client, stop, report } = this.worker;
    const send = (signal: AbortSignal): Promise<ClaimResult> =>
      client.call(claimWork, { ...this.claimRequest(), wait_ms }, { signal });
    try {
      return await insist(() => within(wait_ms + ANSWER_MS, send, stop), {
        mayRepeat: (error) => isOutage(error) || isRefusal(error, 'internal'),
        report,
        wake: stop,
      });
    } catch (error) {
      if (error === stop.reason) return undefined;
      throw error;
    }
  }

  /** An item granted as the worker stopped would wait for its lease to expire, and lose an attempt. */
  private async giveBack(known: ClaimResult | undefined): Promise<void> {
    try {
      const { lease_token } = known ?? (await this.call(claimWork, this.claimRequest()));
      if (lease_token) await this.call(releaseWork, { lease_token });
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }

  /** Resolves to the next claim, if one came with the result. */
  private async attempt(item: Claim): Promise<ClaimResult | undefined> {
    const { client, handler, leaseMs, report, stop } = this.worker;
    const lease = new HeldLease(client, item, leaseMs);
    const { lease_token } = item;
    let isHandled = false;
    try {
      const returned = await handler(item, lease.forHandler());
      lease.lost.throwIfAborted();
      const result = {
        lease_token,
        output: JSON.parse(JSON.stringify(returned ?? {})) as JsonObject,
        usage: lease.usage,
        artifact_ids: lease.artifactIds.size > 0 ? [...lease.artifactIds] : undefined,
        claim_next: stop.aborted ? undefined : this.claimRequest(),
      };
      isHandled = true;
      const { next } = await this.handIn(item, completeWork, result);
      return next?.claimed ? next : undefined;
    } catch (thrown) {
      const error = lease.lost.aborted ? lease.lost.reason : thrown;
      report(error, item);
      const isOver = lease.lost.aborted || (isHandled && (isOutage(error) || isRefusal(error, 'lease.lost')));
      if (!isOver) {
        const failure = { lease_token, ...failureOf(error), usage: lease.usage };
        await this.handIn(item, failWork, failure).catch((refusal) => report(refusal, item));
      }
      return undefined;
    } finally {
      lease.close();
    }
  }

  /** Outlasts an outage, and a person's approval of the call. A worker that is stopping tries for one lease period. */
  private handIn<Op extends Operation>(item: Claim, op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    const { stop, leaseMs, report } = this.worker;
    const untilMs = performance.now() + leaseMs;
    return insist(() => this.call(op, args), {
      mayRepeat: (error) =>
        (isOutage(error) || isRefusal(error, 'approval.required')) &&
        (!stop.aborted || performance.now() < untilMs),
      report: (error) => report(error, item),
    });
  }

  private call<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    return within(ANSWER_MS, (signal) => this.worker.client.call(op, args, { signal }));
  }
}

function describe(error: unknown): string {
  if (isRefusal(error)) return `${error.code}: ${error.message}`;
  return (error instanceof Error ? error.message : typeof error === 'string' && error) || inspect(error);
}

/** The next attempt is told the error, so a refusal brings the details that say what to mend. */
function failureOf(error: unknown): { error: string; retryable: boolean } {
  const details = isRefusal(error) && error.details ? ` ${JSON.stringify(error.details)}` : '';
  return {
    error: withoutMiddle(describe(error) + details, ERROR_CHARS),
    retryable: (error as { retryable?: unknown } | null)?.retryable !== false,
  };
}

/** An item's own error comes with its stack, as it is most likely a bug in the handler. */
function print(error: unknown, item?: Claim): void {
  const place = item ? `${item.node} of ${item.run_id}: ` : '';
  console.error(`synod: ${place}${item && !isRefusal(error) ? inspect(error) : describe(error)}`);
}
