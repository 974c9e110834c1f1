import { didYouMean, type Json, nearest } from '@synod/contracts';
import { type Finding, formatPath, quote, suggest } from '../finding.ts';
import type { Graph } from '../graph/graph.ts';
import type { Loop } from '../model.ts';
import type { Reading } from './expressions.ts';
import type { Outline } from './outline.ts';
import { type Range, SchemaLookup } from './schema-lookup.ts';
import { scopeSchema } from './scope-schema.ts';
import { type Constant, ELEMENT, type Field, fieldOf, type Uses, usesIn } from './uses.ts';

type Slip = Omit<Finding, 'path'>;

const MAX_SHOWN_VALUES = 16;
/** `verdict_reason` beside `verdict` is another field, and no slip of the pen. */
const MAX_SLIP_LETTERS = 2;

function admits({ values, types }: Range, constant: Constant): boolean {
  if (values.includes(constant) || types.includes(typeof constant)) return true;
  // An integer that a double cannot hold arrives as a string of its digits.
  const isInteger = Number.isInteger(constant) || /^-?\d{16,}$/.test(String(constant));
  return isInteger && (types.includes('integer') || types.includes('number'));
}

function describe({ values, types }: Range, constant: Constant): string {
  const words = values.filter((value) => typeof value === 'string');
  const shown = values
    .slice(0, MAX_SHOWN_VALUES)
    .map((value) => (typeof value === 'string' ? quote(value) : JSON.stringify(value).slice(0, 80)));
  const options = [
    ...shown,
    ...(values.length > shown.length ? ['others'] : []),
    ...types.map((type) => `of type ${type}`),
  ];
  const guess = didYouMean(String(constant), words);
  return options.length > 0 ? `${guess}It is ${[...new Set(options)].join(' or ')}.` : 'It is always null.';
}

function neverEqual({ comparisons }: Uses, lookup: SchemaLookup): Slip[] {
  return comparisons.flatMap(({ field, constant }) => {
    const range = lookup.rangeOf(field);
    if (!range || admits(range, constant)) return [];
    return {
      code: 'expression.never_equal',
      message: `${formatPath(field)} is never ${typeof constant === 'string' ? quote(constant) : constant}.`,
      hint: () => describe(range, constant),
    };
  });
}

/** The first of a field's keys that its schema does not list. Wrong variables, steps and step fields are errors. */
function unlistedKey(field: Field, isGuarded: (field: Field) => boolean, lookup: SchemaLookup): Slip[] {
  for (let at = field[0] === 'steps' ? 3 : 1; at < field.length; at++) {
    const [parent, key] = [field.slice(0, at), field[at] ?? ELEMENT];
    const keys = lookup.keysOf(parent);
    if (!keys) return [];
    if (key === ELEMENT || keys.listed.includes(key)) continue;
    const meant = nearest(key, keys.listed);
    const isMisspelt = meant !== undefined && Math.abs(meant.length - key.length) <= MAX_SLIP_LETTERS;
    if (!isMisspelt && (!keys.isWhole || isGuarded([...parent, key]))) return [];
    return [
      {
        code: 'expression.unknown_field',
        message: `${formatPath(parent)} lists no field ${quote(key)}.`,
        hint: () =>
          `${suggest(key, new Set(keys.listed))} A step fails when it reads a field that is not there.`,
      },
    ];
  }
  return [];
}

function unknownFields({ reads }: Uses, lookup: SchemaLookup): Slip[] {
  const nameOf = (field: Field): string => JSON.stringify(field);
  const guarded = new Set(
    reads.flatMap(({ field, isOptional }) =>
      isOptional ? field.map((_, at) => nameOf(field.slice(0, at + 1))) : [],
    ),
  );
  const fields = new Map(reads.map(({ field }) => [nameOf(field), field]));
  return [...fields.values()].flatMap((field) =>
    unlistedKey(field, (part) => guarded.has(nameOf(part)), lookup),
  );
}

/** For each node, those that cannot have finished when it runs: itself and its descendants, but for a loop's. */
function laterSteps(graph: Graph, loops: Loop[]): (node: string) => ReadonlySet<string> {
  const found = new Map<string, Set<string>>();
  return (node) => {
    let later = found.get(node);
    if (later) return later;
    later = graph.descendants(node).add(node);
    const outermost = loops.findLast(({ body }) => body.has(node));
    for (const key of outermost?.body ?? []) later.delete(key);
    found.set(node, later);
    return later;
  };
}

function tooEarly({ reads }: Uses, node: string, later: () => ReadonlySet<string>): Slip[] {
  return reads.flatMap(({ field: [variable, step, part], isOptional }) =>
    variable === 'steps' && typeof step === 'string' && part === 'output' && !isOptional && later().has(step)
      ? {
          code: 'expression.too_early',
          message: `${quote(step)} never finishes before ${quote(node)} runs, so its output is null here.`,
          hint: 'Read a step that comes earlier, or put both in one loop.',
        }
      : [],
  );
}

/**
 * Warns of expressions that parse, but that no run can satisfy. `order` is left out while the graph has errors,
 * as "comes before" means little then.
 */
export function checkSlips(
  readings: Reading[],
  outline: Outline,
  inputSchema: Json | undefined,
  order?: { graph: Graph; loops: Loop[] },
): Finding[] {
  const lookup = new SchemaLookup(scopeSchema(outline, inputSchema));
  const later = order && laterSteps(order.graph, order.loops);
  const lists = new Map(
    readings.flatMap(({ node, path, trees: [tree] }) =>
      tree && path.at(-1) === 'for_each' ? [[node, fieldOf(tree)]] : [],
    ),
  );
  return readings.flatMap(({ node, path, trees, hasItem }) => {
    const list = hasItem ? lists.get(node) : undefined;
    const uses = usesIn(trees, new Map([['item', list && [...list, ELEMENT]]]));
    const slips = [
      ...neverEqual(uses, lookup),
      ...unknownFields(uses, lookup),
      ...(later && node !== undefined ? tooEarly(uses, node, () => later(node)) : []),
    ];
    return [...new Map(slips.map((slip) => [slip.message, { ...slip, path }])).values()];
  });
}
