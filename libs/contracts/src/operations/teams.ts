import { z } from 'zod';
import { name, nextCursor, paging, teamKey } from '../fields.ts';
import { roles } from '../identity.ts';
import { operation } from '../operation.ts';

export const teamBudget = z.strictObject({
  max_cost_usd: z.number().min(0).max(1e9).describe('The most that the team may spend in a period.'),
  period: z.enum(['day', 'month']).describe('A calendar day or month, in UTC.'),
});
export type TeamBudget = z.infer<typeof teamBudget>;

export const teamSettings = z.object({
  key: z.string(),
  name: z.string().nullable(),
  budget: teamBudget.nullable(),
  max_leases: z.number().nullable().describe('The most agents that work for it at once.'),
});
export type Team = z.infer<typeof teamSettings>;

const listedTeam = teamSettings.extend({
  spent_usd: z
    .number()
    .optional()
    .describe("What it has spent in its budget's current period. Only with a budget, and for its viewers."),
});
export type ListedTeam = z.infer<typeof listedTeam>;

export const putTeam = operation({
  name: 'team.put',
  audit: { target: 'key', team: 'key', details: ['budget', 'max_leases'] },
  description:
    "Create a team, or change its name, budget or cap. What is left out stays, and null removes it. A role such as operator@KEY makes a token the team's member.",
  toolset: 'governance',
  scope: 'organisation',
  service: 'orchestrator',
  roles: ['admin'],
  input: z.strictObject({
    key: teamKey.describe('Its permanent name, as in the role operator@KEY.'),
    name: name.nullable().optional().describe('A label for people.'),
    budget: teamBudget.nullable().optional().describe('Once it is spent, the work of the team waits.'),
    max_leases: z
      .number()
      .int()
      .min(0)
      .max(1_000_000)
      .nullable()
      .optional()
      .describe('The most agents that may work for the team at once.'),
  }),
  output: teamSettings,
});

export const listTeams = operation({
  name: 'team.list',
  description:
    'List your teams by key, with their caps, their budgets and how much of those is spent. A role for the whole organisation shows every team that has been put.',
  toolset: 'governance',
  scope: 'team',
  service: 'orchestrator',
  roles,
  readOnly: true,
  input: z.strictObject(paging),
  output: z.object({ teams: z.array(listedTeam), next_cursor: nextCursor }),
});
