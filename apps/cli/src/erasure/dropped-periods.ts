import { type Retention, type RetentionPeriods, retentionFields } from '@synod/contracts';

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
