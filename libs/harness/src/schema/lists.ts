import type { Json } from '@synod/contracts';
import { prices, type Rule } from './checking.ts';
import { isUnique } from './equality.ts';
import {
  type Context,
  count,
  either,
  flag,
  keyword,
  note,
  type Subschema,
  sizeKeywords,
  subschema,
  subschemas,
} from './keyword.ts';

function tuple(parts: Subschema[], context: Context): Rule<Json[]> {
  const rules = parts.map(context.rule);
  return (list, checking, evaluated) =>
    checking.every<unknown>(list.length < rules.length ? list : rules, (_, at) =>
      checking.inside(at, rules[at] as Rule, list[at] as Json, evaluated),
    );
}

/** For the elements after those of a tuple, if there is one. */
function rest(part: Subschema, before: Json | undefined, context: Context): Rule<Json[]> {
  const [rule, from] = [context.rule(part), Array.isArray(before) ? before.length : 0];
  return (list, checking, evaluated) =>
    checking.every(list, (element, at) => checking.inside(at, rule, element, evaluated), from);
}

function contains(part: Subschema, context: Context): Rule<Json[]> {
  const { minContains = 1, maxContains = Number.POSITIVE_INFINITY } = context.schema;
  const [rule, fewest, most] = [context.rule(part), Number(minContains), Number(maxContains)];
  const isCapped = Number.isFinite(most);
  const message = `must contain at least ${fewest}${isCapped ? ` and no more than ${most}` : ''} valid item(s)`;
  return (list, checking, evaluated) => {
    let [sure, possible] = [0, 0];
    for (let at = 0; at < list.length && (sure < fewest || isCapped || evaluated); at++) {
      const verdict = checking.attempt(rule, list[at] as Json);
      if (verdict === 'no') continue;
      possible++;
      if (verdict === 'yes') sure++;
      if (evaluated) checking.note(at, evaluated);
    }
    if (possible < fewest || sure > most) return checking.fail(message);
    return (sure >= fewest && possible <= most) || checking.doubt();
  };
}

const [minItems, maxItems] = sizeKeywords('array', 'items', (list) => list.length);

/** Before 2020-12, a tuple was a list under `items`, and `additionalItems` was for the rest. */
export const listKeywords = {
  maxItems,
  minItems,
  prefixItems: keyword('array', subschemas, tuple),
  items: keyword('array', either(subschema, subschemas), (items, context) =>
    Array.isArray(items) ? tuple(items, context) : rest(items, context.schema.prefixItems, context),
  ),
  additionalItems: keyword('array', subschema, (part, context) =>
    Array.isArray(context.schema.items) ? rest(part, context.schema.items, context) : undefined,
  ),
  contains: keyword('array', subschema, contains),
  minContains: note(count),
  maxContains: note(count),
  uniqueItems: keyword('array', flag, (isWanted) =>
    isWanted
      ? (list, checking) => isUnique(list, checking) || checking.fail('must not have duplicate items')
      : undefined,
  ),
  unevaluatedItems: keyword('array', subschema, (part, context) => {
    const rule = context.rule(part);
    return (list, checking, evaluated) => {
      checking.spend(list.length * prices.name);
      return checking.every(
        list,
        (element, at) => evaluated?.has(at) || checking.inside(at, rule, element, evaluated),
      );
    };
  }),
};
