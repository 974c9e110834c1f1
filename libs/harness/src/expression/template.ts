import type { ASTNode } from '@marcbachmann/cel-js';
import type { Json } from '@synod/contracts';
import { Effort } from '../effort.ts';
import { quote } from '../finding.ts';
import { ExpressionError, type Scope, type Template } from '../model.ts';
import { type CompiledExpression, compileExpression } from './expression.ts';
import { Meter } from './meter.ts';

/** Where the CEL string that opens at `start` ends. */
function endOfString(text: string, start: number): number {
  const mark = text.charAt(start);
  const closer = text.startsWith(mark.repeat(3), start) ? mark.repeat(3) : mark;
  const isRaw = /[rR]/.test(text.charAt(start - 1));
  let at = start + closer.length;
  while (at < text.length && !text.startsWith(closer, at)) at += text[at] === '\\' && !isRaw ? 2 : 1;
  return at + closer.length;
}

/** Where the `}}` that closes an expression stands. Those in its strings and map literals do not count. */
function endOfExpression(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; ) {
    const char = text[at];
    if (depth === 0 && text.startsWith('}}', at)) return at;
    if (char === '{') depth++;
    if (char === '}') depth--;
    at = char === '"' || char === "'" ? endOfString(text, at) : at + 1;
  }
  throw new ExpressionError(`The {{ at ${quote(text.slice(start - 2))} is never closed.`);
}

function partsOf(
  source: string,
  compile: (part: string) => CompiledExpression,
): (string | CompiledExpression)[] {
  const parts: (string | CompiledExpression)[] = [];
  let at = 0;
  for (let open = source.indexOf('{{'); open >= 0; open = source.indexOf('{{', at)) {
    const close = endOfExpression(source, open + 2);
    parts.push(source.slice(at, open), compile(source.slice(open + 2, close)));
    at = close + 2;
  }
  return [...parts, source.slice(at)];
}

/** Throws `ExpressionError` when a part between `{{` and `}}` is not an expression. */
export function compileTemplate(
  source: string,
  nodes: ReadonlySet<string>,
  effort = new Effort(),
  onParsed?: (tree: ASTNode) => void,
): Template {
  const parts = partsOf(source, (part) => compileExpression(part, nodes, effort, onParsed));

  function render(scope: Scope, encode = (inserted: string, _value: Json): string => inserted): string {
    const values = Meter.run((meter) =>
      parts.map((part) => (typeof part === 'string' ? part : part.run(scope, meter))),
    );
    return values
      .map((value, at) => {
        const text = typeof value === 'string' ? value : JSON.stringify(value);
        return typeof parts[at] === 'string' ? text : encode(text, value);
      })
      .join('');
  }

  return { source, render, reads: parts.flatMap((part) => (typeof part === 'string' ? [] : part.reads)) };
}
