import { randomUUID } from 'node:crypto';
import {
  type AuditEntry,
  LEDGER_KEY,
  type LedgerEvent,
  ledgerStream,
  refusalStream,
  type SpendLine,
  SYSTEM_ACTOR,
  teamSpendId,
  teamSpendView,
} from '@synod/contracts';
import {
  announceWrite,
  type Commit,
  type Environment,
  eventsOf,
  type StreamRef,
  schemaVersionOf,
  Turns,
  type View,
} from '@synod/eventing';
import type { AnyRow } from '../projection.ts';
import { groupIdOf, NOTHING, plus, riseOf } from '../spending.ts';
import type { Spent } from './spenders.ts';
import {
  EMPTY,
  entriesView,
  HEAD_ID,
  type Head,
  headRow,
  headsView,
  ledgerViews,
  type Mark,
  marksView,
  rowsOfBooking,
  type Sum,
  sumsView,
} from './views.ts';

const PAGE_COMMITS = 200;
/** Long enough that the stream is purged, and that no replica still holds what it read before. */
const KEEP_LAST_MARK_MS = 7 * 86_400_000;

/** What one commit of another stream gives to the ledger. */
export interface Posting {
  source: Pick<StreamRef, 'category' | 'key'>;
  version: number;
  entry?: AuditEntry;
  spend: Spent[];
  /** The stream is erased, and has nothing left that could be booked again. */
  isLast?: boolean;
}

type Booking = Omit<LedgerEvent, 'type' | 'late_ms'>;
export type Booked = { head: Head; booked: LedgerEvent };

export function ledgerOf(org: string): StreamRef {
  return { org, category: ledgerStream.category, key: LEDGER_KEY };
}

/** A page of a ledger's commits. It is empty only at the end. */
export async function readLedger(
  { events }: Pick<Environment, 'events'>,
  org: string,
  afterVersion: number,
): Promise<Booked[]> {
  return (await events.read(ledgerOf(org), afterVersion, PAGE_COMMITS)).flatMap(bookedIn);
}

function bookedIn(commit: Commit): Booked[] {
  const { version, at_ms } = commit;
  return eventsOf(ledgerStream, commit).map((booked) => ({
    head: { version, at_ms, late_ms: booked.late_ms },
    booked,
  }));
}

function markIdOf({ source }: Posting): string {
  return `${source.category}/${source.key}`;
}

/**
 * Each organisation's audit entries and sums of spend. A commit holds what it books together with a mark of how
 * far each source is booked, and is decided on the rows of all commits before it. So whichever replicas post
 * something, and however often, the version check lets it in once.
 */
export class Ledger {
  private readonly turns = new Turns();

  constructor(private readonly env: Environment) {}

  /** Stores the rows of any commit whose writer did not get to it. */
  async catchUp(org: string): Promise<Head> {
    const [stored] = await this.env.views.get(headsView, [{ org, id: HEAD_ID }]);
    for (let head = stored?.body ?? EMPTY; ; ) {
      const page = await readLedger(this.env, org, head.version);
      if (page.length === 0) return head;
      head = await this.apply(org, page);
    }
  }

  /** A source's postings are in order, and leave out none that is not booked yet. */
  post(org: string, postings: Posting[]): Promise<void> {
    return this.append(org, async () => {
      const marks = await this.bodies(marksView, org, postings.map(markIdOf));
      const moved = new Map<string, Mark>();
      const entries: AuditEntry[] = [];
      const lines: SpendLine[] = [];
      for (const posting of postings) {
        const id = markIdOf(posting);
        const mark = moved.get(id) ?? marks.get(id);
        if (mark ? posting.version <= mark.version : posting.isLast) continue;
        let spent = mark?.spent;
        for (const { total, ...line } of posting.spend) {
          const added = total ? { ...line, ...riseOf(spent ?? NOTHING, total) } : line;
          lines.push(added);
          spent = plus(spent ?? NOTHING, added);
        }
        if (posting.entry) entries.push(posting.entry);
        moved.set(id, { ...this.markOf(posting), spent });
      }
      if (moved.size === 0) return undefined;
      const [sums, team_sums] = await Promise.all([this.sumsWith(org, lines), this.teamSumsWith(org, lines)]);
      entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
      return { entries, sums, team_sums, marks: [...moved.values()] };
    });
  }

