import { canonicalJson, isJsonObject, type Json, type JsonObject } from '@synod/contracts';
import { isNodeType, usualOutcome } from '../nodes/node-types.ts';
import { documentShape, type EdgeDocument, type HarnessDocument, policiesShape } from './shape.ts';

type Tidy = (value: Json, key: string) => Json;

function mapValues(map: Json, tidy: Tidy): Json {
  if (!isJsonObject(map)) return map;
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, tidy(value, key)]));
}

/** In YAML, a key with nothing after it is null. Among settings that means "not set". */
function settings(map: Json, tidy: Tidy = (value) => value): Json {
  if (!isJsonObject(map)) return map ?? {};
  return mapValues(Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null)), tidy);
}

function withoutEmpty(map: Json, key: string): Json {
  if (!isJsonObject(map)) return map;
  const { [key]: inner, ...rest } = map;
  return isJsonObject(inner) && Object.keys(inner).length === 0 ? rest : map;
}

/** YAML reads `on: true` as a boolean and `to: 2` as a number, though both are names. */
function asName(value: Json): Json {
  return typeof value === 'boolean' || typeof value === 'number' ? String(value) : value;
}

export function normaliseRole(role: Json): Json {
  return settings(role, (value, key) =>
    ['reserve', 'tools', 'executor'].includes(key) ? settings(value) : value,
  );
}

function normaliseConfig(config: Json): Json {
  return settings(config, (value, key) => (key === 'budget' ? settings(value) : value));
}

export function normaliseNode(node: Json): Json {
  return withoutEmpty(
    settings(node, (value, key) => (key === 'config' ? normaliseConfig(value) : asName(value))),
    'config',
  );
}

export function normalisePolicy(policy: Json, category: string): Json {
  return Object.hasOwn(policiesShape.shape, category) ? settings(policy) : policy;
}

function tidySection(value: Json, key: string): Json {
  if (key === 'key' || key === 'name' || key === 'team') return asName(value);
  if (key === 'concurrency') return settings(value);
  if (key === 'roles') return mapValues(value, normaliseRole);
  if (key === 'nodes') return mapValues(value, normaliseNode);
  if (key === 'policies') return settings(value, normalisePolicy);
  return key === 'edges' && Array.isArray(value) ? value.map((edge) => settings(edge, asName)) : value;
}

const sectionOrder = Object.keys(documentShape.shape);

/**
 * Gives one spelling to what has several, and leaves anything malformed for validation to report.
 * Top-level keys that start with `x-` are there to hold YAML anchors, and are dropped.
 */
export function normalise(document: JsonObject): JsonObject {
  const tidied = withoutEmpty(settings(document, tidySection), 'policies') as JsonObject;
  const sections = Object.entries({ roles: {}, nodes: {}, edges: [], ...tidied })
    .filter(([key]) => !key.startsWith('x-'))
    .sort(([a], [b]) => sectionOrder.indexOf(a) - sectionOrder.indexOf(b));
  return Object.fromEntries(sections);
}

/** The same for an edge that names its node's usual outcome and for one that leaves it out. */
export function edgeIdentity({ from, to, on }: EdgeDocument, { nodes }: HarnessDocument): string {
  const type = nodes[from]?.type;
  return JSON.stringify([from, to, on ?? (isNodeType(type) ? usualOutcome(type) : null)]);
}

/** Text that two documents share exactly when they differ in no more than the order of keys and edges. */
export function canonicalForm(document: HarnessDocument): string {
  const edges = new Set(document.edges.map((edge) => edgeIdentity(edge, document)));
  return canonicalJson({ ...document, edges: [...edges].sort() });
}
