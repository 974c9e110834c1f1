import { type JsonObject, limits } from '@synod/contracts';
import { z } from 'zod';
import { key } from '../fields.ts';
import { nodeTypes } from '../nodes/node-types.ts';
import { documentShape, edgeShape, nodeShape, policiesShape, roleShape } from './shape.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** YAML reads some names, such as `true` or `2`, as other things than text. */
const NAME: Schema = { type: ['string', 'number', 'boolean'] as never };

/** A key with nothing after it counts as not set. */
function orBlank(schema: Schema): Schema {
  if (schema.anyOf) return { ...schema, anyOf: [...schema.anyOf, { type: 'null' }] };
  const type = [...new Set([schema.type ?? [], 'null'].flat())] as never;
  return { ...schema, type, ...(schema.enum && { enum: [...schema.enum, null] }) };
}

/** A map with fixed keys, as validation takes it. */
function settings(properties: Record<string, Schema>, required: string[] = []): Schema {
  const entries = Object.entries(properties).map(([name, schema]) => [
    name,
    required.includes(name) ? schema : orBlank(schema),
  ]);
  return {
    type: 'object',
    properties: Object.fromEntries(entries),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

function generated(shape: z.ZodType): Schema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return closed(schema);
}

function closed(schema: Schema): Schema {
  if (!schema.properties) return schema;
  return { ...schema, ...settings(propertiesOf(schema, closed), schema.required) };
}

function propertiesOf(
  { properties = {} }: Schema,
  change = (schema: Schema) => schema,
): Record<string, Schema> {
  return Object.fromEntries(
    Object.entries(properties).map(([name, inner]) => [name, change(inner as Schema)]),
  );
}

/** A shape's schema, with keywords laid over some of its properties. */
function amended(shape: z.ZodObject, changes: Record<string, Schema>): Schema {
  const schema = generated(shape);
  const properties = propertiesOf(schema);
  for (const [name, change] of Object.entries(changes)) properties[name] = { ...properties[name], ...change };
  return { ...schema, properties };
}

function nodeSchema(): Schema {
  const configs = Object.entries(nodeTypes).map(([type, definition]) => {
    const config = generated(definition.config);
    const needs = [...(config.required ? ['config'] : []), ...(definition.needsRole?.({}) ? ['role'] : [])];
    return {
      if: { properties: { type: { const: type } }, required: ['type'] },
      // biome-ignore lint/suspicious/noThenProperty: It is a keyword of JSON Schema.
      then: {
        properties: { config: config.required ? config : orBlank(config) },
        ...(needs.length > 0 && { required: needs }),
      },
    };
  });
  return {
    ...amended(nodeShape, { type: { enum: Object.keys(nodeTypes) }, role: orBlank(NAME) }),
    allOf: configs,
  };
}

function mapOf(entry: Schema, most: number): Schema {
  return { propertyNames: generated(key), additionalProperties: entry, maxProperties: most };
}

/**
 * The JSON Schema of a harness file, for editors. It covers each part by itself; only validation checks the graph
 * and the expressions. Draft 7 is the newest that editors support in full.
 */
export function harnessFileSchema(): JsonObject {
  const edge = amended(edgeShape, { from: NAME, to: NAME, on: orBlank(NAME) });
  const document = amended(documentShape, {
    key: NAME,
    name: orBlank(NAME),
    roles: orBlank({ type: 'object', ...mapOf(orBlank(generated(roleShape)), limits.roles.max) }),
    nodes: mapOf(nodeSchema(), limits.nodes.max),
    edges: orBlank({ type: 'array', items: edge, maxItems: limits.edges.max }),
    // Other categories are stored, with a warning.
    policies: { properties: generated(policiesShape).properties },
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Synod harness',
    ...document,
    required: ['key', 'nodes'],
    patternProperties: { '^x-': { description: 'Ignored. A place for YAML anchors.' } },
  } as JsonObject;
}
