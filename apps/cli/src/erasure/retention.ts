import {
  getRetention,
  type Retention,
  type RetentionPeriods,
  retentionFields,
  setRetention,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError, exitCodes } from '../command-error.ts';
import { warnOfUnknownTeams } from '../teams/known.ts';
import { counted } from '../terminal/format.ts';
import { type Column, table } from '../terminal/table.ts';

interface Periods {
  runsDays?: number;
  tasksDays?: number;
  sessionsDays?: number;
  auditDays?: number;
  forEver?: boolean;
  team?: string;
  inherit?: boolean;
}

export async function show(context: Context): Promise<void> {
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

/** A call replaces all periods, which surprises someone who meant to change one. */
export function warningAboutDropped(
  before: Retention,
  given: Partial<RetentionPeriods>,
  team?: string,
): string | undefined {
  const own = before.teams.find((each) => each.team === team);
  const held = team === undefined ? before : { ...before, ...own, audit_days: null };
  const options = retentionFields
    .filter((field) => held[field] !== null && given[field] === undefined)
    .map((field) => `--${field.replace('_', '-')} ${held[field]}`);
  if (options.length === 0) return undefined;
  return `What you left out is now kept for ever. To keep its earlier period, repeat this with ${options.join(' ')}.`;
}
