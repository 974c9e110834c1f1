import { didYouMean, type Json, type JsonObject } from '@synod/contracts';
import { Effort, Exhausted } from '../effort.ts';
import { quote, suggest } from '../finding.ts';
import { ExpressionError, type Scope } from '../model.ts';
import { compileExpression } from './expression.ts';
import { compileTemplate } from './template.ts';

/** Evaluating throws `ExpressionError`, and nothing else. */
export type OfEvent<Value> = (event: JsonObject) => Value;

const NO_NODES: ReadonlySet<string> = new Set();

/** Compiles what is evaluated before there is a run. Its one variable is `event`, which has these fields. */
export class EventCompiler {
  private readonly effort = new Effort();

  /** `keys` are those of each field whose keys are known beforehand. */
  constructor(
    private readonly fields: readonly string[],
    private readonly keys: Record<string, readonly string[]> = {},
  ) {}

  expression(source: string): OfEvent<Json> {
    const { evaluate } = this.checked(() => compileExpression(source, NO_NODES, this.effort));
    return (event) => evaluate(scopeOf(event));
  }

  template(source: string): OfEvent<string> {
    const { render } = this.checked(() => compileTemplate(source, NO_NODES, this.effort));
    return (event) => render(scopeOf(event));
  }

  private checked<Compiled extends { reads: string[][] }>(compile: () => Compiled): Compiled {
    try {
      const compiled = compile();
      for (const read of compiled.reads) this.checkRead(read);
      return compiled;
    } catch (error) {
      throw error instanceof Exhausted ? new ExpressionError('There is too much to compile.') : error;
    }
  }

  private checkRead([variable = '', field, key]: string[]): void {
    const known = this.fields.map((each) => `event.${each}`);
    if (variable !== 'event' || (field !== undefined && !this.fields.includes(field))) {
      const read = variable === 'event' ? `event.${field}` : variable;
      throw new ExpressionError(
        `There is no ${quote(read)} here. ${didYouMean(read, known)}It can read ${known.join(' and ')}.`,
      );
    }
    const keys = field === undefined ? undefined : this.keys[field];
    if (keys && key !== undefined && !keys.includes(key))
      throw new ExpressionError(`No event has ${quote(key)} in its ${field}. ${suggest(key, keys)}`);
    if (field === 'headers' && key !== undefined && key !== key.toLowerCase())
      throw new ExpressionError(`Headers' names are in lower case, so write ${quote(key.toLowerCase())}.`);
  }
}

/** The rest of a run's scope is never read, as `checkRead` has seen to. */
function scopeOf(event: JsonObject): Scope {
  return { event } as unknown as Scope;
}
