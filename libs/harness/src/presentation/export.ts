import { isPastExactRange, stringifyJson } from '@synod/contracts';
import { Document, isMap, isSeq, visit } from 'yaml';
import { normalise } from '../document/normal-form.ts';
import type { HarnessDocument } from '../document/shape.ts';

/** A bare `<<` would read back as a merge, and a block loses lines that hold only blanks. */
const NEEDS_QUOTES = /^<<$|^[ \t]+$/m;

/** Text that reads back as the same document. */
export function exportDocument(document: HarnessDocument, format: 'yaml' | 'json'): string {
  const ordered = normalise(document);
  if (format === 'json') return `${stringifyJson(ordered, 2)}\n`;
  const yaml = new Document(ordered, { aliasDuplicateObjects: false });
  const edges = yaml.get('edges');
  for (const edge of isSeq(edges) ? edges.items : []) if (isMap(edge)) edge.flow = true;
  visit(yaml, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && NEEDS_QUOTES.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
      // Written out in digits, it would read back as a string.
      if (isPastExactRange(scalar.value)) scalar.format = 'EXP';
    },
  });
  return yaml.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
