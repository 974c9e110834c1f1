import type { ASTNode } from '@marcbachmann/cel-js';
import { isJsonObject } from '@synod/contracts';
import { quote, suggest } from '../finding.ts';
import { ExpressionError } from '../model.ts';
import { type Body, type Comprehension, comprehensions } from './comprehensions.ts';
import { type Builtin, builtins, patternOf } from './functions.ts';
import { isAccess, type Names, type Plan, plan, planOptional } from './plan.ts';
import { asList } from './values.ts';

/** The functions for which a missing key is no error. */
export const optionalReads = ['has', 'hasValue', 'orValue'];

/** `operands` starts with the receiver, if the call has one. */
export function planCall(name: string, operands: ASTNode[], names: Names): Plan {
  const builtin = builtins.get(name);
  if (builtin) return planBuiltin(name, builtin, operands, names);
  const comprehension = comprehensions.get(name);
  if (comprehension) return planComprehension(name, comprehension, operands, names);
  if (optionalReads.includes(name)) return planOptionalRead(name, operands, names);
  const known = [...builtins.keys(), ...comprehensions.keys(), ...optionalReads];
  throw new ExpressionError(`There is no function ${quote(name)}. ${suggest(name, known)}`);
}

function planBuiltin(name: string, { arity, apply }: Builtin, operands: ASTNode[], names: Names): Plan {
  if (operands.length < arity[0] || operands.length > arity[1]) {
    throw new ExpressionError(`${name}() has the wrong number of arguments.`);
  }
  // A fixed pattern is compiled now, so that a slip in it is found before any run.
  if (name === 'matches' && operands[1]?.op === 'value') patternOf(String(operands[1].args), names.effort);
  const plans = operands.map((operand) => plan(operand, names));
  return (frame) => {
    const values = plans.map((operand) => operand(frame));
    for (const value of values) if (typeof value === 'string') frame.meter.spendOnText(value.length);
    return apply(frame.meter, ...values);
  };
}

function planComprehension(
  name: string,
  { maxBodies, apply }: Comprehension,
  [rangeNode, variable, ...bodyNodes]: ASTNode[],
  names: Names,
): Plan {
  if (!rangeNode || variable?.op !== 'id' || bodyNodes.length === 0 || bodyNodes.length > maxBodies) {
    throw new ExpressionError(`Write ${name} as list.${name}(x, expression).`);
  }
  const range = plan(rangeNode, names);
  const slot = names.locals.length;
  const plans = bodyNodes.map((body) => plan(body, { ...names, locals: [...names.locals, variable.args] }));
  return (frame) => {
    const over = range(frame);
    const bodies = plans.map(
      (body): Body =>
        (element) => {
          frame.locals[slot] = element;
          return body(frame);
        },
    );
    return apply(frame.meter, isJsonObject(over) ? frame.meter.keysOf(over) : asList(over), ...bodies);
  };
}

function planOptionalRead(name: string, operands: ASTNode[], names: Names): Plan {
  const [read, fallbackNode] = operands;
  if (!read || !isAccess(read) || operands.length !== (name === 'orValue' ? 2 : 1)) {
    throw new ExpressionError('Write has(a.b), a.?b.hasValue() or a.?b.orValue(fallback).');
  }
  const optional = planOptional(read, names);
  if (!fallbackNode) return (frame) => optional(frame) !== undefined;
  const fallback = plan(fallbackNode, names);
  return (frame) => {
    const value = optional(frame);
    return value === undefined ? fallback(frame) : value;
  };
}
