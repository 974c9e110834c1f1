import { z } from 'zod';
import { MICRO_USD } from '../money.ts';
import type { SessionProgress } from '../sessions/fields.ts';
import { isoTime } from '../time.ts';

export const usage = z.object({ tokens: z.number(), cost_micro_usd: z.number(), model_calls: z.number() });
export type Usage = z.infer<typeof usage>;

/** What spend is summed by. All of them are names: the sums outlive an erasure. */
export const spendGroup = z.object({
  team: z.string().nullable(),
  harness: z.string().nullable().describe("The harness's key. Null for tasks and sessions."),
  model: z.string().nullable().describe('Null if the agent named none.'),
  agent: z.string().nullable().describe("A work item's agent_id, or the agent of a task or a session."),
  project: z.string().nullable(),
  day: z.string().describe('When it was reported, in UTC, such as 2030-01-31.'),
});
export type SpendGroup = z.infer<typeof spendGroup>;
export const spendDimension = spendGroup.keyof();
export type SpendDimension = keyof SpendGroup;

export type SpendLine = SpendGroup & Usage;

export function dayOf(atMs: number): string {
  return isoTime(atMs).slice(0, 10);
}

/** What each team has spent in each day and in each month. The projector keeps it. */
export const teamSpendView: { name: string; filters: readonly (keyof Pick<Usage, 'cost_micro_usd'>)[] } = {
  name: 'team_spend',
  filters: [],
};

/** The id of the row for the day or month that a time lies in. A team that has spent nothing has none. */
export function teamSpendId(team: string, period: 'day' | 'month', atMs: number): string {
  return `${team}/${period === 'day' ? dayOf(atMs) : dayOf(atMs).slice(0, 7)}`;
}

/** A session's figures are totals so far. One that falls comes from an agent that has started to count anew. */
export function spentInSession(before: SessionProgress | undefined, now: SessionProgress | undefined): Usage {
  const rise = (figure: 'input_tokens' | 'output_tokens' | 'cost_usd', unit = 1): number => {
    const [from = 0, to = 0] = [before, now].map((progress) =>
      Math.max(0, Math.round((progress?.usage?.[figure] ?? 0) * unit)),
    );
    return to < from ? to : to - from;
  };
  const tokens = rise('input_tokens') + rise('output_tokens');
  return { tokens, cost_micro_usd: rise('cost_usd', MICRO_USD), model_calls: 0 };
}
