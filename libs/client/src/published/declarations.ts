import { readFileSync } from 'node:fs';
import {
  claimWork,
  elementOf,
  inputSchemaOf,
  type JsonType,
  operations,
  outputSchemaOf,
  type PortableSchema,
  refusalCodes,
  typesOf,
} from '@synod/contracts';

/** The fields that an answer to `work.claim` has only for a council's seat, or only when nothing was claimed. */
const OF_A_SEAT = ['round', 'deliberation_id'];
const OF_NO_CLAIM = ['reason', 'next_action', 'warning'];

const PAYLOADS = `export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };`;

/** How a value of the user's own is typed. An interface is no `JsonObject` to the compiler, so inputs are wider. */
interface Payloads {
  object: string;
  value: string;
}
const SENT: Payloads = { object: 'object', value: 'unknown' };
const RECEIVED: Payloads = { object: 'JsonObject', value: 'Json' };

/**
 * `client.d.ts`, which imports nothing. It comes from the operations' JSON Schemas, as what the compiler would emit
 * needs zod's types, and takes seconds.
 */
export function declarations(): string {
  const entries = operations.map((op) => {
    const [input, output] = [typeOf(inputSchemaOf(op), SENT, 2), typeOf(outputSchemaOf(op), RECEIVED, 2)];
    return `${comment(op.description, 1)}  '${op.name}': {\n    input: ${input};\n    output: ${output};\n  };`;
  });
  const api = readFileSync(new URL('api.ts', import.meta.url), 'utf8').replace(/^(\/\/|import) .*\n/gm, '');
  return [
    api.trim(),
    PAYLOADS,
    `export type RefusalCode =${Object.keys(refusalCodes)
      .map((code) => `\n  | '${code}'`)
      .join('')};`,
    `export type WorkItem = ${typeOf(workItemSchema(), RECEIVED, 0)};`,
    `export interface Operations {\n${entries.join('\n')}\n}\n`,
  ].join('\n\n');
}

function workItemSchema(): PortableSchema {
  const fields = Object.entries(outputSchemaOf(claimWork).properties).filter(
    ([name]) => !OF_NO_CLAIM.includes(name),
  );
  const required = fields.map(([name]) => name).filter((name) => !OF_A_SEAT.includes(name));
  return { type: 'object', properties: Object.fromEntries(fields), required };
}

function typeOf(schema: PortableSchema, payloads: Payloads, depth: number): string {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.anyOf) return schema.anyOf.map((choice) => typeOf(choice, payloads, depth)).join(' | ');

  function one(type: JsonType): string {
    if (type === 'integer') return 'number';
    if (type === 'object') return objectOf(schema, payloads, depth);
    if (type !== 'array') return type;
    const element = elementOf(schema);
    return `Array<${element ? typeOf(element, payloads, depth) : payloads.value}>`;
  }
  return typesOf(schema).map(one).join(' | ');
}

function objectOf(schema: PortableSchema, payloads: Payloads, depth: number): string {
  const { properties, required = [], additionalProperties } = schema;
  if (!properties)
    return additionalProperties
      ? `Record<string, ${typeOf(additionalProperties, payloads, depth)}>`
      : payloads.object;
  const fields = Object.entries(properties).map(([name, field]) => {
    const usual =
      field.default === undefined || payloads !== SENT ? '' : ` By default ${JSON.stringify(field.default)}.`;
    const key = `${/^\w+$/.test(name) ? name : JSON.stringify(name)}${required.includes(name) ? '' : '?'}`;
    const type = typeOf(field, payloads, depth + 1);
    return `${comment(`${field.description ?? ''}${usual}`.trim(), depth + 1)}${indent(depth + 1)}${key}: ${type};\n`;
  });
  return fields.length === 0 ? 'Record<string, never>' : `{\n${fields.join('')}${indent(depth)}}`;
}

function comment(text: string, depth: number): string {
  return text && `${indent(depth)}/** ${text.replaceAll('*/', '*\\/')} */\n`;
}

function indent(depth: number): string {
  return '  '.repeat(depth);
}
