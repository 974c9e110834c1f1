import { type Input, type putArtifact, Refusal } from '@synod/contracts';
import type { ArtifactLink } from './artifacts.ts';

/** A page is read with this many bytes to spare, so that it can end between characters or base64 groups. */
export const SPARE_BYTES = 3;

/** The one content that a call gives: text, bytes or a link. */
export function contentOf({
  text,
  base64,
  uri,
}: Input<typeof putArtifact>): string | Uint8Array | ArtifactLink {
  // Models fill the arguments that they do not mean with "".
  const given = [text, base64, uri].filter(Boolean);
  if (given.length <= 1) {
    if (uri) return { form: 'uri', uri };
    if (base64) return decodeBase64(base64);
    if (text !== undefined) return text;
    if (base64 !== undefined) return new Uint8Array();
  }
  throw new Refusal(
    'input.invalid',
    'An artifact takes exactly one of text, base64 and uri.',
    'Pass one of them.',
  );
}

/** Node's decoder skips what it does not understand, which would store other bytes than were meant. */
function decodeBase64(base64: string): Uint8Array {
  const digits = base64.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits)) return Buffer.from(digits, 'base64');
  throw new Refusal(
    'input.invalid',
    'The argument base64 is not base64.',
    'Encode the bytes, or pass plain text as text.',
  );
}

/** The first `limit` bytes or a few more, so that the pages' texts, or their base64, join to the whole. */
export function cutPage(bytes: Buffer, form: 'text' | 'base64', limit: number): Buffer {
  if (form === 'base64') return bytes.subarray(0, Math.ceil(limit / 3) * 3);
  let end = limit;
  while (continuesCharacter(bytes[end])) end++;
  return bytes.subarray(0, end);
}

function continuesCharacter(byte: number | undefined): boolean {
  return byte !== undefined && byte >> 6 === 0b10;
}
