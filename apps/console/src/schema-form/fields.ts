import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '@synod/contracts';

const MAX_WRAPPERS = 8;

/** One property of an object's schema, as a form asks for it. */
export interface SchemaField {
  key: string;
  label: string;
  hint?: string;
  required: boolean;
  /** What a required field stands for when it is left empty. Without one, it must be filled in. */
  blank?: Json;
  /** `lines` is a list of strings, one a line. What no control fits is typed as JSON. */
  control: 'text' | 'number' | 'integer' | 'choice' | 'choices' | 'lines' | 'json';
  /** Each value is JSON text. */
  choices: [value: string, label: string, description?: string][];
  initial: string;
}

const textIn = (value: Json | undefined): string | undefined =>
  typeof value === 'string' ? value : undefined;

const asMap = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

function targetOf(reference: Json | undefined, root: JsonObject): Json | undefined {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return undefined;
  const keys = reference.split('/').slice(1);
  return keys.reduce<Json | undefined>((part, key) => asMap(part)[key], root);
}

/**
 * A part of a schema without what generators wrap it in: a `$ref`, an `allOf` of one, and a choice between it and
 * null, which becomes `nullable`. It only picks a control. The server checks the value against the real schema.
 */
function unwrapped(given: Json | undefined, root: JsonObject, left = MAX_WRAPPERS): JsonObject {
  const part = asMap(given);
  if (left === 0) return part;
  const { $ref, allOf, anyOf, oneOf, ...own } = part;
  const choices = [anyOf ?? oneOf ?? allOf ?? []].flat();
  const others = choices.filter((choice) => asMap(choice).type !== 'null');
  const inner = others.length === 1 && !('const' in asMap(others[0])) ? others[0] : targetOf($ref, root);
  if (inner !== undefined)
    return {
      ...unwrapped(inner, root, left - 1),
      ...own,
      ...(others.length < choices.length && { nullable: true }),
    };
  const types = [part.type ?? []].flat().filter((type) => type !== 'null');
  const isOrNull = Array.isArray(part.type) && part.type.includes('null') && types.length === 1;
  return isOrNull ? { ...part, type: types[0] as Json, nullable: true } : part;
}

function choicesOf({ type, enum: values, anyOf, oneOf = anyOf }: JsonObject): SchemaField['choices'] {
  if (Array.isArray(values))
    return values.map((value) => [JSON.stringify(value), textIn(value) ?? JSON.stringify(value)]);
  if (Array.isArray(oneOf) && oneOf.every((one): one is JsonObject => isJsonObject(one) && 'const' in one)) {
    return oneOf.map((one) => [
      JSON.stringify(one.const),
      textIn(one.title) ?? String(one.const),
      textIn(one.description),
    ]);
  }
  return type === 'boolean'
    ? [
        ['true', 'Yes'],
        ['false', 'No'],
      ]
    : [];
}

function controlOf(type: Json | undefined, items?: JsonObject): SchemaField['control'] {
  if (type === 'number' || type === 'integer') return type;
  if (items?.type === 'string') return 'lines';
  return type === 'string' ? 'text' : 'json';
}

function initialText(control: SchemaField['control'], value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  if (control === 'lines' && Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' && ['text', 'number', 'integer'].includes(control)
    ? value
    : stringifyJson(value);
}

function fieldOf(key: string, given: Json | undefined, required: boolean, root: JsonObject): SchemaField {
  const property = unwrapped(given, root);
  const items = property.type === 'array' ? unwrapped(property.items, root) : undefined;
  const choices = items?.type === 'boolean' ? [] : choicesOf(items ?? property);
  const control = choices.length === 0 ? controlOf(property.type, items) : items ? 'choices' : 'choice';
  const mayBeNoItems = items && (control === 'choices' || !property.minItems);
  const blank = !required ? undefined : mayBeNoItems ? [] : property.nullable === true ? null : undefined;
  const form = { lines: 'One a line.', json: 'As JSON.' }[control as string];
  const ifEmpty = blank === null ? 'Leave it empty for null.' : undefined;
  return {
    key,
    label: textIn(asMap(given).title) ?? key,
    hint: [textIn(property.description), form, ifEmpty].filter(Boolean).join(' ') || undefined,
    required,
    blank,
    control,
    choices,
    initial: initialText(control, property.default),
  };
}

/** One for each property that is described or required. None if the schema describes no property. */
export function fieldsOf(schema: Json | undefined): SchemaField[] {
  const root = asMap(schema);
  const { properties, required } = unwrapped(root, root);
  const described = new Map(Object.entries(asMap(properties)));
  if (described.size === 0) return [];
  const needed = new Set(Array.isArray(required) ? required.map(String) : []);
  const keys = new Set([...described.keys(), ...needed]);
  return [...keys].map((key) => fieldOf(key, described.get(key), needed.has(key), root));
}

/** What was typed for a field. It may date from another version of the schema, whose choices were others. */
export function textOf(
  { key, control, choices, initial }: SchemaField,
  typed: Record<string, string>,
): string {
  const text = Object.hasOwn(typed, key) ? (typed[key] as string) : initial;
  const offered = choices.map(([choice]) => choice);
  if (control === 'choice') return offered.includes(text) ? text : '';
  if (control !== 'choices') return text;
  const listed = listIn(text);
  const chosen = offered.filter((choice) => listed.includes(choice));
  return chosen.length > 0 ? `[${chosen.join()}]` : '';
}

function listIn(text: string): string[] {
  try {
    return [JSON.parse(text)].flat().map((one) => JSON.stringify(one));
  } catch {
    return [];
  }
}

function readNumber(text: string): Json {
  if (/^-?\d+$/.test(text)) return parseJson(String(BigInt(text)));
  if (Number.isFinite(Number(text))) return Number(text);
  throw new SyntaxError('Enter a number');
}

/** The value that a field's text stands for; none if it is left out. It throws on text that stands for none. */
export function readField({ control, blank }: SchemaField, text: string): Json | undefined {
  if (text.trim() === '') return blank;
  if (control === 'text') return text;
  if (control === 'lines') return text.split('\n').filter((line) => line.trim() !== '');
  if (control === 'number' || control === 'integer') return readNumber(text.trim());
  return control === 'json' ? parseJson(text) : JSON.parse(text);
}

/** The object that the fields hold. A field with a fault gives its text, so that nothing typed is lost. */
export function readFields(fields: SchemaField[], typed: Record<string, string>): JsonObject {
  const entries = fields.map((field) => {
    const text = textOf(field, typed);
    return [field.key, faultIn(() => readField(field, text)) ? text : readField(field, text)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** A whole object that was typed as JSON. It throws on anything else. */
export function readWhole(text: string): JsonObject {
  const value = text.trim() === '' ? {} : parseJson(text);
  if (isJsonObject(value)) return value;
  throw new SyntaxError('Enter a JSON object, such as {"topic": "retries"}');
}

/** Empty if there is none. */
export function faultIn(read: () => unknown): string {
  try {
    read();
    return '';
  } catch (error) {
    return (error as Error).message;
  }
}
