import { isUtf8 } from 'node:buffer';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  limitExceeded,
  limits,
  nestsDeeperThan,
  parseJson,
  Redactor,
  Refusal,
  type TriggerWebhook,
} from '@synod/contracts';
import { type Posted, senders } from './senders.ts';

/** Also what a proxy in front may have added. */
const CREDENTIAL = /auth|cookie|token|secret|signature|password|credential|api-?key|jwt|assertion|oidc/;
const FORM = /^application\/x-www-form-urlencoded\b/i;

/** Gives what the sender has vouched for, or refuses with `auth.required` unless it knows the secret. */
export async function verify(
  { verify: kind }: TriggerWebhook,
  secret: string,
  { headers, body }: Posted,
): Promise<Posted> {
  const { header, signedPart, verifies } = senders[kind];
  const posted = { headers, body: signedPart?.(body) ?? body };
  const proof = headers[header];
  const verdict = proof ? await verifies(proof, secret, posted) : false;
  if (verdict === true) return posted;
  throw new Refusal(
    'auth.required',
    proof
      ? `The header ${header} does not prove the trigger's secret. ${verdict || ''}`.trim()
      : `The header ${header} is missing.`,
    `The trigger has verify: ${kind}. Give the sender the value of its secret, and let nothing change the body on the way.`,
  );
}

export function deliveryIdOf({ verify: kind }: TriggerWebhook, posted: Posted): string | undefined {
  return senders[kind].deliveryId?.(posted) || posted.headers['idempotency-key'] || undefined;
}

/** What a trigger's expressions see. Some senders repeat the secret in the body, so it is taken out of that too. */
export function eventOf(posted: Posted, secret: string): JsonObject {
  const body = bodyOf(posted);
  if (nestsDeeperThan(body, limits.nesting_levels.max)) throw limitExceeded('nesting_levels', 'The body');
  const headers = Object.entries(posted.headers).filter(([name]) => !CREDENTIAL.test(name));
  return new Redactor([secret]).json({
    body,
    headers: Object.fromEntries(headers) as JsonObject,
  }) as JsonObject;
}

function bodyOf({ headers, body }: Posted): Json {
  if (!isUtf8(body)) throw unreadable('The body is not UTF-8 text.');
  const text = new TextDecoder().decode(body);
  if (text.trim() === '') return {};
  // curl calls whatever it posts a form.
  if (FORM.test(headers['content-type'] ?? '') && !/^\s*[{[]/.test(text)) return formOf(text);
  const json = jsonIn(text);
  // The parser's own message would quote the body, and this one is stored.
  if (json === undefined) throw unreadable('The body is neither JSON nor a form.');
  return json;
}

/** A field that comes several times is a list. The forges send a form whose one field, `payload`, holds the JSON. */
function formOf(text: string): Json {
  const fields = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(text.trim()))
    if (!fields.get(name)?.push(value)) fields.set(name, [value]);
  const form = Object.fromEntries(
    [...fields].map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? '')]),
  );
  const payload = fields.size === 1 && typeof form.payload === 'string' && jsonIn(form.payload);
  return isJsonObject(payload) ? payload : form;
}

function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function unreadable(message: string): Refusal {
  return new Refusal(
    'input.invalid',
    message,
    'Send JSON or application/x-www-form-urlencoded, in UTF-8 and uncompressed.',
  );
}
