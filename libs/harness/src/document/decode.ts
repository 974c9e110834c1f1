import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The text, or the line where it stops being text. */
export type Decoded = { text: string } | { badLine: number };

export const NOT_TEXT = 'This is not UTF-8, or UTF-16 with a byte-order mark.';

function badAt(text: string, character: string): Decoded {
  return { badLine: text.slice(0, Math.max(text.indexOf(character), 0)).split('\n').length };
}

/** Zeros are what binary data, and UTF-16 without its mark, look like as UTF-8. */
function unlessBinary(text: string): Decoded {
  return text.includes('\0') ? badAt(text, '\0') : { text };
}

/** Reads bytes in the encoding that their byte-order mark names, or else as UTF-8. Only the mark is dropped. */
export function decode(bytes: Uint8Array): Decoded {
  try {
    return unlessBinary(new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes));
  } catch {
    return badAt(legacyHookDecode(bytes), '\ufffd');
  }
}

/** YAML allows a leading mark, and reads every kind of line end as `\n`. The parser misses a lone `\r`. */
export function decodeYaml(source: string | Uint8Array): Decoded {
  const decoded = typeof source === 'string' ? unlessBinary(source) : decode(source);
  return 'text' in decoded ? { text: decoded.text.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n') } : decoded;
}
