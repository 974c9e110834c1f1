import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

export const NOT_TEXT = 'This is not UTF-8, or UTF-16 with a byte-order mark.';

/** Binary data can be valid UTF-8, but no text holds a zero. */
function unlessBinary(text: string): string | undefined {
  return text.includes('\0') ? undefined : text;
}

/** Undefined for bytes that are no text in the encoding of their byte-order mark, or without one in UTF-8. */
export function decode(bytes: Uint8Array): string | undefined {
  try {
    return unlessBinary(new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes));
  } catch {
    return undefined;
  }
}

/** YAML allows a leading mark, and reads every kind of line end as `\n`. The parser misses a lone `\r`. */
export function decodeYaml(source: string | Uint8Array): string | undefined {
  const text = typeof source === 'string' ? unlessBinary(source) : decode(source);
  return text?.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n');
}
