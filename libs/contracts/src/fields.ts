import { z } from 'zod';
import { HELD_ROLE_PATTERN, type HeldRole, roles, TEAM_PATTERN } from './identity.ts';

/** Names and ids are compared and logged, so they hold no control characters. */
export const name = z
  .string()
  .min(1)
  .max(256)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not contain control characters');

export const id = name;
export const shortText = z.string().max(1000);
export const longText = z.string().max(100_000);
export const time = z.string().describe('ISO 8601, UTC.');

export const idempotencyKey = name
  .optional()
  .describe(
    'Repeating a call with the same key and arguments gives the first answer and has no second effect.',
  );

export const nameWarning = z
  .string()
  .optional()
  .describe('Says that nothing has a name that you gave, so it may be misspelt.');

export const waitMs = z
  .number()
  .int()
  .min(0)
  .optional()
  .describe(
    'Wait up to this many milliseconds. The server caps it, by default at an hour. Many clients give up after 60000.',
  );

export const paging = {
  limit: z.number().int().min(1).max(1000).default(50).describe('The most entries to return.'),
  cursor: z.string().min(1).max(1000).optional().describe('The next_cursor of the page before.'),
};

export const nextCursor = z
  .string()
  .nullable()
  .describe('Pass as cursor for the next page; null on the last.');

export const teamKey = z
  .string()
  .regex(TEAM_PATTERN, 'must be 1 to 63 lower-case letters, digits, hyphens or underscores');

/** The three ways in which operations speak of a team: in an answer, for something new, and as a filter. */
export const ownTeam = z.string().optional().describe('The team that it belongs to, if any.');
export const forTeam = teamKey
  .optional()
  .describe('The team that it is for. Needed only if you may do this for several.');
export const onlyTeam = teamKey.optional().describe("Only this team's.");

/** Letter case does not matter, as with any argument that has a fixed set of values. */
export const heldRole = z
  .string()
  .toLowerCase()
  .regex(
    HELD_ROLE_PATTERN,
    `must be one of ${roles.join(', ')}, alone or with a team's key, as in operator@payments`,
  ) as unknown as z.ZodType<HeldRole, HeldRole>;
