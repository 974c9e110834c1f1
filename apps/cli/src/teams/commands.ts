import { type ListedTeam, listTeams, putTeam, type Team, type TeamBudget } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { CommandError, exitCodes } from '../command-error.ts';
import { allTeams } from './known.ts';

interface PutOptions {
  name?: string;
  budget?: number | 'none';
  period?: TeamBudget['period'];
  maxLeases?: number | 'none';
}

/** An amount is never given a period by default, since a day and a month differ thirtyfold. */
async function budgetOf(
  context: Context,
  key: string,
  { budget, period }: PutOptions,
): Promise<TeamBudget | null | undefined> {
  if (typeof budget !== 'number') {
    if (period) throw new CommandError('Give --period with an amount in --budget.', exitCodes.usage);
    return budget && null;
  }
  const meant = period ?? (await allTeams(context)).find((team) => team.key === key)?.budget?.period;
  if (!meant) throw new CommandError(`${key} has no budget yet, so give --period too.`, exitCodes.usage);
  return { max_cost_usd: budget, period: meant };
}

function budgetText({ budget }: Team): string {
  return budget ? `$${budget.max_cost_usd} a ${budget.period}` : '';
}

export async function put(context: Context, key: string, options: PutOptions): Promise<void> {
  const { name, maxLeases } = options;
  const team = await context.call(putTeam, {
    key,
    name,
    budget: await budgetOf(context, key, options),
    max_leases: maxLeases === 'none' ? null : maxLeases,
  });
  const budget = team.budget ? `a budget of ${budgetText(team)}` : 'no budget';
  const cap = team.max_leases === null ? 'no cap' : `a cap of ${team.max_leases}`;
  context.answer(team, () => [`${team.key} has ${budget}, and ${cap} on its agents at work.`]);
}

export function list(context: Context, { limit }: { limit: number }): Promise<void> {
  return printList<'teams', ListedTeam>(context, {
    field: 'teams',
    limit,
    page: (paging) => context.call(listTeams, paging),
    columns: [
      { heading: 'KEY', cell: ({ key }) => key },
      { heading: 'NAME', cell: ({ name }) => name ?? '', isProse: true },
      { heading: 'BUDGET', cell: budgetText },
      { heading: 'MAX LEASES', cell: ({ max_leases }) => String(max_leases ?? '') },
      {
        heading: 'SPENT',
        cell: ({ spent_usd }) => (spent_usd === undefined ? '' : `$${spent_usd.toFixed(2)}`),
        isOptional: true,
      },
    ],
    whenEmpty: 'There are no teams.',
  });
}
