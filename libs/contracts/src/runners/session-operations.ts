import { z } from 'zod';
import { id, waitMs } from '../fields.ts';
import { limits } from '../limits.ts';
import { operation } from '../operation.ts';
import { closeReason, configOption, sessionError, sessionProgress, turnEnd } from '../sessions/fields.ts';
import { sessionItem } from '../sessions/items.ts';
import { sessionOrder } from '../sessions/orders.ts';

const own = { toolset: 'sessions', scope: 'team', roles: ['runner'], service: 'orchestrator' } as const;
const fromLease = { ...own, refusals: ['lease.lost'] } as const;
const nothing = z.object({});

/** What has happened in a session since the last report. */
export const sessionNews = z.strictObject({
  native_id: z
    .string()
    .max(limits.agent_session_id_chars.max)
    .optional()
    .describe('Set once the agent is ready.'),
  items: z.array(sessionItem),
  config_options: z.array(configOption).optional(),
  progress: sessionProgress.optional(),
  settled: z.array(z.object({ order: z.number(), refusal: sessionError.optional() })),
  turn_end: turnEnd.optional(),
  closed: z
    .object({ reason: closeReason, error: sessionError.optional() })
    .optional()
    .describe('Set once no process is left.'),
});
export type SessionNews = z.infer<typeof sessionNews>;

export const renewSession = operation({
  ...fromLease,
  name: 'runner.renew_session',
  description: "Renew a session's lease, then wait for orders.",
  input: z.strictObject({
    lease_token: id,
    after: z.number().int().min(0).describe('The number of the last order that the runner has.'),
    wait_ms: waitMs,
  }),
  output: z.object({ orders: z.array(sessionOrder) }),
});

export const reportSession = operation({
  ...fromLease,
  name: 'runner.report_session',
  description: "Store a session's news. Repeating a report is harmless.",
  input: z.strictObject({
    lease_token: id,
    number: z.number().int().min(1).describe('Counts the reports of this lease.'),
    news: sessionNews,
  }),
  output: nothing,
});

export const releaseSession = operation({
  ...fromLease,
  name: 'runner.release_session',
  description: 'Give back a session whose agent has not been started.',
  input: z.strictObject({ lease_token: id }),
  output: nothing,
});

export const resetSessions = operation({
  ...own,
  name: 'runner.reset_sessions',
  description: 'Say that this runner has just started, so that it holds none of the sessions it had.',
  input: z.strictObject({ runner_id: id }),
  output: nothing,
});
