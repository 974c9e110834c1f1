import { createPatch } from 'diff';
import { type PatchLine, readPatch } from './patch.ts';

/** Comparing two long texts that have little in common would freeze the page. */
const MOST_EDITS = 2000;

/** The lines that differ, with a few around each. Texts that are too unlike are shown as replaced whole. */
export function compareLines(before: string, after: string): PatchLine[] {
  // Where neither text ends its last line, that is no difference.
  const end = [before, after].some((text) => text.endsWith('\n')) ? '' : '\n';
  const [old, next] = [before && before + end, after && after + end];
  const patch = createPatch('', old, next, '', '', { context: 3, maxEditLength: MOST_EDITS });
  if (patch !== undefined) return readPatch(patch.slice(patch.indexOf('--- '))).at(-1)?.lines ?? [];
  const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, '').split('\n') : []);
  return [
    ...linesOf(before).map((text, index): PatchLine => ({ kind: 'removed', text, before: index + 1 })),
    ...linesOf(after).map((text, index): PatchLine => ({ kind: 'added', text, after: index + 1 })),
  ];
}
