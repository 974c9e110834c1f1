import { abridged, type CronLine, didYouMean, Refusal, type TriggerSchedule } from '@synod/contracts';
import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';

/** A time is always fired a little after it comes, even under `catch_up_sec: 0`. */
const ON_TIME_MS = 10_000;

const FIELDS = ['second', 'minute', 'hour', 'day', 'month', 'weekday'];

function cronOf({ cron, timezone }: CronLine): Cron {
  return new Cron(cron.trim(), {
    timezone,
    mode: '5-or-6-parts',
    // As in Vixie cron, "0 1,13 * * *" is daily, and so fires once when the clocks repeat its hour.
    fixedTimeRule: 'no-wildcard',
    // Kubernetes and Quartz take "0/15".
    sloppyRanges: true,
  });
}

function checkTimezone(timeZone: string): void {
  try {
    // Only some versions of Node take an offset, and every replica must agree.
    if (/^[a-z]/i.test(timeZone) && new Intl.DateTimeFormat('en', { timeZone })) return;
  } catch {}
  throw new Refusal(
    'input.invalid',
    `There is no time zone ${JSON.stringify(abridged(timeZone))}.`,
    `${didYouMean(timeZone, Intl.supportedValuesOf('timeZone'))}Give an IANA name, such as "Europe/Paris" or "UTC".`,
  );
}

export function checkCronLine(line: CronLine, nowMs: number): void {
  checkTimezone(line.timezone);
  const fault = faultOf(line, nowMs);
  if (fault === undefined) return;
  throw new Refusal(
    'input.invalid',
    `The cron line ${JSON.stringify(abridged(line.cron))} ${fault}.`,
    'Give minute, hour, day, month and weekday, as in "30 9 * * MON-FRI". A sixth field, for seconds, goes first.',
  );
}

function faultOf(line: CronLine, nowMs: number): string | undefined {
  const fields = line.cron.match(/\S+/g) ?? [];
  if (/^(CRON_)?TZ=/.test(fields[0] ?? '')) return 'names a time zone, which belongs in timezone';
  const isNickname = fields.length === 1 && fields[0]?.startsWith('@');
  if (!isNickname && fields.length !== 5 && fields.length !== 6)
    return `has ${fields.length} ${fields.length === 1 ? 'field' : 'fields'}, and needs five or six`;
  // The library would take it for one date.
  if (line.cron.includes(':')) return 'has a colon';
  // Read with seconds first, its "daily at noon" would fire every hour.
  if (fields.length === 6 && (fields[2] === '?' || fields[4] === '?'))
    return 'seems to end in a year, as in EventBridge. Leave that out, and give weekdays by name';
  try {
    return nextTime(line, nowMs) === undefined ? 'names a day that never comes' : undefined;
  } catch (error) {
    const { message } = error as Error;
    const entry = /entry (\d) .* illegal characters/.exec(message)?.[1];
    if (entry)
      return `is not valid: its ${FIELDS[Number(entry)]} field has a character that has no meaning there`;
    return `is not valid: ${message.replace(/^Cron\w+: |\.$/g, '').slice(0, 200)}`;
  }
}

export function nextTimes(line: CronLine, afterMs: number, count: number): number[] {
  return cronOf(line).nextRuns(count, new Date(afterMs)).map(Number);
}

/** Working a time out in a zone takes most of a millisecond, and a list asks for a page of them again and again. */
const knownGaps = new LRUCache<string, { afterMs: number; nextMs: number }>({ max: 10_000 });

export function nextTime(line: CronLine, afterMs: number): number | undefined {
  const name = `${line.timezone}\n${line.cron}`;
  const gap = knownGaps.get(name);
  if (gap && gap.afterMs <= afterMs && afterMs < gap.nextMs) return gap.nextMs;
  const [nextMs] = nextTimes(line, afterMs, 1);
  if (nextMs !== undefined) knownGaps.set(name, { afterMs, nextMs });
  return nextMs;
}

/**
 * The last of the times from `dueMs` on that are missed, or undefined if `dueMs` itself fires. Of the times that have
 * come, only the latest may fire, and only within `catch_up_sec`.
 */
export function missedUntil(schedule: TriggerSchedule, dueMs: number, nowMs: number): number | undefined {
  const isTooOld = (timeMs: number): boolean =>
    nowMs - timeMs > Math.max(schedule.catch_up_sec * 1000, ON_TIME_MS);
  const isLatest = (nextTime(schedule, dueMs) ?? Infinity) > nowMs;
  if (isLatest) return isTooOld(dueMs) ? dueMs : undefined;
  const [latest = dueMs, before = dueMs] = cronOf(schedule)
    .previousRuns(2, new Date(nowMs + 1))
    .map(Number);
  return Math.max(dueMs, isTooOld(latest) ? latest : before);
}
