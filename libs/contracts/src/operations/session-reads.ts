import { z } from 'zod';
import { id, nextCursor, paging, waitMs } from '../fields.ts';
import { operation } from '../operation.ts';
import { sessionProgress } from '../sessions/fields.ts';
import { itemTypes, sessionItem } from '../sessions/items.ts';
import { sessionSnapshot, sessionStatus } from '../sessions/views.ts';
import { ofSessions, sessionId } from './session-fields.ts';

const read = { ...ofSessions, readOnly: true } as const;
const types = z.array(z.enum(itemTypes)).max(100).optional();

export const getSessionStatus = operation({
  ...read,
  name: 'session.status',
  description:
    "Get a session's state, settings, pending approvals and questions, and its turn. With wait_ms, wait until the turn ends or needs you.",
  input: z.strictObject({ session: sessionId, wait_ms: waitMs }),
  output: sessionStatus,
});

export const getSessionProgress = operation({
  ...read,
  name: 'session.progress',
  description: "Get the plan, usage, title and slash commands that a session's agent has reported.",
  input: z.strictObject({ session: sessionId }),
  output: sessionProgress,
});

export const getSessionOutput = operation({
  ...read,
  name: 'session.output',
  description: "Get the final reply of a session's last finished turn.",
  input: z.strictObject({ session: sessionId }),
  output: z.object({ output: z.string().describe('Empty until a turn has ended.') }),
});

export const snapshotSessions = operation({
  ...ofSessions,
  name: 'session.snapshot',
  audit: false,
  description:
    'Read transcripts: of one session, or of all your open ones. To follow along, pass the seq of the last answer as since, and get only what changed.',
  input: z.strictObject({
    session: sessionId.optional().describe('By default all of your open sessions.'),
    since: z.number().int().min(0).optional().describe('The seq of an earlier answer.'),
    server_id: id.optional().describe('The server_id of that answer.'),
    last: z.number().int().min(0).optional().describe('Only so many of the latest items of each session.'),
    types: types.describe('Only items of these types.'),
    exclude_types: types.describe('No items of these types.'),
    simplify: z
      .boolean()
      .default(false)
      .describe("Leave out tools' inputs, such as commands, and their outputs and diffs."),
    ack: z.boolean().default(false).describe('Clear the notifications that this answer carries.'),
    limit: paging.limit.unwrap().default(200).describe('The most items to return.'),
    cursor: paging.cursor,
  }),
  output: z.object({
    server_id: z.string(),
    seq: z.number().describe('Pass as since, once next_cursor is null.'),
    reset: z.boolean().describe('since was from another server, so this is everything: drop what you kept.'),
    sessions: z.array(sessionSnapshot),
    next_cursor: nextCursor,
  }),
});

export const getSessionItem = operation({
  ...read,
  name: 'session.item',
  description: 'Get one item of a transcript in full.',
  input: z.strictObject({ session: sessionId, id: id.describe("An item's id, from session.snapshot.") }),
  output: z.object({ item: sessionItem }),
});
