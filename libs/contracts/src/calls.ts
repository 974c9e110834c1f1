import { z } from 'zod';
import type { ConnectionUser } from './connections.ts';
import type { Failure } from './errors.ts';
import type { Json, JsonObject } from './json.ts';
import { type Method, method } from './method.ts';

/** One try of a call that a step hands to the connector. */
export interface StepCall<Request> {
  org: string;
  connection: string;
  user: ConnectionUser;
  request: Request;
  /** The same for every try. */
  idempotency_key: string;
  /** Whoever asks for the same try while it is on its way gets its result, and no second call is made. */
  try_id: string;
  timeout_sec: number;
  traceparent: string;
}

export type CallResult<Answer> =
  | { result: 'answered'; answer: Answer }
  /** It may work another time. `answer` is what the other system said, if anything. */
  | { result: 'failed'; message: string; retry_after_ms?: number; answer?: Answer }
  /** Nothing was sent, since the connection has made its calls of this minute. */
  | { result: 'held'; message: string; retry_after_ms: number }
  | { result: 'refused'; failure: Failure };

/** What the connector can do for a step. */
export type CallAction<Request, Answer> = Method<StepCall<Request>, CallResult<Answer>>;

export function callAction<Request extends JsonObject, Answer extends Json>(
  name: string,
): CallAction<Request, Answer> {
  return method('connector', name);
}

export const callView = z.object({
  connection: z.string(),
  summary: z.string().describe('Such as the method and the path.'),
  attempts: z.number(),
  last_error: z.string().nullable().describe('Why the latest attempt that failed did so.'),
});
export type CallView = z.infer<typeof callView>;

export const httpMethods = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

export type HttpRequest = {
  method: (typeof httpMethods)[number];
  /** What follows the connection's url: a path and a query, already percent-encoded. */
  target: string;
  headers: Record<string, string>;
  body?: Json;
  /** The mentions that the harness's author wrote into the body. No other reaches Slack as one. */
  mentions?: string[];
};
export type HttpAnswer = { status: number; body: Json };

/** Whether the same request may get another answer later. */
export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

export const callHttp = callAction<HttpRequest, HttpAnswer>('call_http');

/** The start of what Slack may take for a mention: `<!here>`, `<@U123>` or a bare `@name`. */
export const SLACK_MENTION = /<[!@][\w^]*|(?<![\p{L}\p{N}/])@[\p{L}\p{N}][\p{L}\p{N}_-]*/gu;
