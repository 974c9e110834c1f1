import { z } from 'zod';
import { ownTeam, time } from '../fields.ts';
import {
  closeReason,
  sessionConfig,
  sessionError,
  sessionState,
  sessionTurn,
  turnOutcome,
} from './fields.ts';
import { sessionApproval, sessionItem, sessionQuestion } from './items.ts';

export const sessionSummary = z.object({
  session: z.string(),
  subagent: z.string(),
  project: z.string().nullable(),
  cwd: z.string(),
  runner: z.string(),
  team: ownTeam,
  started_by: z.string(),
  state: sessionState,
  cancelling: z.boolean(),
  close_reason: closeReason.nullable(),
  title: z.string().nullable(),
  last_prompt: z.string().nullable().describe('Its start.'),
  created_at: time,
  last_at: time,
});
export type SessionSummary = z.infer<typeof sessionSummary>;

export const sessionStatus = sessionSummary.extend({
  config: sessionConfig,
  approvals: z.array(sessionApproval),
  questions: z.array(sessionQuestion),
  turn: sessionTurn.nullable().describe('The turn under way, or else the last one.'),
  waiting: z.boolean().describe('Whether another blocking call is attached.'),
  error: sessionError.nullable().describe('Why it closed, if that was a fault.'),
});
export type SessionStatus = z.infer<typeof sessionStatus>;

const sessionNotification = z.object({
  type: z.enum(['turn_ended', 'approval_needed', 'question_needed']),
  at: time,
  outcome: turnOutcome.optional(),
  item_id: z.string().optional().describe('The approval or the question.'),
});
export type SessionNotification = z.infer<typeof sessionNotification>;

const brokenTurn = z.object({
  turn: z.number().describe('Tells it from the other turns of its session.'),
  after_item_id: z.string().nullable().describe('The last item that the transcript had by then.'),
  outcome: turnOutcome,
  error: sessionError.optional(),
});
export type BrokenTurn = z.infer<typeof brokenTurn>;

export const sessionSnapshot = sessionSummary.extend({
  items: z.array(sessionItem).describe('Oldest first. Each replaces an earlier one with its id.'),
  broken_turns: z
    .array(brokenTurn)
    .optional()
    .describe('The turns that were cut off, refused or stopped, or that failed.'),
  notifications: z.array(sessionNotification),
});
export type SessionSnapshot = z.infer<typeof sessionSnapshot>;
