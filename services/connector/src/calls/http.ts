import {
  callHttp,
  isJsonObject,
  isTransientStatus,
  type Json,
  limits,
  SLACK_MENTION,
} from '@synod/contracts';
import type { Clock, Route } from '@synod/eventing';
import type { Connections } from '../connections/connections.ts';
import { jsonIn, retryAfterMs } from '../outbound/replies.ts';
import { stepCallRoute } from './step-calls.ts';

/** The calls of `http` nodes. */
export function httpRoute(connections: Connections, clock: Clock): Route {
  return stepCallRoute(connections, callHttp, ['http', 'slack'], async (line, call) => {
    const { method, target, body, mentions = [] } = call.request;
    const headers = new Headers({
      accept: 'application/json, */*;q=0.5',
      'idempotency-key': call.idempotency_key,
    });
    if (body !== undefined) headers.set('content-type', 'application/json');
    for (const [name, value] of Object.entries(call.request.headers)) headers.set(name, value);
    const sent =
      line.connection.type === 'slack' && body !== undefined
        ? JSON.stringify(withoutMentions(body, mentions))
        : encoded(body, headers.get('content-type') ?? '');

    const response = await line.fetch(
      (target.startsWith('/') ? line.baseUrl.replace(/\/$/, '') : line.baseUrl) + target,
      {
        method,
        headers,
        body: sent,
        timeoutMs: call.timeout_sec * 1000,
        maxBytes: limits.payload_bytes.max,
      },
    );
    const { status } = response;
    const answer = { status, body: bodyOf(await response.text(), response.headers.get('content-type')) };
    if (!isTransientStatus(status)) return { result: 'answered', answer };
    const message = `The other system answered with the status ${status}.`;
    return { result: 'failed', message, answer, retry_after_ms: retryAfterMs(response, clock) };
  });
}

/** Under a type that is not JSON, text goes as it is, and a map may go as a form. */
function encoded(body: Json | undefined, contentType: string): string | undefined {
  if (typeof body === 'string' && !/json/i.test(contentType)) return body;
  if (!isJsonObject(body) || !/x-www-form-urlencoded/i.test(contentType)) return JSON.stringify(body);
  const form = new URLSearchParams();
  for (const [name, values] of Object.entries(body))
    for (const value of Array.isArray(values) ? values : [values])
      if (value !== null) form.append(name, typeof value === 'string' ? value : JSON.stringify(value));
  return form.toString();
}

/** Many servers send JSON under another type, or none. A plain `42` or `true` is then taken for text. */
function bodyOf(text: string, contentType: string | null): Json {
  if (text === '') return null;
  const value = /json/i.test(contentType ?? '') || /^\s*[[{]/.test(text) ? jsonIn(text) : undefined;
  return value === undefined ? text : value;
}

/** Slack shows `&lt;` as the bracket, and takes no `@` for a mention that has a zero-width space after it. */
function withoutMentions(value: Json, authored: readonly string[]): Json {
  if (Array.isArray(value)) return value.map((inner) => withoutMentions(inner, authored));
  if (isJsonObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, withoutMentions(inner, authored)]),
    );
  if (typeof value !== 'string') return value;
  return value.replace(SLACK_MENTION, (mention) =>
    authored.includes(mention) ? mention : mention.replace('<', '&lt;').replace('@', '@\u200b'),
  );
}
