import { isJsonObject, type Json, type JsonObject } from '@synod/contracts';
import type { Effort } from '../effort.ts';
import type { Path } from '../finding.ts';
import { PatternError } from '../pattern.ts';
import { type Checking, type Evaluated, prices, type Rule } from './checking.ts';
import { type Context, type Keyword, type Subschema, typesIn } from './keyword.ts';
import { type Dialect, dialectOf } from './keywords.ts';
import { compileSchemaPattern, type SchemaPattern } from './patterns.ts';
import { SchemaError, type SchemaProblem } from './problems.ts';
import { References, type Resource } from './references.ts';

const MAX_PROBLEMS = 20;

type Kind = Keyword['on'] | 'long_integer';

/** A part's rules for each kind of value. Those for `any` are also among the others. */
type Rules = Record<Kind, Rule[]>;

function rulesFor(value: Json, rules: Rules, checking: Checking): Rule[] {
  if (typeof value === 'string') return checking.isLongInteger(value) ? rules.long_integer : rules.string;
  if (typeof value === 'number') return rules.number;
  if (typeof value !== 'object' || value === null) return rules.any;
  return Array.isArray(value) ? rules.array : rules.object;
}

/** A long integer is held to a part's keywords for numbers or for strings, as its `type` says; without one, to both. */
function kindsBound(on: Keyword['on'], schema: JsonObject): Kind[] {
  if (on === 'any') return ['any', 'number', 'string', 'long_integer', 'array', 'object'];
  const isNumeric = typesIn(schema)?.some((type) => type === 'integer' || type === 'number');
  const bindsLong = on === 'number' ? isNumeric !== false : on === 'string' && isNumeric !== true;
  return bindsLong ? [on, 'long_integer'] : [on];
}

/** It reads `rules` only when it is applied, so parts that refer to each other can be compiled in any order. */
function applying(rules: Rules): Rule {
  return (value, checking, evaluated) => {
    const own = rulesFor(value, rules, checking);
    checking.spend(prices.part + own.length * prices.keyword);
    let isValid = true;
    for (let at = 0; at < own.length && (isValid || checking.isReporting); at++)
      isValid = (own[at] as Rule)(value, checking, evaluated) && isValid;
    return isValid;
  };
}

/** `unevaluated*` sees what its own part has evaluated, and not what the parts beside that have. */
function collecting(rule: Rule): Rule {
  return (value, checking, outer) => {
    const evaluated: Evaluated = new Set();
    checking.spend(prices.evaluated);
    const isValid = rule(value, checking, evaluated);
    if (outer) for (const key of evaluated) checking.note(key, outer);
    return isValid;
  };
}

function within(resource: Resource, rule: Rule): Rule {
  return (value, checking, evaluated) => {
    checking.spend(prices.part);
    if (checking.scope.at(-1) === resource) return rule(value, checking, evaluated);
    checking.scope.push(resource);
    const isValid = rule(value, checking, evaluated);
    checking.scope.pop();
    return isValid;
  };
}

/** Generators write OpenAPI's `nullable` beside an `enum` or a `$ref` too, and mean that null passes it all. */
function orNull(rule: Rule): Rule {
  return (value, checking, evaluated) => {
    checking.spend(prices.part);
    return value === null || rule(value, checking, evaluated);
  };
}

function constant(isValid: boolean): Rule {
  return (_value, checking) => {
    checking.spend(prices.part);
    return isValid || checking.fail('is not allowed');
  };
}

/**
 * Turns a schema into a rule. No library's checker is used: none can be metered, takes a long integer's string
 * for an integer, or goes on around a pattern that it cannot check safely. Throws `SchemaError`.
 */
export class Compiler {
  readonly root: Rule;
  /** What is accepted, but not checked in full. */
  readonly skipped: SchemaProblem[] = [];
  private readonly dialect: Dialect;
  private readonly references: References;
  private readonly parts = new Map<JsonObject, { rule: Rule; rules: Rules }>();
  private readonly patterns = new Map<string, SchemaPattern>();

  constructor(
    schema: JsonObject,
    private readonly effort: Effort,
  ) {
    this.dialect = dialectOf(schema);
    this.references = new References(schema, this.dialect, effort);
    this.checkForms([...this.references.spots.keys()]);
    this.root = this.ruleOf(schema);
    // The map grows on the way, by the parts that those before refer to.
    for (const [part, { rules }] of this.parts) this.compile(part, rules);
  }

  private checkForms(parts: JsonObject[]): void {
    const problems = parts.flatMap((part) =>
      Object.entries(part).flatMap(([name, argument]) => {
        const form = this.dialect.keywords.get(name)?.form;
        if (!form || form.holds(argument)) return [];
        return { path: [...this.references.spotOf(part).path, name], message: `must be ${form.expected}` };
      }),
    );
    if (problems.length > 0) throw new SchemaError(problems.slice(0, MAX_PROBLEMS));
  }

  private ruleOf(part: Subschema): Rule {
    if (!isJsonObject(part)) return constant(part);
    const known = this.parts.get(part);
    if (known) return known.rule;
    const rules: Rules = { any: [], number: [], string: [], long_integer: [], array: [], object: [] };
    let rule = applying(rules);
    if ('unevaluatedItems' in part || 'unevaluatedProperties' in part) rule = collecting(rule);
    if (this.references.dynamicAnchors.size > 0) rule = within(this.references.spotOf(part).resource, rule);
    if (part.nullable === true) rule = orNull(rule);
    this.parts.set(part, { rule, rules });
    return rule;
  }

  private compile(part: JsonObject, rules: Rules): void {
    this.effort.spendOn('schema_part');
    // A part under a key that is no keyword is first met here.
    this.checkForms([part]);
    const { keywords } = this.dialect;
    const schema = Object.fromEntries(Object.entries(part).filter(([name]) => keywords.has(name)));
    const context = this.contextOf(part, schema);
    for (const [name, { on, compile }] of keywords) {
      const rule = schema[name] === undefined ? undefined : compile(schema[name] as never, context);
      if (rule) for (const kind of kindsBound(on, schema)) rules[kind].push(rule as Rule);
    }
  }

  private contextOf(part: JsonObject, schema: JsonObject): Context {
    const { references, effort } = this;
    return {
      schema,
      rule: (subschema) => this.ruleOf(subschema),
      resolve: (reference, from = part) => references.resolve(reference, from),
      anchored: (name) => {
        const bearers = [...(references.dynamicAnchors.get(name) ?? [])];
        effort.spendOn('value', bearers.length);
        return new Map(bearers.map(([resource, bearer]) => [resource, this.ruleOf(bearer)]));
      },
      pattern: (source, ...keys) => this.patternAt([...references.spotOf(part).path, ...keys], source),
      skip: (keyword, message) => {
        this.warn([...references.spotOf(part).path, keyword], message);
        return (_value, checking) => checking.doubt();
      },
      spendOnParts: (count) => effort.spendOn('value', count),
    };
  }

  private warn(path: Path, message: string): void {
    if (this.skipped.length < MAX_PROBLEMS) this.skipped.push({ path, message });
  }

  private patternAt(path: Path, source: string): SchemaPattern {
    try {
      const pattern = this.patterns.get(source) ?? compileSchemaPattern(source, this.effort);
      this.patterns.set(source, pattern);
      if (pattern.skipped) this.warn(path, pattern.skipped);
      return pattern;
    } catch (error) {
      throw error instanceof PatternError
        ? SchemaError.at(path, `is not a pattern: ${error.message}`)
        : error;
    }
  }
}
