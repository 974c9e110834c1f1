import type { ASTNode } from '@marcbachmann/cel-js';
import { optionalReads } from '../expression/calls.ts';
import { comprehensions } from '../expression/comprehensions.ts';
import { isAccess } from '../expression/plan.ts';

/** Stands in a field's path for any element of a list. */
export const ELEMENT = 0;
/** A variable and the keys after it. */
export type Field = readonly (string | typeof ELEMENT)[];
export type Constant = string | number | boolean;

/** What an expression does with fields that it names outright. */
export interface Uses {
  /** An optional read is one under `has` or `.?`, which a missing field does not fail. */
  reads: { field: Field; isOptional: boolean }[];
  comparisons: { field: Field; constant: Constant }[];
}

/** The field that each local variable stands for, where that is known. */
type Locals = ReadonlyMap<string, Field | undefined>;

function constantOf(node: ASTNode | undefined): Constant | undefined {
  if (node?.op !== 'value') return undefined;
  const value = node.args;
  if (typeof value === 'bigint') return Number(value);
  return typeof value === 'object' ? undefined : value;
}

export function fieldOf(node: ASTNode, locals: Locals = new Map()): Field | undefined {
  if (node.op === 'id') return locals.has(node.args) ? locals.get(node.args) : [node.args];
  if (!isAccess(node)) return undefined;
  const [container, keyNode] = node.args;
  const key = typeof keyNode === 'string' ? keyNode : constantOf(keyNode);
  const before = key === undefined ? undefined : fieldOf(container, locals);
  return before && [...before, typeof key === 'string' ? key : ELEMENT];
}

/** A call's name and operands, which start with its receiver. */
function callOf(node: ASTNode): [name: string, operands: ASTNode[]] | undefined {
  if (node.op === 'call') return node.args;
  return node.op === 'rcall' ? [node.args[0], [node.args[1], ...node.args[2]]] : undefined;
}

function partsOf(args: unknown): ASTNode[] {
  if (Array.isArray(args)) return args.flatMap(partsOf);
  return typeof args === 'object' && args !== null && 'op' in args ? [args as ASTNode] : [];
}

function comparisonsIn(node: ASTNode, locals: Locals): Uses['comparisons'] {
  const compare = (subject: ASTNode, other: ASTNode): Uses['comparisons'] => {
    const [name, [read, fallback] = []] = callOf(subject) ?? [];
    const field = fieldOf(name === 'orValue' && read ? read : subject, locals);
    const constant = constantOf(other);
    return field && constant !== undefined && constant !== constantOf(fallback) ? [{ field, constant }] : [];
  };
  if (node.op !== '==' && node.op !== '!=' && node.op !== 'in') return [];
  const [left, right] = node.args;
  if (node.op !== 'in') return [...compare(left, right), ...compare(right, left)];
  return right.op === 'list' ? right.args.flatMap((element) => compare(left, element)) : [];
}

export function usesIn(trees: ASTNode[], outer: Locals): Uses {
  const uses: Uses = { reads: [], comparisons: [] };

  function visit(node: ASTNode, locals: Locals, isOptional = false): void {
    const field = fieldOf(node, locals);
    if (field) return void uses.reads.push({ field, isOptional });
    uses.comparisons.push(...comparisonsIn(node, locals));
    const [name = '', [first, second, ...bodies] = []] = callOf(node) ?? [];
    if (comprehensions.has(name) && first && second?.op === 'id') {
      visit(first, locals);
      const range = fieldOf(first, locals);
      const inner = new Map(locals).set(second.args, range && [...range, ELEMENT]);
      for (const body of bodies) visit(body, inner);
      return;
    }
    if (node.op === 'in') {
      const [key, map] = [constantOf(node.args[0]), fieldOf(node.args[1], locals)];
      if (typeof key === 'string' && map) uses.reads.push({ field: [...map, key], isOptional: true });
    }
    const passesOn = optionalReads.includes(name) || (isOptional && isAccess(node));
    for (const [at, part] of partsOf(node.args).entries()) visit(part, locals, passesOn && at === 0);
  }

  for (const tree of trees) visit(tree, outer);
  return uses;
}
