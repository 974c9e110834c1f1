import type { Readable } from 'node:stream';
import { LONGEST_DENIAL, MOST_DENIALS } from '@synod/contracts';
import type { Redactor } from '../process/index.ts';

/** How programs put EROFS. The kernel tells nobody else of a write that it has refused. */
const READ_ONLY = /read-only file system/gi;
/** Node names the path after those words, and most others before them. In JSON, a quote has a backslash. */
const PATH_AFTER = /^(?:, \w+|:) \\?['"](\/[^'"\\\n]+)/;
const PATH_BEFORE = /(?:['"‘](\/[^'"’\\\n]+)\\?['"’]|(?<=\s|^)(\/[^\s:'"\\]+)): $/;

/** What a sandbox has refused: hosts with their ports, and paths. Each comes once, in the order met. */
export class Denials {
  private readonly seen = new Set<string>();

  get list(): string[] {
    return [...this.seen];
  }

  /** The program chose these words, so they may hold a secret. */
  note(denial: string, redactor: Redactor): void {
    if (this.seen.size < MOST_DENIALS) this.seen.add(redactor.text(denial).slice(0, LONGEST_DENIAL));
  }
}

/** The absolute paths that a text says could not be written. */
export function refusedPathsIn(text: string): string[] {
  return [...text.matchAll(READ_ONLY)].flatMap(({ index, 0: words }) => {
    const end = index + words.length;
    const [, after] = PATH_AFTER.exec(text.slice(end, end + LONGEST_DENIAL)) ?? [];
    const [, quoted, bare] = PATH_BEFORE.exec(text.slice(Math.max(0, index - LONGEST_DENIAL), index)) ?? [];
    return after ?? quoted ?? bare ?? [];
  });
}

/** It only listens, so the stream's own reader sets the pace. */
export function watchForRefusedPaths(output: Readable, found: (path: string) => void): void {
  // A shell writes such a line in pieces.
  let unfinished = '';
  output.on('data', (bytes: Buffer) => {
    const text = unfinished + bytes.toString();
    const cut = Math.max(text.lastIndexOf('\n') + 1, text.length - 2 * LONGEST_DENIAL);
    unfinished = text.slice(cut);
    if (cut > 0) for (const path of refusedPathsIn(text)) found(path);
  });
}
