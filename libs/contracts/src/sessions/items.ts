import { z } from 'zod';
import { jsonObject, jsonValue } from '../json.ts';

const fileDiff = z.object({
  path: z.string(),
  old_text: z.string().nullable().describe('Null for a new file.'),
  new_text: z.string(),
});
export type FileDiff = z.infer<typeof fileDiff>;

export const planStep = z.object({ content: z.string(), status: z.string(), priority: z.string() });
export type PlanStep = z.infer<typeof planStep>;

const approvalOption = z.object({
  option_id: z.string(),
  name: z.string(),
  kind: z.enum(['allow_once', 'allow_always', 'reject_once', 'reject_always']),
});
export type ApprovalOption = z.infer<typeof approvalOption>;

const truncated = z.boolean().optional().describe('Parts are cut short. session.item has more.');

/** A tool call that waits for leave. Its id is also that of its item. */
export const sessionApproval = z.object({
  approval_id: z.string(),
  title: z.string(),
  kind: z.string().describe('Such as edit, execute or fetch.'),
  input: jsonValue,
  diff: z.string().optional().describe('What it would change, as a unified diff.'),
  options: z.array(approvalOption),
  truncated,
});
export type SessionApproval = z.infer<typeof sessionApproval>;

/** Its id is also that of its item. */
export const sessionQuestion = z.object({
  question_id: z.string(),
  message: z.string(),
  requested_schema: jsonObject.describe("The JSON Schema of the answer's content."),
  truncated,
});
export type SessionQuestion = z.infer<typeof sessionQuestion>;

export const answerAction = z.enum(['accept', 'decline', 'cancel']);
export type AnswerAction = z.infer<typeof answerAction>;

export const itemTypes = [
  'prompt',
  'reply',
  'thinking',
  'tool_call',
  'plan',
  'approval',
  'question',
  'agent_message',
] as const;
export type ItemType = (typeof itemTypes)[number];

function item<Type extends ItemType, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ id: z.string(), type: z.literal(type), ...shape, truncated });
}

const text = z.string();

/** One entry of a transcript. A later item with the same id replaces the earlier one. */
export const sessionItem = z.discriminatedUnion('type', [
  item('prompt', { text }),
  item('reply', { text }),
  item('thinking', { text }),
  item('tool_call', {
    title: z.string(),
    kind: z.string(),
    status: z.enum(['pending', 'in_progress', 'completed', 'failed']),
    locations: z.array(z.string()).optional(),
    input: jsonValue.optional(),
    output: jsonValue.optional(),
    diffs: z.array(fileDiff).optional(),
  }),
  item('plan', { entries: z.array(planStep) }),
  item('approval', {
    ...sessionApproval.partial({ input: true }).shape,
    status: z
      .enum(['pending', 'approved', 'allowed', 'rejected', 'cancelled'])
      .describe('allowed: by session.allow, then or earlier.'),
  }),
  item('question', {
    ...sessionQuestion.shape,
    status: z.enum(['pending', 'accepted', 'declined', 'cancelled']),
    content: jsonObject.optional(),
  }),
  /** What the agent said outside a turn. */
  item('agent_message', { text }),
]);
export type SessionItem = z.infer<typeof sessionItem>;
