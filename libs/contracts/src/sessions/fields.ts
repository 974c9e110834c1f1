import { z } from 'zod';
import { taskError } from '../tasks/fields.ts';
import { planStep, sessionApproval, sessionQuestion } from './items.ts';

export const sessionState = z.enum(['OPENING', 'IDLE', 'RUNNING', 'ASKING', 'QUESTIONING', 'CLOSED']);
export type SessionState = z.infer<typeof sessionState>;

export const closeReason = z.enum(['requested', 'idle', 'failed', 'runner_stopped', 'runner_lost']);
export type CloseReason = z.infer<typeof closeReason>;

/** As with a task's error, the code is open text, since a runner may be newer than its server. */
export const sessionError = taskError;
export type SessionError = z.infer<typeof sessionError>;

export const turnOutcome = z.enum(['done', 'cancelled', 'refused', 'limit', 'error']);
export type TurnOutcome = z.infer<typeof turnOutcome>;

export const turnEnd = z.object({
  outcome: turnOutcome,
  output: z.string().describe("The agent's final reply."),
  error: sessionError.optional(),
});
export type TurnEnd = z.infer<typeof turnEnd>;

export const sessionTurn = z.object({
  status: z.enum(['done', 'approval_needed', 'question_needed', 'running']),
  ...turnEnd.partial().shape,
  approval: sessionApproval.optional(),
  question: sessionQuestion.optional(),
  next_action: z.string(),
});
export type SessionTurn = z.infer<typeof sessionTurn>;

export const configValue = z.union([z.string().max(1000), z.boolean()]);
export type ConfigValue = z.infer<typeof configValue>;
/** By config id. */
export const sessionConfig = z.record(z.string(), configValue);
export type SessionConfig = z.infer<typeof sessionConfig>;

export const configOption = z.object({
  config_id: z.string(),
  name: z.string(),
  description: z.string().optional(),
  category: z.string().optional().describe('Such as mode or model.'),
  value: configValue,
  choices: z.array(z.object({ value: configValue, name: z.string(), description: z.string().optional() })),
});
export type ConfigOption = z.infer<typeof configOption>;

export function configOf(options: ConfigOption[]): SessionConfig {
  return Object.fromEntries(options.map(({ config_id, value }) => [config_id, value]));
}

const sessionUsage = z.object({
  context_tokens: z.number().optional().describe('How much of the context window is in use.'),
  context_window_tokens: z.number().optional(),
  input_tokens: z.number().optional(),
  output_tokens: z.number().optional(),
  cost_usd: z.number().optional(),
});

export const sessionProgress = z.object({
  plan: z.array(planStep),
  usage: sessionUsage.nullable(),
  title: z.string().nullable(),
  commands: z.array(z.object({ name: z.string(), description: z.string() })).describe('Its slash commands.'),
});
export type SessionProgress = z.infer<typeof sessionProgress>;

export const nativeDeletion = z.enum(['deleted', 'archived', 'unsupported']);
export type NativeDeletion = z.infer<typeof nativeDeletion>;

/** An ACP agent as a runner offers it. It holds no secret. */
export const subagentProfile = z.object({
  name: z.string().max(256),
  adapter: z.string().max(256).nullable().describe('The preset that it is built on.'),
  description: z.string().max(2000).nullable(),
  problem: z.string().max(2000).nullable().describe('Why it cannot be used, and the fix.'),
});
export type SubagentProfile = z.infer<typeof subagentProfile>;

export function sessionIdOf(key: string): string {
  return `session_${key}`;
}