  /** Drops the commits before a time. The sums and marks that only they hold are first booked again. */
  async trim(org: string, beforeMs: number): Promise<void> {
    const { events, views } = this.env;
    const { version: end } = await this.catchUp(org);
    for (;;) {
      const page = await readLedger(this.env, org, 0);
      const old = page.filter(({ head }) => head.at_ms < beforeMs && head.version <= end);
      const last = old.at(-1)?.head.version;
      if (last === undefined) return;

      const all = <Part extends keyof Booking>(part: Part): Booking[Part][number][] =>
        old.flatMap<Booking[Part][number]>(({ booked }) => booked[part]);
      const refusals = all('marks').filter(({ id }) => id.startsWith(`${refusalStream.category}/`));
      const kept = all('marks').filter(({ id }) => !id.startsWith(`${refusalStream.category}/`));
      for (const { id, version } of refusals) {
        const [category = '', key = ''] = id.split('/');
        await events.dropThrough({ org, category, key, version });
      }
      await this.append(org, async () => ({
        entries: [],
        sums: await this.unchangedSince(last, sumsView as View<Sum>, org, all('sums')),
        team_sums: await this.unchangedSince(last, teamSumsView, org, all('team_sums')),
        marks: await this.unchangedSince(last, marksView, org, kept),
      }));
      await views.remove(entriesView, refsOf(org, all('entries')));
      await views.remove(marksView, refsOf(org, refusals));
      await events.dropThrough({ ...ledgerOf(org), version: last });
    }
  }

  private append(org: string, decide: () => Promise<Booking | undefined>): Promise<void> {
    const { events, bus, clock, metrics } = this.env;
    return this.turns.take(org, async () => {
      for (;;) {
        const head = await this.catchUp(org);
        const booking = await decide();
        if (!booking) return;
        const commit = commitAfter(org, head, booking, clock.now());
        announceWrite(this.env, commit.category);
        if ((await events.append(commit)) === 'conflict') continue;
        metrics.commits.inc({ category: commit.category });
        await this.apply(org, bookedIn(commit));
        return bus.publish(commit);
      }
    });
  }

  private async apply(org: string, page: Booked[]): Promise<Head> {
    const { views } = this.env;
    const rows = page.map(({ head, booked }) => rowsOfBooking(org, head, booked));
    await Promise.all(
      ledgerViews.map((view, at) =>
        views.put<AnyRow['body']>(
          view,
          rows.flatMap((byView) => byView[at] ?? []),
        ),
      ),
    );
    const head = page.at(-1)?.head ?? EMPTY;
    await views.put(headsView, [headRow(org, head)]);
    return head;
  }

  private markOf(posting: Posting): Mark {
    const discard_after_ms = posting.isLast ? this.env.clock.now() + KEEP_LAST_MARK_MS : undefined;
    return { id: markIdOf(posting), version: posting.version, discard_after_ms };
  }

  private async sumsWith(org: string, lines: SpendLine[]): Promise<Sum[]> {
    const added = lines.map((line) => ({ ...line, id: groupIdOf(line) }));
    const sums = await this.bodies(
      sumsView as View<Sum>,
      org,
      added.map(({ id }) => id),
    );
    for (const line of added) sums.set(line.id, plus(line, sums.get(line.id) ?? NOTHING));
    return [...sums.values()];
  }

  private async teamSumsWith(org: string, lines: SpendLine[]): Promise<TeamSum[]> {
    const added = lines.flatMap(({ team, day, cost_micro_usd }) =>
      team === null
        ? []
        : PERIODS.map((period) => ({ id: teamSpendId(team, period, Date.parse(day)), cost_micro_usd })),
    );
    const sums = await this.bodies(
      teamSumsView,
      org,
      added.map(({ id }) => id),
    );
    for (const { id, cost_micro_usd } of added)
      sums.set(id, { id, cost_micro_usd: cost_micro_usd + (sums.get(id)?.cost_micro_usd ?? 0) });
    return [...sums.values()];
  }

  private async bodies<Body>(view: View<Body>, org: string, ids: string[]): Promise<Map<string, Body>> {
    const rows = await this.env.views.get(
      view,
      ids.map((id) => ({ org, id })),
    );
    return new Map(rows.map(({ id, body }) => [id, body]));
  }

  private async unchangedSince<Body extends { id: string }>(
    version: number,
    view: View<Body>,
    org: string,
    bodies: Body[],
  ): Promise<Body[]> {
    const rows = await this.env.views.get(view, refsOf(org, bodies));
    return rows.filter((row) => row.version <= version).map(({ body }) => body);
  }
}

type TeamSum = LedgerEvent['team_sums'][number];
const teamSumsView: View<TeamSum> = teamSpendView;
const PERIODS = ['day', 'month'] as const;

function refsOf(org: string, bodies: { id: string }[]): { org: string; id: string }[] {
  return bodies.map(({ id }) => ({ org, id }));
}

/** Whatever the clocks say, it is dated no earlier than the commit before it and its own entries. */
function commitAfter(org: string, head: Head, booking: Booking, nowMs: number): Commit<LedgerEvent> {
  const timeOf = (entry: AuditEntry | undefined): number => (entry ? Date.parse(entry.at) : nowMs);
  const at_ms = Math.max(nowMs, head.at_ms, timeOf(booking.entries.at(-1)));
  const late_ms = Math.max(head.late_ms, at_ms - timeOf(booking.entries[0]));
  const events: LedgerEvent[] = [{ type: 'Booked', ...booking, late_ms }];
  return {
    ...ledgerOf(org),
    version: head.version + 1,
    id: randomUUID(),
    schema_version: schemaVersionOf(ledgerStream, events),
    at_ms,
    actor: SYSTEM_ACTOR,
    events,
  };
}
