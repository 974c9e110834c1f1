import { Refusal } from './errors.ts';
import { isJsonObject, type Json } from './json.ts';
import { elementOf, type PortableSchema, typesOf } from './json-schema.ts';
import { parseJson } from './json-text.ts';
import { checkPayload } from './limits.ts';

/** Turns a value as a model sent it into what its schema asks for. What it cannot turn, it leaves for validation. */
export type Normaliser = (value: unknown) => unknown;

interface Field {
  normalise: Normaliser;
  /** The values that stand for leaving it out. */
  blanks: unknown[];
}

/**
 * Compiles a schema once. The result refuses a payload that passes a limit, and empty text at the paths in `narrowedBy`.
 * It never changes its argument.
 */
export function normaliserOf(
  schema: PortableSchema,
  path: string,
  narrowedBy: readonly string[],
): Normaliser {
  const normalise = shapeNormaliser(schema, path, narrowedBy);
  if (typesOf(schema).includes('string')) return normalise;
  return (value) => normalise(typeof value === 'string' ? fromJsonText(value) : value);
}

function shapeNormaliser(schema: PortableSchema, path: string, narrowedBy: readonly string[]): Normaliser {
  if (schema.enum) return enumNormaliser(schema.enum);
  const types = typesOf(schema);
  if (schema.properties && schema.additionalProperties === false)
    return objectNormaliser(schema, path, narrowedBy);
  const element = elementOf(schema);
  if (element && !types.includes('object')) {
    const normalise = normaliserOf(element, `${path}[]`, narrowedBy);
    return (value) => (Array.isArray(value) ? value.map(normalise) : value);
  }
  // Where the schema does not name all that may be inside, the content is the user's own.
  if (types.includes('object') || types.includes('array')) return payloadGuard(path);
  return (value) => value;
}

function fromJsonText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

function enumNormaliser(values: Json[]): Normaliser {
  const byLowerCase = new Map(values.map((value) => [String(value).toLowerCase(), value]));
  return (value) =>
    typeof value === 'string' && !values.includes(value)
      ? (byLowerCase.get(value.toLowerCase()) ?? value)
      : value;
}

function payloadGuard(path: string): Normaliser {
  const subject = `The argument ${path}`;
  return (value) => {
    checkPayload(value as Json, subject);
    return value;
  };
}

function refusingEmptyText(path: string, normalise: Normaliser): Normaliser {
  const message = `Wrong argument "${path}": it is empty, and without it the call would reach further.`;
  const hint = `Give ${path} a value. Leave it out only if you mean the call to be without that limit.`;
  return (value) => {
    const normalised = normalise(value);
    if (typeof normalised !== 'string' || normalised.trim() !== '') return normalised;
    throw new Refusal('input.invalid', message, hint, { errors: [{ path, message }] });
  };
}

function objectNormaliser(
  { properties = {}, required = [] }: PortableSchema,
  path: string,
  narrowedBy: readonly string[],
): Normaliser {
  const fields = new Map<string, Field>();
  for (const [name, schema] of Object.entries(properties)) {
    const inner = path ? `${path}.${name}` : name;
    const lenient = normaliserOf(schema, inner, narrowedBy);
    const normalise = narrowedBy.includes(inner) ? refusingEmptyText(inner, lenient) : lenient;
    fields.set(name, { normalise, blanks: required.includes(name) ? [] : blanksOf(schema) });
  }
  return (value) => {
    if (!isJsonObject(value)) return value;
    const result: Record<string, unknown> = {};
    for (const name of Object.keys(value)) {
      const field = fields.get(name);
      // Defined, not assigned: an unknown argument may be called `__proto__`, and must still be reported.
      if (!field) Object.defineProperty(result, name, { value: null, enumerable: true });
      else if (value[name] !== undefined) {
        const normalised = field.normalise(value[name]);
        if (!field.blanks.includes(normalised)) result[name] = normalised;
      }
    }
    return result;
  };
}

/** A blank means absent only where it is no value of its own: a title may be empty, an id may not. */
function blanksOf(schema: PortableSchema): unknown[] {
  const types = typesOf(schema);
  const takesEmptyText =
    types.includes('string') &&
    !schema.minLength &&
    (schema.enum?.includes('') ?? true) &&
    new RegExp(schema.pattern ?? '').test('');
  return [...(types.includes('null') ? [] : [null]), ...(takesEmptyText ? [] : [''])];
}
