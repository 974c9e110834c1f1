import { asMap, isJsonObject, isPastExactRange, type Json } from '@synod/contracts';
import { prices, type Rule } from './checking.ts';
import { among, isScalar, isUnique, shown } from './equality.ts';
import {
  type Context,
  type Keyword,
  keyword,
  note,
  type Subschema,
  subschema,
  subschemas,
} from './keyword.ts';

const CONSTANT_KEYS = new Set(['const', 'title', 'description', 'deprecated', '$comment']);

/** The property that tells the choices of a union apart, and the choice for each of its values. */
interface Tags {
  name: string;
  choices: Map<Json, Rule>;
}

/** The values of a choice among distinct constants, which is how generators write an enum with labels. */
function constantsIn(choices: Subschema[]): Json[] | undefined {
  const isConstant = (choice: Json): choice is { const: Json } =>
    isJsonObject(choice) && 'const' in choice && Object.keys(choice).every((key) => CONSTANT_KEYS.has(key));
  if (!choices.every(isConstant)) return undefined;
  const values = choices.map((choice) => choice.const);
  return isUnique(values) ? values : undefined;
}

/** The only values that a property's schema allows, if it lists them. */
function valuesOf(property: Json | undefined, context: Context): Json[] | undefined {
  const part = asMap(property);
  const values = 'const' in part ? [part.const as Json] : part.enum;
  if (!Array.isArray(values) || part.nullable) return undefined;
  context.spendOnParts(1 + values.length);
  return values.every((value) => isScalar(value) && !isPastExactRange(value)) ? values : undefined;
}

/** A property whose value leaves only one choice that can match. It saves trying the others, and hearing of them. */
function tagsIn(choices: Subschema[], context: Context): Tags | undefined {
  const fields = choices.map(asMap).map((choice) => {
    const target = typeof choice.$ref === 'string' ? asMap(context.resolve(choice.$ref, choice)) : {};
    return asMap(choice.properties ?? target.properties);
  });
  const candidates = Object.keys(fields[0] ?? {});
  context.spendOnParts(candidates.length);
  for (const name of candidates) {
    const tagged = new Map<Json, Rule>();
    const tellsApart = choices.every((choice, at) => {
      const values = valuesOf(fields[at]?.[name], context);
      return values?.every((value) => !tagged.has(value) && tagged.set(value, context.rule(choice)));
    });
    if (tellsApart) return { name, choices: tagged };
  }
  return undefined;
}

/** OpenAPI's choices need not exclude each other. A value names one by its `mapping`, or else by its own name. */
function discriminatorOf(choices: Subschema[], context: Context): Tags | undefined {
  const { propertyName: name, mapping } = asMap(context.schema.discriminator);
  if (typeof name !== 'string') return undefined;
  const named = new Map<Json, Rule>();
  for (const choice of choices) {
    const { $ref } = asMap(choice);
    if (typeof $ref !== 'string') continue;
    for (const key of [$ref, $ref.slice($ref.lastIndexOf('/') + 1)]) named.set(key, context.rule(choice));
  }
  const mapped = Object.entries(asMap(mapping)).flatMap(([tag, target]) => {
    const rule = named.get(target);
    return rule ? [[tag, rule] as const] : [];
  });
  return { name, choices: new Map([...named, ...mapped]) };
}

function tryEach(rules: Rule[], isExclusive: boolean): Rule {
  const message = isExclusive ? 'must match exactly one schema in oneOf' : 'must match a schema in anyOf';
  return (value, checking, evaluated) => {
    // A long integer is both an integer and a string, though it was sent as one of them.
    const mustBeAlone = isExclusive && !checking.isLongInteger(value);
    let [sure, possible] = [0, 0];
    for (const rule of rules) {
      const verdict = checking.attempt(rule, value, evaluated);
      if (verdict !== 'no') possible++;
      if (verdict === 'yes') sure++;
      if (mustBeAlone ? sure > 1 : sure > 0 && !evaluated) break;
    }
    if (mustBeAlone && sure > 1) return checking.fail(message);
    if (possible > 0) return (sure > 0 && (!mustBeAlone || possible === 1)) || checking.doubt();
    for (const rule of rules) if (checking.isReporting) rule(value, checking);
    return checking.fail(message);
  };
}

/** In OpenAPI, a choice may inherit from the very part that chooses it. Coming back there, it has been chosen. */
function onceForEachValue(choose: Rule): Rule {
  let atHand: Json | undefined;
  return (value, checking, evaluated) => {
    if (value === atHand) return true;
    const outer = atHand;
    atHand = value;
    try {
      return choose(value, checking, evaluated);
    } finally {
      atHand = outer;
    }
  };
}

function choice(isExclusive: boolean): Keyword {
  return keyword('any', subschemas, (choices, context) => {
    const constants = constantsIn(choices);
    if (constants) return among(constants);
    const untagged = tryEach(choices.map(context.rule), isExclusive);
    const complete = choices.length > 1 ? tagsIn(choices, context) : undefined;
    const tags = complete ?? discriminatorOf(choices, context);
    if (!tags) return untagged;
    const message = `must be one of ${shown([...tags.choices.keys()])}`;
    const choose: Rule = (value, checking, evaluated) => {
      checking.spend(2 * prices.name);
      if (!isJsonObject(value) || !Object.hasOwn(value, tags.name))
        return untagged(value, checking, evaluated);
      const rule = tags.choices.get(value[tags.name] as Json);
      if (rule) return rule(value, checking, evaluated);
      return complete ? checking.fail(message, tags.name) : untagged(value, checking, evaluated);
    };
    return context.schema.discriminator ? onceForEachValue(choose) : choose;
  });
}

function condition(test: Subschema, { schema, rule }: Context): Rule {
  const [holds, yes, no] = [test, schema.then ?? true, schema.else ?? true].map((part) =>
    rule(part as Subschema),
  ) as [Rule, Rule, Rule];
  return (value, checking, evaluated) => {
    const verdict = checking.attempt(holds, value, evaluated);
    if (verdict === 'yes') return yes(value, checking, evaluated);
    if (verdict === 'no') return no(value, checking, evaluated);
    const verdicts = [yes, no].map((branch) => checking.attempt(branch, value, evaluated));
    return verdicts.some((one) => one !== 'no') ? checking.doubt() : yes(value, checking);
  };
}

/** The keywords that apply further parts to the same value. */
export const choiceKeywords = {
  not: keyword('any', subschema, (part, context) => {
    const rule = context.rule(part);
    return (value, checking) => {
      const verdict = checking.attempt(rule, value);
      return verdict === 'yes' ? checking.fail('must NOT be valid') : verdict === 'no' || checking.doubt();
    };
  }),
  anyOf: choice(false),
  oneOf: choice(true),
  allOf: keyword('any', subschemas, (parts, context) => {
    const rules = parts.map(context.rule);
    return (value, checking, evaluated) => checking.every(rules, (rule) => rule(value, checking, evaluated));
  }),
  if: keyword('any', subschema, condition),
  // biome-ignore lint/suspicious/noThenProperty: It is a keyword of JSON Schema.
  then: note(subschema),
  else: note(subschema),
};
