import { MIMEType, TextDecoder } from 'node:util';
import { Redactor } from '@synod/contracts';
import type { OutboundReply } from './client.ts';
import { jsonIn } from './replies.ts';

/** A shorter piece of a secret, or of its encoding, would blot out ordinary text. */
const SHORTEST_PIECE = 8;
const HTML: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/**
 * Within a longer text, a value's Base64 depends on how many bytes come before it. The one digit at either edge that it
 * shares with a neighbour is left out, unless nothing follows.
 */
function base64Forms(value: string): string[] {
  return [0, 1, 2].flatMap((before) => {
    const bytes = Buffer.from(' '.repeat(before) + value);
    const [start, end] = [Math.ceil((before * 8) / 6), Math.floor((bytes.length * 8) / 6)];
    return [bytes.toString('base64'), bytes.toString('base64url')].flatMap((digits) => [
      digits.slice(start),
      digits.slice(start, end),
    ]);
  });
}

/** The parts that open the door by themselves: the token after `Basic`, and the path of an address. */
function piecesOf(secret: string): string[] {
  const path = /^https?:/i.test(secret) ? URL.parse(secret)?.pathname : undefined;
  return [/^\w+ (\S+)$/.exec(secret)?.[1], path, path?.split('/').at(-1)].filter(
    (piece) => piece !== undefined,
  );
}

/** Knows secrets in the forms in which servers echo them. */
export function redactorOf(secrets: readonly string[]): Redactor {
  const forms = secrets
    .flatMap((secret) => [secret, ...piecesOf(secret)])
    .flatMap((value) => [
      value,
      encodeURIComponent(value),
      new URLSearchParams({ '': value }).toString().slice(1),
      value.replaceAll('/', '\\/'),
      value.replace(/[&<>"']/g, (character) => HTML[character] ?? character),
      // In an answer that names no charset or a wrong one: UTF-16 as it reads in UTF-8, and UTF-8 in Latin-1.
      [...value].join('\0'),
      new TextDecoder('latin1').decode(Buffer.from(value)),
      ...base64Forms(value),
    ]);
  return new Redactor([...secrets, ...forms.filter((form) => form.length >= SHORTEST_PIECE)], 1);
}

function decoderOf(contentType: string | null): TextDecoder {
  try {
    return new TextDecoder(new MIMEType(contentType ?? '').params.get('charset') ?? 'utf-8');
  } catch {
    // The type is missing or malformed, or its charset is unknown.
    return new TextDecoder();
  }
}

/** JSON can spell any character as an escape, so it is also searched as a value. */
function redactedText(text: string, redactor: Redactor): string {
  const plain = redactor.text(text);
  const value = plain.includes('\\') ? jsonIn(plain) : undefined;
  if (value === undefined) return plain;
  const redacted = JSON.stringify(redactor.json(value));
  return redacted === JSON.stringify(value) ? plain : redacted;
}

/** A reply as `fetch` would give it, with its body recoded from its charset to UTF-8, and without the secrets. */
export function redactedResponse({ status, headers, body }: OutboundReply, redactor: Redactor): Response {
  const kept = new Headers(
    headers
      .filter(([name]) => !/^(content-(length|encoding)|set-cookie)$/.test(name))
      .map(([name, value]): [string, string] => [name, redactor.text(value)]),
  );
  const text = redactedText(decoderOf(kept.get('content-type')).decode(body), redactor);
  // A `Response` takes no status past 599, which HTTP leaves undefined.
  return new Response(text === '' ? null : Buffer.from(text), {
    status: Math.min(status, 599),
    headers: kept,
  });
}
