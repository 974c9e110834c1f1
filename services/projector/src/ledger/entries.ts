import {
  type AuditEntry,
  boundOf,
  checkCursor,
  findOperation,
  type Input,
  type listAudit,
  millisecondsOf,
  type Output,
  type Reach,
  sortByTime,
  TIME_SORT_FORM,
  teamFilter,
} from '@synod/contracts';
import type { Row, ViewStore } from '@synod/eventing';
import { checkPeriod } from './report.ts';
import { entriesView, type Head, placeOf } from './views.ts';

const DAY_MS = 86_400_000;

/**
 * A page of the entries that are booked up to `head`. They are in the order of booking, so none ever appears behind
 * a cursor. An entry was made at most `late_ms` before it was booked, which bounds where a period's entries lie.
 */
export async function pageOfEntries(
  views: ViewStore,
  reach: Reach,
  head: Head,
  { from, to, actor, action, target, team, newest_first, limit, ...input }: Input<typeof listAudit>,
): Promise<Output<typeof listAudit>> {
  const cursor = checkCursor(input.cursor, TIME_SORT_FORM);
  const fromMs = from === undefined ? 0 : Math.max(0, boundOf(from) ?? 0);
  const toMs = to === undefined ? Number.POSITIVE_INFINITY : endOf(to);
  checkPeriod(fromMs, toMs);
  const end = placeOf(head);
  const query = {
    org: reach.org,
    where: {
      actor,
      action: action && (findOperation(action)?.name ?? action),
      target,
      team: teamFilter(reach, team),
    },
    above: sortByTime(fromMs, ''),
    below: toMs + head.late_ms > head.at_ms ? end : sortByTime(toMs + head.late_ms, ''),
    descending: newest_first,
    limit: limit + 1,
  };

  const found: Row<AuditEntry>[] = [];
  for (let after = cursor; found.length <= limit; ) {
    const rows = await views.list(entriesView, { ...query, after });
    found.push(...rows.filter(({ body }) => Date.parse(body.at) >= fromMs && Date.parse(body.at) < toMs));
    if (rows.length < query.limit) break;
    after = rows.at(-1)?.sort;
  }
  const page = found.slice(0, limit);
  const entries = page.map(({ body }) => body);
  if (found.length > limit) return { entries, next_cursor: page.at(-1)?.sort ?? end, more: true };
  return { entries, next_cursor: newest_first ? null : cursor && cursor > end ? cursor : end, more: false };
}

/** A day is included, as in a report of usage. */
function endOf(to: string): number {
  return millisecondsOf(to) ?? (boundOf(to) ?? 0) + DAY_MS;
}
