import { type ASTNode, Environment, ParseError } from '@marcbachmann/cel-js';
import type { Json } from '@synod/contracts';
import { Effort } from '../effort.ts';
import { quote } from '../finding.ts';
import { type Expression, ExpressionError, type Scope } from '../model.ts';
import { Meter } from './meter.ts';
import { plan } from './plan.ts';

export interface CompiledExpression extends Expression {
  /** Evaluates on a meter that other expressions share. */
  run(scope: Scope, meter: Meter): Json;
}

// Planning and evaluating recurse, and a chain of operators is as deep as it is long.
const parser = new Environment({ enableOptionalTypes: true, limits: { maxAstNodes: 2000, maxDepth: 100 } });

function parse(source: string): ASTNode {
  try {
    return parser.parse(source).ast;
  } catch (error) {
    if (error instanceof ParseError) throw new ExpressionError(`${error.summary}.`);
    if (error instanceof RangeError) throw new ExpressionError('It is nested too deeply.');
    throw new ExpressionError(`${(error as Error).message.split('\n')[0]}.`);
  }
}

/** Says which expression an error came from. */
function within<Result>(source: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const lines = source.trim().split('\n');
    throw new ExpressionError(`In ${quote(lines.map((line) => line.trim()).join(' '))}: ${error.message}`);
  }
}

/** `nodes` are the keys that `steps` has. Throws `ExpressionError` when the source is not an expression. */
export function compileExpression(
  source: string,
  nodes: ReadonlySet<string>,
  effort = new Effort(),
  onParsed?: (tree: ASTNode) => void,
): CompiledExpression {
  effort.spendOn('expression');
  effort.spendOn('expression_char', source.length);
  const paths: string[][] = [];
  const tree = within(source, () => parse(source));
  const planned = within(source, () => plan(tree, { nodes, locals: [], reads: paths, effort }));
  onParsed?.(tree);
  const run = (scope: Scope, meter: Meter): Json =>
    within(source, () => {
      const value = planned({ scope, meter, locals: [] });
      meter.spendOnValue(value);
      return value;
    });
  const reads = paths.filter((path) => path.length <= 3);
  return { source, paths, reads, run, evaluate: (scope) => Meter.run((meter) => run(scope, meter)) };
}
