import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { type Json, limitExceeded, limits, parseJson, Refusal } from '@synod/contracts';
import readBytes, { type RawBodyError } from 'raw-body';

/** Unlike `toString`, it drops a byte-order mark. */
const utf8 = new TextDecoder();

/** This is the reader inside `express.json`, which itself would take in all of an oversized body before it refused it. */
export function readBody(request: IncomingMessage): Promise<Buffer> {
  const bounds = { length: request.headers['content-length'], limit: limits.request_bytes.max };
  return readBytes(request, bounds).catch(({ type }: RawBodyError) => {
    if (type === 'entity.too.large') throw limitExceeded('request_bytes', 'The request');
    throw malformedBody('The request ended before its body did.');
  });
}

/** A request's JSON, whatever its content type claims, or undefined when it has no body. */
export async function readJson(request: IncomingMessage): Promise<Json | undefined> {
  const bytes = await readBody(request);
  if (bytes.length === 0) return undefined;
  if (!isUtf8(bytes)) throw malformedBody('The request body is not UTF-8 text.');
  try {
    return parseJson(utf8.decode(bytes));
  } catch (error) {
    throw malformedBody(`The request body is not JSON: ${(error as SyntaxError).message}.`);
  }
}

export function malformedBody(message: string): Refusal {
  return new Refusal('input.invalid', message, 'Send one JSON object, in UTF-8 and uncompressed.');
}
