import { z } from 'zod';
import { id, idempotencyKey, waitMs } from '../fields.ts';
import { jsonObject } from '../json.ts';
import { operation } from '../operation.ts';
import { sessionTurn } from '../sessions/fields.ts';
import { answerAction } from '../sessions/items.ts';
import { ofSessions, sessionId, waitsUnlessTold } from './session-fields.ts';

const turnCall = { ...ofSessions, waitsMs: waitsUnlessTold, output: sessionTurn } as const;
const blocking = {
  session: sessionId,
  wait_ms: waitMs.describe(
    'How long to wait for the turn to end or to need you, by default 50000 and at most an hour. The turn goes on afterwards.',
  ),
};
const verdict = { ...blocking, approval_id: id.describe("From the turn's approval.") };

export const promptSession = operation({
  ...turnCall,
  name: 'session.prompt',
  description:
    "Send a message to a session's agent, and wait until its turn ends or it needs an approval or an answer. If the status is running, wait on with session.status. While a request is pending, this returns that request and sends nothing.",
  input: z.strictObject({
    ...blocking,
    text: z.string().regex(/\S/, 'must not be blank').describe('The message.'),
    idempotency_key: idempotencyKey,
  }),
  refusals: ['session.busy', 'runner.unavailable', 'idempotency.conflict'],
});

export const approveToolCall = operation({
  ...turnCall,
  name: 'session.approve',
  description: 'Allow a pending tool call this once, and wait for the turn to end or to need you again.',
  input: z.strictObject({
    ...verdict,
    option_id: id.optional().describe("One of the approval's options; by default the one that allows once."),
  }),
});

export const allowToolCall = operation({
  ...turnCall,
  name: 'session.allow',
  description:
    'Allow a pending tool call, and calls like it until the session closes; then wait as session.approve does. An allowed command covers only that very command.',
  input: z.strictObject(verdict),
});

export const rejectToolCall = operation({
  ...turnCall,
  name: 'session.reject',
  description:
    'Refuse a pending tool call, and wait as session.approve does. Some agents end the turn, as cancelled.',
  input: z.strictObject(verdict),
});

export const answerQuestion = operation({
  ...turnCall,
  name: 'session.answer',
  description: "Answer the agent's pending question, and wait for the turn to end or to need you again.",
  input: z.strictObject({
    ...blocking,
    question_id: id.describe("From the turn's question."),
    action: answerAction.default('accept').describe('decline and cancel give no answer.'),
    content: jsonObject.optional().describe("The answer, in the shape of the question's requested_schema."),
  }),
});

export const cancelTurn = operation({
  ...ofSessions,
  name: 'session.cancel',
  description: 'Stop the turn under way. The session stays open; session.status waits for the turn to end.',
  input: z.strictObject({ session: sessionId }),
  output: z.object({ status: z.enum(['cancelling', 'done']).describe('done: no turn was under way.') }),
});
