import { z } from 'zod';
import { heldRole, id, name, nextCursor, paging, time } from '../fields.ts';
import { ORG_PATTERN, SYSTEM_ACTOR } from '../identity.ts';
import { operation } from '../operation.ts';
import { triggerPrincipal } from '../triggers.ts';
import { workBinding } from '../work-binding.ts';

const admin = { toolset: 'admin', scope: 'organisation', service: 'gateway', roles: ['admin'] } as const;
const TEN_YEARS_SEC = 10 * 365 * 86_400;

const org = z
  .string()
  .regex(ORG_PATTERN, 'must be 1 to 63 lower-case letters, digits or hyphens')
  .optional()
  .describe("The organisation; by default the caller's. Only the first admin may name another.");

// A principal with such a name could pass for Synod itself in a history, or for a group at a gate.
const principal = name
  .refine((text) => text !== SYSTEM_ACTOR.principal, "it is reserved for Synod's own actions")
  .refine((text) => !text.startsWith(triggerPrincipal('')), 'it is reserved for a trigger')
  .refine((text) => !text.startsWith('group:'), 'it must not start with "group:"');

const tokenSummary = z.object({
  token_id: z.string(),
  name: z.string(),
  org: z.string(),
  roles: z.array(heldRole),
  groups: z.array(z.string()),
  work: workBinding.optional(),
  created_at: time,
  expires_at: time.nullable(),
  revoked_at: time.nullable(),
  suspended: z
    .boolean()
    .describe('It is refused until admin.resume_tokens, as after a restore from a backup.'),
});
export type TokenSummary = z.infer<typeof tokenSummary>;

export const createToken = operation({
  ...admin,
  name: 'admin.create_token',
  audit: { details: ['name', 'roles', 'groups', 'work'] },
  description: 'Create an API token. The secret is shown once, in this answer, and is stored only as a hash.',
  input: z.strictObject({
    name: principal.describe('The principal that the token acts as.'),
    roles: z
      .array(heldRole)
      .min(1)
      .max(1000)
      .describe('What the token may do. A role such as operator@payments is for that team alone.'),
    groups: z.array(name).max(100).default([]).describe('Groups that gates can name as approvers.'),
    work: workBinding
      .optional()
      .describe('Binds a worker or a runner to some work. It can claim no other, and no tasks or sessions.'),
    org,
    expires_in_sec: z
      .number()
      .int()
      .min(1)
      .max(TEN_YEARS_SEC)
      .optional()
      .describe('By default it never expires.'),
  }),
  narrowedBy: ['work', 'work.harnesses', 'work.roles', 'expires_in_sec'],
  output: tokenSummary.extend({ token: z.string() }),
});

export const listTokens = operation({
  ...admin,
  name: 'admin.list_tokens',
  description: "List an organisation's API tokens, newest first, without their secrets.",
  readOnly: true,
  input: z.strictObject({ org, ...paging }),
  output: z.object({ tokens: z.array(tokenSummary), next_cursor: nextCursor }),
});

export const revokeToken = operation({
  ...admin,
  name: 'admin.revoke_token',
  audit: { details: ['name'] },
  description: 'Revoke an API token. Every replica refuses it within seconds. Revoking it again is harmless.',
  input: z.strictObject({
    token_id: id.describe('From admin.create_token or admin.list_tokens.'),
    org: org.describe("The token's organisation. Only the first admin may name another than its own."),
  }),
  output: tokenSummary,
});

const everyOrg = org.describe(
  "The organisation. By default the caller's, and for the first admin every one.",
);

export const suspendTokens = operation({
  ...admin,
  name: 'admin.suspend_tokens',
  description:
    "Have every API token refused, the caller's own included, until admin.resume_tokens. Tokens that are created afterwards work. For a restore from a disk snapshot, which Synod cannot notice.",
  input: z.strictObject({ org: everyOrg }),
  narrowedBy: ['org'],
  output: z.object({ suspended: z.number().int().describe('How many tokens it has stopped.') }),
});

export const resumeTokens = operation({
  ...admin,
  name: 'admin.resume_tokens',
  audit: { details: ['revoke'] },
  description:
    'Let suspended API tokens work again. A restore from a backup suspends them unless it knows which were revoked since, so revoke those first, or name them in revoke.',
  input: z.strictObject({
    org: everyOrg,
    revoke: z
      .array(id)
      .max(10_000)
      .default([])
      .describe('The ids of tokens to revoke first. Those that the backup lacks are passed over.'),
  }),
  narrowedBy: ['org', 'revoke'],
  output: z.object({ resumed: z.number().int(), revoked: z.number().int() }),
});
