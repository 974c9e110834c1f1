import type { ASTNode } from '@marcbachmann/cel-js';
import type { Json } from '@synod/contracts';
import type { Effort } from '../effort.ts';
import { quote } from '../finding.ts';
import { ExpressionError, type Scope } from '../model.ts';
import { planCall } from './calls.ts';
import { settle } from './comprehensions.ts';
import type { Meter } from './meter.ts';
import { operators } from './operators.ts';
import { repeatedKey } from './repeated-keys.ts';
import { asBool, asKey, asNumber, describe, finite, lookUp, typeNames } from './values.ts';

const MAX_FIXED_KEYS = 8;
const UNITS_PER_ENTRY = 10;

/** The state of one evaluation. */
export interface Frame {
  scope: Scope;
  meter: Meter;
  /** The values of comprehension variables, by their place in `Names.locals`. */
  locals: Json[];
}

export type Plan<Value = Json> = (frame: Frame) => Value;

/** What names mean at one spot in an expression. */
export interface Names {
  nodes: ReadonlySet<string>;
  locals: readonly string[];
  /** Collects each variable that is read, with the fixed keys after it, such as `steps`, `review`, `output`. */
  reads: string[][];
  effort: Effort;
}

type Access = Extract<ASTNode, { op: '.' | '.?' | '[]' | '[?]' }>;

export function isAccess(node: ASTNode): node is Access {
  return node.op === '.' || node.op === '.?' || node.op === '[]' || node.op === '[?]';
}

/**
 * Turns a parsed expression into a function over plain JSON. The parser's own evaluator is not used: it
 * cannot be metered, keeps integers apart from JSON's numbers, and trips over a key named `constructor`.
 */
export function plan(node: ASTNode, names: Names): Plan {
  const run = planNode(node, names);
  return (frame) => {
    frame.meter.spend(1);
    return run(frame);
  };
}

function planNode(node: ASTNode, names: Names): Plan {
  switch (node.op) {
    case 'value': {
      const value = literal(node.args);
      return () => value;
    }
    case 'id':
      return planVariable(node.args, names);
    case '.':
    case '[]':
      return planAccess(node, names, plan, missing);
    case '.?':
    case '[?]':
      throw new ExpressionError('An optional read must end in .orValue(fallback) or .hasValue().');
    case 'call':
      return planCall(node.args[0], node.args[1], names);
    case 'rcall':
      return planCall(node.args[0], [node.args[1], ...node.args[2]], names);
    case 'list': {
      const elements = node.args.map((element) => plan(element, names));
      return (frame) => elements.map((element) => element(frame));
    }
    case 'map': {
      const entries = node.args.map(([key, value]) => [plan(key, names), plan(value, names)] as const);
      return (frame) => {
        frame.meter.spend(entries.length * UNITS_PER_ENTRY);
        const map = new Map<string, Json>();
        for (const [key, value] of entries) {
          const name = keyOf(key, frame);
          if (map.has(name)) throw repeatedKey(name);
          map.set(name, value(frame));
        }
        return Object.fromEntries(map);
      };
    }
    case '?:': {
      const [test, yes, no] = node.args.map((part) => plan(part, names)) as [Plan, Plan, Plan];
      return (frame) => (asBool(test(frame)) ? yes(frame) : no(frame));
    }
    case '||':
    case '&&': {
      const operands = node.args.map((operand) => plan(operand, names));
      return (frame) => settle(node.op === '||', operands, (operand) => operand(frame), frame.meter);
    }
    case '!_':
    case '-_': {
      const operand = plan(node.args, names);
      return (frame) => (node.op === '!_' ? !asBool(operand(frame)) : finite(-asNumber(operand(frame))));
    }
    default: {
      const [left, right, apply] = [plan(node.args[0], names), plan(node.args[1], names), operators[node.op]];
      return (frame) => apply(left(frame), right(frame), frame.meter);
    }
  }
}

/** Like `plan`, but a chain of keys that leads nowhere gives undefined. */
export function planOptional(node: ASTNode, names: Names): Plan<Json | undefined> {
  return isAccess(node) ? planAccess(node, names, planOptional, () => undefined) : plan(node, names);
}

function literal(value: Extract<ASTNode, { op: 'value' }>['args']): Json {
  if (value instanceof Uint8Array) throw new ExpressionError('JSON has no bytes; use a string.');
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return finite(value);
  if (!Number.isSafeInteger(Number(value)))
    throw new ExpressionError(
      `${value} is too large to be exact. Put it in quotes, as a long integer is held.`,
    );
  return Number(value);
}

function keyOf(key: Plan, frame: Frame): string {
  const name = asKey(key(frame));
  frame.meter.spendOnText(name.length);
  return name;
}

function planVariable(name: string, names: Names): Plan {
  const slot = names.locals.lastIndexOf(name);
  if (slot >= 0) return (frame) => frame.locals[slot] as Json;
  if (typeNames.some((type) => type === name)) return () => name;
  names.reads.push([name]);
  if (name === 'steps') {
    return ({ scope, meter }) => {
      meter.spend(names.nodes.size * 10);
      return Object.fromEntries([...names.nodes].map((key) => [key, scope.step(key)]));
    };
  }
  return ({ scope }) => {
    const value = name === 'step' ? undefined : lookUp(scope as unknown as Json, name);
    if (value === undefined) throw new ExpressionError(`There is no variable ${quote(name)} here.`);
    return value;
  };
}

function missing(container: Json, key: Json): never {
  const what = typeof key === 'string' ? `key ${quote(key)}` : `index ${describe(key)}`;
  const where = Array.isArray(container) ? `a list of ${container.length}` : describe(container);
  throw new ExpressionError(`There is no ${what} in ${where}.`);
}

/** The variable and keys of a chain such as `steps["a-b"].output`, if it is short and all of them are fixed. */
function fixedPath(node: ASTNode, names: Names, maxKeys = MAX_FIXED_KEYS): string[] | undefined {
  if (node.op === 'id') return names.locals.includes(node.args) ? undefined : [node.args];
  if (!isAccess(node) || maxKeys === 0) return undefined;
  const [container, key] = node.args;
  const name = typeof key === 'string' ? key : key.op === 'value' && key.args;
  const before = typeof name === 'string' && fixedPath(container, names, maxKeys - 1);
  return before ? [...before, name] : undefined;
}

function planAccess<Absent extends undefined>(
  node: Access,
  names: Names,
  planContainer: (node: ASTNode, names: Names) => Plan<Json | Absent>,
  whenAbsent: (container: Json, key: Json) => Absent,
): Plan<Json | Absent> {
  const [containerNode, keyNode] = node.args;
  const key = typeof keyNode === 'string' ? () => keyNode : plan(keyNode, names);
  const path = fixedPath(node, names);
  if (path) names.reads.push(path);

  // One step is fetched by itself, so that a large graph costs nothing extra.
  if (fixedPath(containerNode, names)?.join('.') === 'steps') {
    if (!path) names.reads.push(['steps']);
    return (frame) => {
      const name = keyOf(key, frame);
      return names.nodes.has(name) ? frame.scope.step(name) : whenAbsent({}, name);
    };
  }
  const container = planContainer(containerNode, names);
  return (frame) => {
    const [within, at] = [container(frame) ?? null, key(frame)];
    if (typeof at === 'string') frame.meter.spendOnText(at.length);
    const value = lookUp(within, at);
    return value === undefined ? whenAbsent(within, at) : value;
  };
}
