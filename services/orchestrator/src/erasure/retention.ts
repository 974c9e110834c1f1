import {
  type Input,
  limitExceeded,
  limits,
  Refusal,
  type RetainedCategory,
  type Retention,
  type RetentionEvent,
  type RetentionPeriods,
  retentionFields,
  retentionStream,
  type setRetention,
} from '@synod/contracts';
import type { Aggregate } from '@synod/eventing';

export const RETENTION_KEY = 'main';
export const DAY_MS = 86_400_000;

export interface Policy {
  own: RetentionPeriods;
  teams: Map<string, RetentionPeriods>;
}

const FOR_EVER = { runs_days: null, tasks_days: null, sessions_days: null, audit_days: null };

export const retentionAggregate: Aggregate<Policy, RetentionEvent> = {
  kind: retentionStream,
  initial: () => ({ own: FOR_EVER, teams: new Map() }),
  evolve(policy, event) {
    if (event.type === 'RetentionInherited') policy.teams.delete(event.team);
    else if (event.team === undefined) policy.own = event.periods;
    else policy.teams.set(event.team, event.periods);
    return policy;
  },
};

export function changeRetention(
  policy: Policy,
  { team, inherit, ...days }: Input<typeof setRetention>,
): RetentionEvent[] {
  const periods = {
    ...FOR_EVER,
    ...Object.fromEntries(retentionFields.map((field) => [field, days[field] ?? null])),
  };
  if (inherit) {
    if (team === undefined || Object.values(periods).some((period) => period !== null))
      throw new Refusal(
        'input.invalid',
        'inherit takes a team and no period.',
        'Give team and inherit alone.',
      );
    return policy.teams.has(team) ? [{ type: 'RetentionInherited', team }] : [];
  }
  if (team !== undefined && periods.audit_days !== null)
    throw new Refusal(
      'input.invalid',
      'The audit log has one period for all teams.',
      'Set audit_days without team.',
    );
  const before = team === undefined ? policy.own : policy.teams.get(team);
  if (!before && policy.teams.size >= limits.teams.max) throw limitExceeded('teams', 'The organisation');
  return retentionFields.every((field) => before?.[field] === periods[field])
    ? []
    : [{ type: 'RetentionSet', team, periods }];
}

export function retentionOf({ own, teams }: Policy): Retention {
  const ofTeams = [...teams].map(([team, { audit_days: _audit, ...periods }]) => ({ team, ...periods }));
  return { ...own, teams: ofTeams.sort((a, b) => (a.team < b.team ? -1 : 1)) };
}

/** A firing is kept as long as a run. */
function daysOf(periods: Omit<RetentionPeriods, 'audit_days'>, category: RetainedCategory): number {
  return (
    periods[category === 'firing' ? 'runs_days' : (`${category}s_days` as const)] ?? Number.POSITIVE_INFINITY
  );
}

/** How long a team keeps a thing after its end. A team's periods replace all of the organisation's. */
export function keptForMs(
  retention: Retention,
  category: RetainedCategory,
  team: string | undefined,
): number {
  const periods = retention.teams.find((each) => each.team === team) ?? retention;
  return daysOf(periods, category) * DAY_MS;
}

export function shortestKeptMs(retention: Retention, category: RetainedCategory): number {
  const days = [retention, ...retention.teams].map((periods) => daysOf(periods, category));
  return Math.min(...days) * DAY_MS;
}
