import { z } from 'zod';
import {
  connection,
  connectionKey,
  connectionTypes,
  HEADER_NAME,
  isReservedHeader,
  secretName,
} from '../connections.ts';
import { errorBody } from '../errors.ts';
import { name, nextCursor, paging, teamKey, time } from '../fields.ts';
import { operation } from '../operation.ts';

const connections = {
  toolset: 'connections',
  service: 'connector',
  roles: ['admin'],
  scope: 'organisation',
} as const;
const key = connectionKey.describe('The name by which harnesses and subscriptions refer to the connection.');

const connectionView = connection.extend({
  secret: z.string().nullable().describe("The secret's name. No operation returns its value."),
  updated_at: time,
  updated_by: z.string(),
});
export type ConnectionView = z.infer<typeof connectionView>;

export const putConnection = operation({
  ...connections,
  name: 'connection.put',
  audit: { target: 'key', details: ['type', 'url', 'secret', 'harnesses'] },
  description:
    'Create or replace a connection: the address of another system, and the name of the secret that opens it. Harnesses and subscriptions call that system by its key.',
  input: z.strictObject({
    key,
    type: z.enum(connectionTypes).describe('An http node can use the first two. The others are forges.'),
    url: z
      .string()
      .trim()
      .max(2000)
      .optional()
      .describe(
        'Every call stays under it. For a forge, the address that people browse. A slack connection has none, as its address is its secret.',
      ),
    secret: secretName
      .optional()
      .describe('A name, never a value. The connector reads the file ORG/NAME in SYNOD_SECRETS_DIR.'),
    auth_header: z
      .string()
      .regex(HEADER_NAME, "must be a header's name, such as X-Api-Key")
      .refine((header) => !isReservedHeader(header), 'the connector sets this header itself')
      .optional()
      .describe('The header that carries the secret as it is. By default it is sent as a bearer token.'),
    team: teamKey
      .optional()
      .describe("It then serves only this team's runs. By default it serves every team."),
    harnesses: z
      .array(name)
      .max(500)
      .default([])
      .describe(
        'The keys of harnesses that may use it whoever published them; * matches anything. A version that an approver published always may.',
      ),
    max_calls_per_min: z.number().int().min(1).max(60_000).optional().describe('Further calls wait.'),
    app_id: z
      .union([z.number().int().min(1), z.string().regex(/^[\w.]{1,64}$/, "must be an App's id or client id")])
      .optional()
      .describe('For a GitHub App: its id or client id. The secret is then its private key.'),
    poll_sec: z
      .number()
      .min(1)
      .max(3600)
      .optional()
      .describe(
        'For a forge: how often a watched pull request is read, by default 30. A quiet one is read less often.',
      ),
  }),
  narrowedBy: ['team'],
  output: connectionView.extend({
    warning: z.string().optional().describe('Says that its secret cannot be read yet.'),
  }),
});

export const listConnections = operation({
  ...connections,
  name: 'connection.list',
  description: 'List the connections that harnesses and subscriptions can name, by key.',
  roles: ['builder', 'viewer'],
  scope: 'team',
  readOnly: true,
  input: z.strictObject(paging),
  output: z.object({ connections: z.array(connectionView), next_cursor: nextCursor }),
});

export const testConnection = operation({
  ...connections,
  name: 'connection.test',
  audit: false,
  description:
    "Make one call with a connection, and say whether it worked. It gets an http connection's url, asks a forge who the credential belongs to, and posts a short message to Slack.",
  input: z.strictObject({ key }),
  output: z.object({
    ok: z.boolean().describe('The other system answered, and did not turn the secret down.'),
    status: z.number().nullable().describe("The answer's HTTP status, if there was one."),
    error: errorBody.nullable(),
  }),
});

export const deleteConnection = operation({
  ...connections,
  name: 'connection.delete',
  audit: { target: 'key' },
  description: 'Delete a connection. Steps that name it fail from then on. Its secret stays in its file.',
  input: z.strictObject({ key }),
  output: z.object({ key: z.string(), deleted: z.literal(true) }),
});
