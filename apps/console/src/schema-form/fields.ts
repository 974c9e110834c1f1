import { isJsonObject, type Json, type JsonObject } from '@synod/contracts';

/** One property of an object's schema, as a form asks for it. */
export interface SchemaField {
  /** Null stands for the whole object, where its schema names no properties. */
  key: string | null;
  label: string;
  hint?: string;
  required: boolean;
  /** `lines` is a list of strings, one a line. What no control fits is typed as JSON. */
  control: 'text' | 'number' | 'integer' | 'choice' | 'choices' | 'lines' | 'json';
  /** Each value is JSON text. */
  choices: [value: string, label: string, description?: string][];
  initial: string;
}

const textIn = (value: Json | undefined): string | undefined =>
  typeof value === 'string' ? value : undefined;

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

function controlOf({ type, items }: JsonObject): SchemaField['control'] {
  if (type === 'number' || type === 'integer') return type;
  if (type === 'array' && isJsonObject(items) && items.type === 'string') return 'lines';
  return type === 'string' ? 'text' : 'json';
}

function initialText(control: SchemaField['control'], value: Json | undefined): string {
  if (value === undefined) return '';
  if (control === 'lines' && Array.isArray(value)) return value.join('\n');
  return control === 'text' ? String(value) : JSON.stringify(value);
}

export function fieldsOf(schema: Json | undefined, wholeLabel: string): SchemaField[] {
  const { properties, required } = isJsonObject(schema) ? schema : {};
  if (!isJsonObject(properties)) {
    return [
      {
        key: null,
        label: wholeLabel,
        hint: 'A JSON object.',
        required: false,
        control: 'json',
        choices: [],
        initial: '',
      },
    ];
  }
  return Object.entries(properties).map(([key, given]) => {
    const property = isJsonObject(given) ? given : {};
    const items = property.type === 'array' && isJsonObject(property.items) ? property.items : undefined;
    const choices = items?.type === 'boolean' ? [] : choicesOf(items ?? property);
    const control = choices.length === 0 ? controlOf(property) : items ? 'choices' : 'choice';
    const form = control === 'lines' ? 'One a line.' : control === 'json' ? 'As JSON.' : undefined;
    return {
      key,
      label: textIn(property.title) ?? key,
      hint: [textIn(property.description), form].filter(Boolean).join(' ') || undefined,
      required: Array.isArray(required) && required.includes(key),
      control,
      choices,
      initial: initialText(control, property.default),
    };
  });
}

/** The value that a field's text stands for; none if it is left empty. It throws on JSON that is not well formed. */
export function readField({ control, required }: SchemaField, text: string): Json | undefined {
  if (control === 'choices' && required && text === '') return [];
  if (text.trim() === '') return undefined;
  if (control === 'text') return text;
  if (control === 'lines') return text.split('\n').filter((line) => line.trim() !== '');
  return control === 'number' || control === 'integer' ? Number(text) : JSON.parse(text);
}

/** The object for the texts of the fields, in their order. The server checks it against the schema. */
export function readFields(fields: SchemaField[], texts: string[]): JsonObject {
  const entries = fields.map((field, index) => [field.key, readField(field, texts[index] ?? '')] as const);
  if (entries[0]?.[0] === null) return (entries[0][1] ?? {}) as JsonObject;
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
