import {
  elementOf,
  getArtifact,
  inputSchemaOf,
  LEASE_TOKEN_HEADER,
  limits,
  listEvents,
  type Operation,
  operations,
  outputSchemaOf,
  type PortableSchema,
  putArtifact,
  type RefusalCode,
  refusalCodes,
  underscored,
} from '@synod/contracts';
import { UPLOAD_QUERY } from './artifact-upload.ts';

const GENERAL_REFUSALS: RefusalCode[] = [
  'input.invalid',
  'auth.required',
  'auth.forbidden',
  'not_found',
  'state.conflict',
  'limit.exceeded',
  'rate.limited',
  'internal',
  'unavailable',
];

const errorSchema = {
  type: 'object',
  required: ['error'],
  properties: {
    error: {
      type: 'object',
      required: ['code', 'message', 'hint'],
      properties: {
        code: { type: 'string', enum: Object.keys(refusalCodes) },
        message: { type: 'string', description: 'What is wrong.' },
        hint: { type: 'string', description: 'What to do about it.' },
        details: { type: 'object' },
      },
    },
  },
};

const leaseHeader = {
  name: LEASE_TOKEN_HEADER,
  in: 'header',
  description: 'The lease_token. A worker must send it.',
  schema: { type: 'string' },
};
const anyBytes = { '*/*': { schema: { type: 'string', format: 'binary' } } };

export function openApiDocument(version: string): object {
  const events = outputSchemaOf(listEvents).properties.events as PortableSchema;
  return {
    openapi: '3.1.0',
    info: { title: 'Synod', version, description: 'Each operation is also an MCP tool at /mcp.' },
    security: [{ bearer: [] }],
    tags: [...new Set(operations.map((op) => op.toolset))].map((name) => ({ name })),
    paths: {
      ...Object.fromEntries(operations.map((op) => [`/v1/${op.name}`, { post: describeOperation(op) }])),
      '/v1/runs/{run_id}/events': { get: describeFeed() },
      '/v1/artifacts': { post: describeUpload() },
      '/v1/artifacts/{artifact_id}/content': { get: describeDownload() },
    },
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: errorSchema, RunEvent: elementOf(events) },
    },
  };
}

function describeOperation(op: Operation): object {
  const input = inputSchemaOf(op);
  return {
    operationId: underscored(op.name),
    summary: op.name,
    description: `${op.description}\n\nNeeds the role ${op.roles.join(' or ')}.`,
    tags: [op.toolset],
    requestBody: { required: Boolean(input.required?.length), content: jsonContent(input) },
    responses: {
      200: { description: 'The result.', content: jsonContent(outputSchemaOf(op)) },
      ...describeRefusals(op),
    },
  };
}

function describeFeed(): object {
  return {
    operationId: 'follow_run',
    summary: "Follow a run's events",
    description:
      'Server-sent events. Each unnamed message has a RunEvent as its data and its seq as its id. An `end` message follows the last event of a run that has ended. A `refusal` message, whose data is an Error, says why a feed stops early. A client that stops reading is disconnected, and goes on with Last-Event-ID.\n\nNeeds the role viewer.',
    tags: [listEvents.toolset],
    parameters: [
      { name: 'run_id', in: 'path', required: true, schema: { type: 'string' } },
      {
        name: 'Last-Event-ID',
        in: 'header',
        description: 'Only events after this seq.',
        schema: { type: 'integer', minimum: 0 },
      },
    ],
    responses: {
      200: { description: 'The feed.', content: { 'text/event-stream': { schema: { type: 'string' } } } },
      ...describeRefusals(listEvents),
    },
  };
}

function describeUpload(): object {
  const { properties, required } = inputSchemaOf(putArtifact);
  const query = UPLOAD_QUERY.map((name) => ({
    name,
    in: 'query',
    required: required?.includes(name),
    schema: properties[name],
  }));
  return {
    operationId: 'upload_artifact',
    summary: 'Upload an artifact',
    description: `Like artifact.put, with the content as the body: at most ${limits.artifact_bytes.max} bytes. Content-Type gives the media type, unless media_type does.\n\nNeeds the role ${putArtifact.roles.join(' or ')}.`,
    tags: [putArtifact.toolset],
    parameters: [...query, leaseHeader],
    requestBody: { content: anyBytes },
    responses: {
      200: { description: 'The artifact.', content: jsonContent(outputSchemaOf(putArtifact)) },
      ...describeRefusals(putArtifact),
    },
  };
}

function describeDownload(): object {
  return {
    operationId: 'download_artifact',
    summary: "Download an artifact's content",
    description: `All of its bytes, as an attachment whose ETag is their SHA-256. A link has none.\n\nNeeds the role ${getArtifact.roles.join(' or ')}.`,
    tags: [getArtifact.toolset],
    parameters: [
      { name: 'artifact_id', in: 'path', required: true, schema: { type: 'string' } },
      leaseHeader,
    ],
    responses: { 200: { description: 'The content.', content: anyBytes }, ...describeRefusals(getArtifact) },
  };
}

/** One response for each status, naming the codes that share it. */
function describeRefusals(op: Operation): Record<number, object> {
  const meanings = new Map<number, string[]>();
  for (const code of new Set([...GENERAL_REFUSALS, ...(op.refusals ?? [])])) {
    const { status, meaning } = refusalCodes[code];
    meanings.set(status, [...(meanings.get(status) ?? []), `\`${code}\`: ${meaning}`]);
  }
  const content = jsonContent({ $ref: '#/components/schemas/Error' });
  return Object.fromEntries(
    [...meanings].map(([status, lines]) => [status, { description: lines.join('\n\n'), content }]),
  );
}

function jsonContent(schema: object): object {
  return { 'application/json': { schema } };
}
