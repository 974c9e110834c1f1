import { z } from 'zod';
import { forTeam, idempotencyKey, name, nextCursor, onlyTeam, paging, waitMs } from '../fields.ts';
import { DEFAULT_WAIT_MS } from '../limits.ts';
import { operation } from '../operation.ts';
import { configOption, configValue, nativeDeletion, subagentProfile } from '../sessions/fields.ts';
import { sessionSummary } from '../sessions/views.ts';
import { agentFolder } from '../tasks/fields.ts';
import { ofSessions, sessionId, startRefusals, waitsUnlessTold } from './session-fields.ts';

export const listSubagents = operation({
  ...ofSessions,
  name: 'session.subagents',
  description: 'List the coding agents that session.open can start, and apart those that are not installed.',
  readOnly: true,
  input: z.strictObject({}),
  output: z.object({
    subagents: z.array(subagentProfile.omit({ problem: true }).extend({ runners: z.array(z.string()) })),
    unavailable: z.array(z.object({ name: z.string(), problem: z.string() })),
  }),
});

export const listSessions = operation({
  ...ofSessions,
  name: 'session.list',
  description: 'List your sessions, open and closed, the latest active first.',
  readOnly: true,
  input: z.strictObject({ team: onlyTeam, ...paging }),
  output: z.object({ sessions: z.array(sessionSummary), next_cursor: nextCursor }),
});

export const openSession = operation({
  ...ofSessions,
  name: 'session.open',
  description:
    'Start a live conversation with a coding agent in a folder on a runner: give subagent, and cwd or project. It takes no task: send that with session.prompt. Give session alone to reconnect a closed one, with its history and settings.',
  input: z.strictObject({
    subagent: name.optional().describe('A name from session.subagents.'),
    cwd: agentFolder.optional(),
    project: name.optional().describe('A name from list_projects.'),
    reuse: z
      .boolean()
      .default(false)
      .describe(
        'Take a session of yours with this subagent and folder: an idle one, else the newest closed.',
      ),
    team: forTeam,
    session: sessionId.optional().describe('The session to reconnect.'),
    wait_ms: waitMs,
    idempotency_key: idempotencyKey,
  }),
  waitsMs: waitsUnlessTold,
  output: sessionSummary.extend({
    config_options: z.array(configOption),
    reused: z.boolean(),
    reuse_skipped: z.string().optional().describe('Why a matching session could not be reconnected.'),
    next_action: z.string(),
  }),
  refusals: [...startRefusals, 'idempotency.conflict'],
});

export const setSessionConfig = operation({
  ...ofSessions,
  name: 'session.set_config',
  description:
    "Change one of a session's config_options, such as its model or mode. A wrong id or value is refused with the choices.",
  input: z.strictObject({
    session: sessionId,
    config_id: name.describe('From the config_options of session.open.'),
    value: configValue.describe('The value of one of its choices.'),
  }),
  waitsMs: () => DEFAULT_WAIT_MS,
  output: z.object({ config_options: z.array(configOption) }),
  refusals: startRefusals,
});

export const closeSession = operation({
  ...ofSessions,
  name: 'session.close',
  description: "End a session's agent. Its history stays, and session.open reconnects it.",
  input: z.strictObject({
    session: sessionId
      .optional()
      .describe('By default all of yours; under synod mcp, those that this connection opened.'),
    sessions: z
      .array(sessionId)
      .max(1000)
      .optional()
      .describe('Several at once. Unknown ones are passed over.'),
  }),
  waitsMs: () => DEFAULT_WAIT_MS,
  narrowedBy: ['session', 'sessions'],
  output: z.object({ closed: z.array(z.string()).describe('Those that were open.') }),
});

export const deleteSession = operation({
  ...ofSessions,
  name: 'session.delete',
  description: 'Close a session and erase its transcript. This cannot be undone.',
  input: z.strictObject({ session: sessionId }),
  waitsMs: () => DEFAULT_WAIT_MS,
  output: z.object({
    session: z.string(),
    native: nativeDeletion.describe("What became of the agent's own copy, on the runner."),
    warning: z.string().optional().describe("Why the agent's own copy was not reached."),
  }),
});
