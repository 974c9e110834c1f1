// The types of `synod/client`. They are published as they stand here, so this file holds only types and one import.
import type { JsonObject, Operations, RefusalCode, WorkItem } from './operations.ts';

export type OperationName = keyof Operations;
export type Input<Name extends OperationName> = Operations[Name]['input'];
export type Output<Name extends OperationName> = Operations[Name]['output'];

/** Every "no" from Synod. An outage or a broken connection has the code `unavailable`. */
export declare class Refusal extends Error {
  constructor(code: RefusalCode, message: string, hint: string, details?: JsonObject);
  readonly code: RefusalCode;
  /** What to do about it. */
  readonly hint: string;
  readonly details?: JsonObject;
}

/** Whether an error is a refusal, and if codes are given, has one of them. */
export declare function isRefusal(error: unknown, ...codes: RefusalCode[]): error is Refusal;

/** Both take `undefined`, and throw for it, so that an environment variable can be passed as it is. */
export interface ClientOptions {
  /** Where Synod is, such as `http://127.0.0.1:7420`. */
  url: string | undefined;
  /** A function is asked at each call, for a token that is replaced from time to time. */
  token: string | (() => string) | undefined;
}

export interface CallOptions {
  /** Aborting ends a wait. It does not undo a call that has reached Synod. */
  signal?: AbortSignal;
  /** W3C trace context for the call to join. */
  traceparent?: string;
}

export interface Client {
  /** Calls an operation once. A "no" is thrown as a `Refusal`. */
  call<Name extends OperationName>(
    name: Name,
    ...rest: Record<never, never> extends Input<Name>
      ? [input?: Input<Name>, options?: CallOptions]
      : [input: Input<Name>, options?: CallOptions]
  ): Promise<Output<Name>>;
}

export declare function createClient(options: ClientOptions): Client;

export interface WorkOptions extends ClientOptions {
  /** Only work of this role. */
  role?: string;
  /** Only work of the harness with this key or id. */
  harness?: string;
  /** Only work of this run. `work` then returns when the run has ended. */
  run_id?: string;
  /** By default the role and the host's name. One agent holds one seat of a council, and does not judge its own work. */
  agent_id?: string;
  /** What this worker can do. An item may require some. */
  capabilities?: string[];
  /** The model that it runs on. */
  model?: string;
  /** How many items it works on at once. By default 1. */
  concurrency?: number;
  /** By default 60. A shorter lease frees a dead worker's item sooner, and a longer one outlasts a longer stall. */
  lease_sec?: number;
  /** When it aborts, no more is claimed, and `work` returns once the items in hand are handed in. */
  signal?: AbortSignal;
  /** Told of what the loop gets over: a failed item, a lost lease, an outage, a misspelt role. By default it prints. */
  onError?(error: unknown, item?: WorkItem): void;
}

export interface Usage {
  tokens?: number;
  cost_usd?: number;
  model_calls?: number;
  /** True if `cost_usd` leaves something out. */
  partial?: boolean;
}

/** What a handler has beside its item. */
export interface Lease {
  /** Aborts when the lease is lost. The item may be another's by then, and what the handler returns is dropped. */
  signal: AbortSignal;
  /** Shows a line to those who watch the run. */
  progress(text: string): void;
  /** Reports what this item has used so far, in total. The run's budget counts it. */
  usage(total: Usage): void;
  /** Hands artifacts on to the next steps, with the output. */
  attach(...artifact_ids: string[]): void;
  /** For calls that take `item.lease_token`, such as a council's and `artifact.put`. */
  client: Client;
}

/** Returns the item's output. A throw uses an attempt, or fails the step at once if the error has `retryable: false`. */
// biome-ignore lint/suspicious/noConfusingVoidType: a council's seat has no output, so its handler returns nothing.
export type Handler = (item: WorkItem, lease: Lease) => object | void | Promise<object | void>;

/** Claims items and hands in what `handler` makes of them, through any outage. It throws if its token or options are refused. */
export declare function work(options: WorkOptions, handler: Handler): Promise<void>;
