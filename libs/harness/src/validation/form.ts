import {
  asMap,
  didYouMean,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonBytes,
  limits,
  nestsDeeperThan,
} from '@synod/contracts';
import { documentShape, edgeShape, nodeShape, policiesShape, roleShape } from '../document/shape.ts';
import type { Effort } from '../effort.ts';
import { key as keyField, objectSchema } from '../fields.ts';
import { type Finding, formatPath, isWarning, type Path, pastLimit, quote, suggest } from '../finding.ts';
import { isNodeType, nodeTypes } from '../nodes/node-types.ts';
import { dialectOf } from '../schema/keywords.ts';
import { unknownKeywords } from '../schema/parts.ts';
import type { SchemaProblem } from '../schema/problems.ts';
import { compileSchemaWithin, SchemaError } from '../schema/schema.ts';
import { asList } from './outline.ts';
import { unknownTools } from './policies.ts';
import { checkSettings, checkValue, unwrap } from './settings.ts';

const MAX_KEYWORDS_REPORTED = 20;

/** A document that passes a limit is examined no further, as the limits are what keep that quick. */
export function checkSize(document: Json): Finding[] {
  if (nestsDeeperThan(document, limits.nesting_levels.max))
    return [pastLimit('nesting_levels', 'The document', [])];
  if (jsonBytes(document) > limits.document_bytes.max)
    return [pastLimit('document_bytes', 'The document', [])];
  const { roles, nodes, edges } = asMap(document);
  const counts = [
    ['roles', Object.keys(asMap(roles)).length],
    ['nodes', Object.keys(asMap(nodes)).length],
    ['edges', asList(edges).length],
  ] as const;
  return counts
    .filter(([section, count]) => count > limits[section].max)
    .map(([section]) => pastLimit(section, `The number of ${section}`, [section]));
}

/** JSON Schema ignores what it does not know, so a misspelt keyword would silently check nothing. */
function ignoredKeywords(schema: JsonObject, path: Path): Finding[] {
  const known = dialectOf(schema).keywords;
  const findings: Finding[] = [];
  for (const at of unknownKeywords(schema, known, path)) {
    const keyword = String(at.at(-1));
    findings.push({
      code: 'schema.unknown_keyword',
      path: at,
      message: `${formatPath(at.slice(0, -1))} has the unknown keyword ${quote(keyword)}, which checks nothing.`,
      hint: () => `${didYouMean(keyword, [...known.keys()])}A field's name belongs under properties.`,
    });
    if (findings.length === MAX_KEYWORDS_REPORTED) break;
  }
  return findings;
}

function checkSchema(schema: Json | undefined, path: Path, effort: Effort): Finding[] {
  if (!isJsonObject(schema)) return [];
  const report = (problems: SchemaProblem[], code: Finding['code'], hint: string): Finding[] =>
    problems.map((problem) => {
      const at = [...path, ...problem.path];
      return { code, path: at, message: `${formatPath(at)} ${problem.message}.`, hint };
    });
  try {
    const { skipped } = compileSchemaWithin(effort, schema);
    const hint =
      'Values that it would refuse may pass. Rewrite it to have it checked; a pattern must suit RE2.';
    return [...ignoredKeywords(schema, path), ...report(skipped, 'schema.not_checked', hint)];
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    const hint = 'Write JSON Schema of a draft from 04 to 2020-12, with $ref only within the schema.';
    return report(error.problems, 'output.schema_invalid', hint);
  }
}

/** For a run's input, an agent's output and a signal's payload. */
function checkObjectSchema(schema: Json | undefined, path: Path, effort: Effort): Finding[] {
  const findings = checkSchema(schema, path, effort);
  const { type = 'object' } = asMap(schema);
  if (!findings.every(isWarning) || type === 'object' || asList(type).includes('object')) return findings;
  return [
    ...findings,
    {
      code: 'output.schema_invalid',
      path: [...path, 'type'],
      message: `Nothing can match ${formatPath(path)}, since what it checks is always a JSON object.`,
      hint: 'Write type: object, and put this schema under one of its properties.',
    },
  ];
}

function checkRole(key: string, role: Json, effort: Effort): Finding[] {
  const path = ['roles', key];
  return [
    ...checkValue(keyField, key, path),
    ...checkSettings(roleShape, role, path),
    ...checkObjectSchema(asMap(role).output_schema, [...path, 'output_schema'], effort),
    ...unknownTools(asMap(role).tools, [...path, 'tools'], effort),
  ];
}

function checkNode(key: string, node: Json, effort: Effort): Finding[] {
  const path = ['nodes', key];
  const { type, config = {} } = asMap(node);
  const shape = isNodeType(type) ? nodeTypes[type].config : undefined;
  const findings = [
    ...checkValue(keyField, key, path),
    ...checkSettings(nodeShape, node, path, shape && { shape, place: 'under config' }),
  ];
  if (shape) {
    const outside = { shape: nodeShape, place: 'outside config' };
    if (!isJsonObject(config)) return findings;
    const schemas = Object.entries(shape.shape).filter(([, field]) => unwrap(field) === objectSchema);
    return findings.concat(
      checkSettings(shape, config, [...path, 'config'], outside),
      schemas.flatMap(([setting]) =>
        checkObjectSchema(config[setting], [...path, 'config', setting], effort),
      ),
    );
  }
  if (typeof type !== 'string') return findings;
  return findings.concat({
    code: 'node.unknown_type',
    path: [...path, 'type'],
    message: `There is no node type ${quote(type)}.`,
    hint: suggest(type, Object.keys(nodeTypes)),
  });
}

function checkPolicy(category: string, policy: Json): Finding[] {
  const path = ['policies', category];
  const shape = Object.entries(policiesShape.shape).find(([known]) => known === category)?.[1];
  if (shape) return checkValue(shape, policy, path);
  return [
    {
      code: 'policy.not_enforced',
      path,
      message: `The policy ${quote(category)} is stored, but Synod does not enforce it.`,
      hint: () => suggest(category, Object.keys(policiesShape.shape)),
    },
  ];
}

/** Checks each part of a normalised document by itself, whatever the other parts are. */
export function checkForm(document: JsonObject, effort: Effort): Finding[] {
  effort.spendOnValue(document);
  return [
    ...checkSettings(documentShape, document, [], { shape: policiesShape, place: 'under policies' }),
    ...checkObjectSchema(document.input_schema, ['input_schema'], effort),
    ...checkSchema(document.output_schema, ['output_schema'], effort),
    ...Object.entries(asMap(document.roles)).flatMap(([key, role]) => checkRole(key, role, effort)),
    ...Object.entries(asMap(document.nodes)).flatMap(([key, node]) => checkNode(key, node, effort)),
    ...asList(document.edges).flatMap((edge, position) =>
      checkSettings(edgeShape, edge, ['edges', position]),
    ),
    ...Object.entries(asMap(document.policies)).flatMap(([category, policy]) =>
      checkPolicy(category, policy),
    ),
    ...unknownTools(asMap(document.policies).tools, ['policies', 'tools'], effort),
  ];
}
