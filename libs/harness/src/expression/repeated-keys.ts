import type { ASTNode } from '@marcbachmann/cel-js';
import { quote } from '../finding.ts';
import { ExpressionError } from '../model.ts';

export function repeatedKey(name: string): ExpressionError {
  return new ExpressionError(`A map has the key ${quote(name)} twice.`);
}

/** Finds before any run the maps that would fail in every run. Compiling does not, as a stored run must compile. */
export function refuseRepeatedKeys(node: ASTNode): void {
  if (node.op === 'value') return;
  const keys = new Set<string>();
  for (const [key] of node.op === 'map' ? node.args : []) {
    if (key.op !== 'value') continue;
    if (keys.has(String(key.args))) throw repeatedKey(String(key.args));
    keys.add(String(key.args));
  }
  for (const part of [node.args].flat(3)) if (typeof part !== 'string') refuseRepeatedKeys(part);
}
