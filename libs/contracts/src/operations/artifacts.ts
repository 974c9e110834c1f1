import { z } from 'zod';
import { Refusal } from '../errors.ts';
import { forTeam, id, idempotencyKey, name, nextCursor, onlyTeam, ownTeam, paging, time } from '../fields.ts';
import type { Role } from '../identity.ts';
import { method } from '../method.ts';
import { type Call, type Input, type Output, operation } from '../operation.ts';
import { policedRefusals } from './work.ts';

const KiB = 1024;
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+(?: *;[ -~]*)?$/;
/** A browser would run these, where it follows any other link. */
const ACTIVE_SCHEMES = ['javascript:', 'vbscript:', 'data:'];

/** The header that carries a lease token to the streaming routes. A URL would leave it in proxies' logs. */
export const LEASE_TOKEN_HEADER = 'synod-lease-token';

/** The roles that may store an artifact without a lease. */
export const UNLEASED_UPLOADERS: readonly Role[] = ['operator', 'runner'];

export const artifactForm = z.enum(['text', 'base64', 'uri']);

const artifactView = z.object({
  artifact_id: z.string(),
  name: z.string(),
  media_type: z.string(),
  form: artifactForm.describe('The field in which artifact.get gives its content.'),
  size: z.number().nullable().describe('In bytes. Null for a link.'),
  sha256: z.string().nullable().describe('Null for a link.'),
  uri: z.string().nullable().describe('Where a link points. Synod never fetches it.'),
  run_id: z.string().nullable(),
  team: ownTeam,
  work_item_id: z.string().optional().describe('The item that it was made for. A lease is not shown it.'),
  agent_id: z.string().optional().describe('The agent that made it. A lease is not shown it.'),
  created_by: z.string().optional().describe('The principal that made it. A lease is not shown it.'),
  created_at: time,
});
export type ArtifactView = z.infer<typeof artifactView>;

const fromLease = {
  lease_token: id.optional().describe('From work.claim. A worker must pass it.'),
  work_item_id: id.optional().describe("If given, it must be the lease's."),
};

/** For a worker that calls, without a lease, what it may do only from one. */
export function leaseRequired(operationName: string): Refusal {
  return new Refusal(
    'auth.forbidden',
    `This token may call ${operationName} only from a lease.`,
    'Pass the lease_token that work.claim gave you.',
  );
}

function isLink(text: string): boolean {
  return !/[\s\p{Cc}]/u.test(text) && URL.canParse(text) && !ACTIVE_SCHEMES.includes(new URL(text).protocol);
}

export const putArtifact = operation({
  name: 'artifact.put',
  description:
    'Store a file or a link, and get an artifact_id for outputs and evidence to point to. Give exactly one of text, base64 and uri. For more than about 3 MB, send the bytes to POST /v1/artifacts?name=NAME.',
  toolset: 'artifacts',
  scope: 'team',
  service: 'orchestrator',
  roles: ['operator', 'worker'],
  input: z.strictObject({
    name: name.describe('A file name or a short title.'),
    text: z
      .string()
      .refine((text) => !/\p{Cs}/u.test(text), 'must not contain half of a surrogate pair')
      .optional()
      .describe('The content, as text.'),
    base64: z.string().optional().describe('The content, as base64.'),
    uri: z
      .string()
      .min(1)
      .max(4 * KiB)
      .refine(isLink, 'must be an absolute URI without spaces, and not javascript:, vbscript: or data:')
      .optional()
      .describe('A link to content that is kept elsewhere. It is stored, and never fetched.'),
    media_type: name
      .refine((text) => MEDIA_TYPE.test(text), 'must be a media type such as text/markdown')
      .optional()
      .describe('By default text/plain for text, and otherwise application/octet-stream.'),
    ...fromLease,
    run_id: id.optional().describe("The run that it belongs to. From a lease, that is the lease's run."),
    team: forTeam,
    idempotency_key: idempotencyKey,
  }),
  output: artifactView,
  refusals: [...policedRefusals, 'idempotency.conflict'],
});

export const getArtifact = operation({
  name: 'artifact.get',
  description:
    'Read an artifact: its metadata and a page of its content. From a lease, you can read those that you made in this run and those that your context names. GET /v1/artifacts/ID/content gives all the bytes.',
  toolset: 'artifacts',
  scope: 'team',
  service: 'orchestrator',
  roles: ['viewer', 'worker', 'delegate'],
  readOnly: true,
  input: z.strictObject({
    artifact_id: id.describe('From artifact.put, artifact.list, a context or a result.'),
    ...fromLease,
    limit: z
      .number()
      .int()
      .min(0)
      .max(1024 * KiB)
      .default(64 * KiB)
      .describe('About how many bytes of content to return; 0 for none.'),
    cursor: paging.cursor,
  }),
  output: artifactView.extend({
    text: z.string().optional().describe('The page, if form is text.'),
    base64: z.string().optional().describe('The page, if form is base64.'),
    next_cursor: nextCursor,
  }),
  refusals: policedRefusals,
});

export const listArtifacts = operation({
  name: 'artifact.list',
  description:
    'List artifacts, newest first, without their content. From a lease, it lists those of your run that you may read.',
  toolset: 'artifacts',
  scope: 'team',
  service: 'projector',
  roles: ['viewer', 'worker'],
  readOnly: true,
  input: z.strictObject({
    run_id: id.optional().describe("Only this run's."),
    lease_token: fromLease.lease_token,
    work_item_id: id
      .optional()
      .describe("Only this item's. With a lease_token, it only has to match the lease."),
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ artifacts: z.array(artifactView), next_cursor: nextCursor }),
  refusals: policedRefusals,
});

/** What is known of an artifact's bytes once they are in the blob store. */
export interface StoredContent {
  form: 'text' | 'base64';
  size: number;
  sha256: string;
}

/** Makes an artifact of the blob that a gateway has stored under the id that the call's key gives. */
export const recordUpload = method<
  { call: Call; input: Input<typeof putArtifact>; content: StoredContent },
  Output<typeof putArtifact>
>('orchestrator', 'record_upload');
