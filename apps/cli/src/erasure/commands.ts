import { eraseRun, eraseTask, getRetention, type Retention, setRetention } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError } from '../command-error.ts';
import { exitCodes } from '../exit-codes.ts';
import { warnOfUnknownTeams } from '../teams/known.ts';
import { counted } from '../terminal/format.ts';
import { type Column, table } from '../terminal/table.ts';
import { warningAboutDropped } from './dropped-periods.ts';

interface Consent {
  yes?: boolean;
}

interface Periods {
  runsDays?: number;
  tasksDays?: number;
  sessionsDays?: number;
  auditDays?: number;
  forEver?: boolean;
  team?: string;
  inherit?: boolean;
}

export function eraseOneRun(context: Context, run_id: string, consent: Consent): Promise<void> {
  return erase(context, eraseRun, run_id, consent);
}

export function eraseOneTask(context: Context, run_id: string, consent: Consent): Promise<void> {
  return erase(context, eraseTask, run_id, consent);
}

async function erase(context: Context, op: typeof eraseRun, run_id: string, { yes }: Consent): Promise<void> {
  if (!yes) throw new CommandError('An erasure cannot be undone. Add --yes to go ahead.', exitCodes.usage);
  const answer = await context.call(op, { run_id });
  context.answer(answer, () => [
    answer.finished ? `${run_id} is erased.` : `${run_id} is being erased. Synod finishes that by itself.`,
  ]);
}

export async function showRetention(context: Context): Promise<void> {
  print(context, await context.call(getRetention, {}));
}

export async function set(
  context: Context,
  { forEver = false, team, inherit, ...options }: Periods,
): Promise<void> {
  const {
    runsDays: runs_days,
    tasksDays: tasks_days,
    sessionsDays: sessions_days,
    auditDays: audit_days,
  } = options;
  const days = { runs_days, tasks_days, sessions_days, audit_days };
  const hasPeriod = Object.values(days).some((period) => period !== undefined);
  if ([hasPeriod, forEver, inherit].filter(Boolean).length !== 1)
    throw new CommandError('Give periods such as --runs-days, or --for-ever, or --inherit.', exitCodes.usage);
  const before = hasPeriod ? await context.call(getRetention, {}) : undefined;
  print(context, await context.call(setRetention, { ...days, team, inherit }));
  context.warn(before && warningAboutDropped(before, days, team));
  if (team !== undefined && !inherit) await warnOfUnknownTeams(context, [team]);
}

function print(context: Context, retention: Retention): void {
  type Row = Omit<Retention, 'teams'> & { team: string };
  const period = (heading: string, field: Exclude<keyof Row, 'team'>): Column<Row> => ({
    heading,
    cell: (row) => (row[field] === null ? 'for ever' : counted(row[field], 'day')),
  });
  const columns: Column<Row>[] = [
    { heading: 'FOR', cell: ({ team }) => team },
    period('RUNS', 'runs_days'),
    period('TASKS', 'tasks_days'),
    period('SESSIONS', 'sessions_days'),
    period('AUDIT', 'audit_days'),
  ];
  const rows = [{ team: '(organisation)' }, ...retention.teams].map((own) => ({ ...retention, ...own }));
  context.answer(retention, () => table(context.out, columns, rows));
}
