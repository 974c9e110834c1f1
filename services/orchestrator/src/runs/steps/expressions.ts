import { type Json, limits, nestsDeeperThan } from '@synod/contracts';
import { type Expression, ExpressionError, type Scope } from '@synod/harness';
import { limitFailure } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { StepFailure } from './closing.ts';

/** Room for the wrapping that gates, fan-outs and expressions put around a payload at its limit. */
const WRAPPING_LEVELS = 32;

const PENDING = { status: 'pending', outcome: null, output: null, error: null };

/** What a template can read before the run has a step. */
export function scopeAtStart(
  {
    input,
    title,
    harness_id,
    version,
    by,
  }: Pick<Run['created'], 'input' | 'title' | 'harness_id' | 'version' | 'by'>,
  id: string,
): Scope {
  return {
    input,
    run: { id, title, harness_id, version, started_by: by },
    step: () => PENDING,
    iteration: 1,
  };
}

export function scopeOf(run: Run, step: Step, element?: { item: Json; index: number }): Scope {
  return {
    ...scopeAtStart(run.created, run.id),
    step(key) {
      const latest = run.latest.get(key);
      if (!latest) return PENDING;
      return { status: latest.status, outcome: latest.outcome, output: latest.output, error: latest.error };
    },
    iteration: step.iteration,
    ...element,
  };
}

/** In a loop, a value that wraps its own last result would otherwise deepen without end. */
export function checkDepth(value: Json): Json {
  if (nestsDeeperThan(value, limits.nesting_levels.max + WRAPPING_LEVELS)) {
    throw new StepFailure(limitFailure('nesting_levels', "The step's value"));
  }
  return value;
}

export function evaluate(run: Run, step: Step, expression: Expression): Json {
  return checkDepth(expression.evaluate(scopeOf(run, step)));
}

export function holds(run: Run, step: Step, expression: Expression): boolean {
  const value = expression.evaluate(scopeOf(run, step));
  if (typeof value !== 'boolean') throw wrongType(expression, 'true or false', value);
  return value;
}

export function evaluateList(run: Run, step: Step, expression: Expression): Json[] {
  const value = evaluate(run, step, expression);
  if (!Array.isArray(value)) throw wrongType(expression, 'a list', value);
  return value;
}

function wrongType(expression: Expression, expected: string, value: Json): ExpressionError {
  const actual =
    value === null ? 'null' : Array.isArray(value) ? 'a list' : `a value of type ${typeof value}`;
  return new ExpressionError(
    `The expression ${expression.source} must give ${expected}, but gave ${actual}.`,
  );
}
