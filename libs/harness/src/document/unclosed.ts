import { type Document, isCollection, isScalar, type Node, visit } from 'yaml';

const QUOTES: Record<string, string> = { QUOTE_DOUBLE: '"', QUOTE_SINGLE: "'" };
const BRACKETS: Record<string, string> = { '{': '}', '[': ']' };

/** A quote or a bracket that is never closed. */
export interface Unclosed {
  mark: string;
  offset: number;
}

function isLeftOpen(node: Node, text: string): boolean {
  const [start, end] = node.range ?? [0, 0];
  const written = text.slice(start, end).trimEnd();
  if (isCollection(node)) return node.flow === true && !written.endsWith(BRACKETS[text.charAt(start)] ?? '');
  const mark = isScalar(node) && QUOTES[node.type ?? ''];
  if (!mark) return false;
  if (written.length < 2 || !written.endsWith(mark)) return true;
  // It may have run on to a quote on a later line. What follows that one then makes no sense.
  return written.includes('\n') && /^[ \t]*[^\s,\]}#]/.test(text.slice(end, end + 80));
}

/**
 * The parser reads on from an opening mark, and complains only where it gives up, which may be the last line.
 * This finds the innermost such mark before its first complaint.
 */
export function findUnclosed(
  document: Document.Parsed,
  text: string,
  errorOffset: number,
): Unclosed | undefined {
  let found: Unclosed | undefined;
  visit(document, {
    Node(_key, node) {
      const offset = node.range?.[0] ?? 0;
      if (offset > errorOffset) return visit.BREAK;
      if (!isLeftOpen(node, text)) return undefined;
      found = { mark: text.charAt(offset), offset };
      return isScalar(node) ? visit.BREAK : undefined;
    },
  });
  return found;
}
