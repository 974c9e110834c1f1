import { checkCursor, type Input, type snapshotSessions } from '@synod/contracts';
import type { TranscriptEntry, TranscriptIndex } from '../state/transcript.ts';

/** Of stored items. A page has at least one, whatever its size. */
const PAGE_BYTES = 1024 * 1024;
const CURSOR_FORM = /^(\d{1,16})\.([0-9a-f]{24})\.(\d{1,9})$/;

type Filters = Pick<Input<typeof snapshotSessions>, 'types' | 'exclude_types' | 'last'>;

/** Where a page starts. It carries the first page's `seq`, so what changes during the paging comes next time. */
export interface Cursor {
  seq: number;
  key: string;
  index: number;
}

export function parseCursor(text: string | undefined): Cursor | undefined {
  const [, seq, key, index] = CURSOR_FORM.exec(checkCursor(text, CURSOR_FORM) ?? '') ?? [];
  return key === undefined ? undefined : { seq: Number(seq), key, index: Number(index) };
}

export function cursorText({ seq, key, index }: Cursor): string {
  return `${seq}.${key}.${index}`;
}

/** At most `count` of the wanted entries, from the one at `fromIndex` on. */
export function select(
  transcript: TranscriptIndex,
  { types = [], exclude_types = [], last }: Filters,
  { afterStamp, fromIndex, count }: { afterStamp: number; fromIndex: number; count: number },
): TranscriptEntry[] {
  const wanted = transcript
    .changedAfter(afterStamp)
    .filter(({ type }) => (types.length === 0 || types.includes(type)) && !exclude_types.includes(type));
  const latest = last === undefined ? wanted : wanted.slice(Math.max(0, wanted.length - last));
  return latest.filter(({ index }) => index >= fromIndex).slice(0, count);
}

/** Fills one page, and says where the next begins. The sessions after that one are left to it. */
export function firstPage<Share extends { key: string; entries: TranscriptEntry[] }>(
  shares: Share[],
  limit: number,
): { page: Share[]; next?: Omit<Cursor, 'seq'> } {
  const page: Share[] = [];
  let count = 0;
  let bytes = 0;
  for (const share of shares) {
    const over = share.entries.findIndex(({ part }) => {
      bytes += part.end - part.start;
      return ++count > limit || (count > 1 && bytes > PAGE_BYTES);
    });
    const next = share.entries[over];
    if (over !== 0) page.push(next ? { ...share, entries: share.entries.slice(0, over) } : share);
    if (next) return { page, next: { key: share.key, index: next.index } };
  }
  return { page };
}
