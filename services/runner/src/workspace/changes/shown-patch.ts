import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';

const WHOLE_BYTES = 1024 * 1024;
/** What each file keeps of a patch that is larger, until they have taken `WHOLE_BYTES` together. */
const FILE_BYTES = 128 * 1024;
/** Past this, files are not even named. */
const MOST_BYTES = 8 * 1024 * 1024;

export interface ShownPatch {
  /** For people to read: binary files are only named. */
  patch: string;
  patch_truncated: boolean;
}

/** A large patch is cut file by file, so that a lock file hides no source after it. */
export async function shownPatch(file: string): Promise<ShownPatch> {
  if ((await stat(file)).size <= WHOLE_BYTES)
    return { patch: await readFile(file, 'utf8'), patch_truncated: false };
  let shown = '';
  let room = 0;
  let isHeader = true;
  let isTruncated = false;
  let left: { added: number; removed: number } | undefined;
  function endFile(): void {
    if (left) shown += `\\ Left out: ${left.added} added, ${left.removed} removed\n`;
    left = undefined;
  }

  for await (const line of linesOf(file)) {
    if (line.startsWith('diff --git ')) {
      endFile();
      if (shown.length > MOST_BYTES) return { patch: decoded(shown), patch_truncated: true };
      [room, isHeader] = [Math.min(FILE_BYTES, WHOLE_BYTES - shown.length), true];
    }
    isHeader &&= !line.startsWith('@@');
    room -= line.length + 1;
    if (isHeader || room >= 0) {
      shown += `${line}\n`;
    } else {
      isTruncated = true;
      left ??= { added: 0, removed: 0 };
      if (line.startsWith('+')) left.added += 1;
      if (line.startsWith('-')) left.removed += 1;
    }
  }
  endFile();
  return { patch: decoded(shown), patch_truncated: isTruncated };
}

/** One character is one byte. A line too long to be shown is not held whole. */
async function* linesOf(file: string): AsyncGenerator<string> {
  let begun = '';
  for await (const chunk of createReadStream(file, 'latin1')) {
    const lines = (begun + chunk).split('\n');
    begun = (lines.pop() ?? '').slice(0, FILE_BYTES);
    yield* lines;
  }
}

function decoded(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}
