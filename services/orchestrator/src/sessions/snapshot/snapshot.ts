import {
  type Call,
  canonicalJson,
  type Input,
  isoTime,
  type Output,
  reachOf,
  type SessionNotification,
  type SessionSnapshot,
  sessionIdOf,
  type snapshotSessions,
  teamFilter,
} from '@synod/contracts';
import { authorOf } from '@synod/eventing';
import { type JobTarget, ownJob } from '../../jobs.ts';
import { afresh, ifMissing, type Sessions } from '../sessions.ts';
import type { Notification, Session } from '../state/session.ts';
import type { Break, TranscriptEntry } from '../state/transcript.ts';
import type { Stamps } from './marks.ts';
import { type Cursor, cursorText, firstPage, parseCursor, select } from './selection.ts';
import { shorten } from './shorten.ts';

type Request = Input<typeof snapshotSessions>;

/** How far the caller has read. */
interface Since {
  seq: number;
  stamps?: Stamps;
}

/** One session's part in a snapshot. */
interface Share {
  key: string;
  target: JobTarget;
  session: Session;
  stamp: number;
  entries: TranscriptEntry[];
  breaks: Break[];
}

export async function takeSnapshot(
  sessions: Sessions,
  request: Request,
  call: Call,
): Promise<Output<typeof snapshotSessions>> {
  const { org, principal } = call.caller;
  const cursor = parseCursor(request.cursor);
  const { server_id, stamps } = await sessions.marks.recall(org, principal, request.since);
  const reset = (request.server_id ?? server_id) !== server_id;
  const since: Since = reset ? { seq: 0 } : { seq: request.since ?? 0, stamps };

  const { shares, page, next, shown } = await afresh(async () => {
    const shares = await sharesOf(sessions, request, call, since, cursor);
    const { page, next } = firstPage(shares, request.limit);
    const shown = await Promise.all(page.map((share) => show(sessions, share, request.simplify)));
    return { shares, page, next, shown };
  });
  const seq = cursor?.seq ?? (await seqOf(sessions, request, call, since, shares));
  if (request.ack) await Promise.all(page.map((share) => acknowledge(sessions, share, call)));
  return { server_id, seq, reset, sessions: shown, next_cursor: next ? cursorText({ seq, ...next }) : null };
}

/** A session that the caller follows comes once more when it has closed, with its last items. */
async function sharesOf(
  sessions: Sessions,
  request: Request,
  call: Call,
  since: Since,
  cursor: Cursor | undefined,
): Promise<Share[]> {
  const { caller } = call;
  const shareOf = (id: string): Promise<Share> => {
    const target = ownJob('session', call, id);
    const { key } = target;
    const afterStamp = since.stamps ? (since.stamps[key] ?? 0) : since.seq;
    const range = { afterStamp, fromIndex: cursor?.key === key ? cursor.index : 0, count: request.limit + 1 };
    return sessions.look(target, (session, { stamp, transcript }) => {
      const entries = select(transcript, request, range);
      // A session's first page has them all, and `last` asks for none from before its items.
      const from = request.last === undefined ? 0 : (entries[0]?.index ?? transcript.length - 1);
      const breaks = range.fromIndex > 0 ? [] : transcript.breaksAfter(afterStamp, from);
      return { key, target, session, stamp, entries, breaks };
    });
  };
  if (request.session !== undefined) return [await shareOf(request.session)];

  const followed = Object.keys(since.stamps ?? {});
  const open = await sessions.listings.open(caller.org, {
    started_by: caller.principal,
    team: teamFilter(reachOf(call)),
  });
  const begun = cursor && (await sessions.marks.recall(caller.org, caller.principal, cursor.seq)).stamps;
  const keys = new Set([...followed, ...Object.keys(begun ?? {}), ...open.map(({ key }) => key)]);
  const left = [...keys].filter((key) => key >= (cursor?.key ?? '')).sort();
  const shares = await Promise.all(left.map((key) => shareOf(sessionIdOf(key)).catch(ifMissing)));
  return shares.flatMap((share) => share ?? []);
}

async function seqOf(
  { marks }: Sessions,
  { session: only }: Request,
  { caller }: Call,
  since: Since,
  shares: Share[],
): Promise<number> {
  if (only !== undefined) return shares[0]?.stamp ?? 0;
  const open = shares.filter(({ session }) => !session.closed);
  const stamps = Object.fromEntries(open.map(({ key, stamp }) => [key, stamp]));
  if (since.stamps && canonicalJson(stamps) === canonicalJson(since.stamps)) return since.seq;
  return marks.keep(caller.org, caller.principal, stamps);
}

async function show(
  sessions: Sessions,
  { target, session, entries, breaks }: Share,
  simplify: boolean,
): Promise<SessionSnapshot> {
  const view = sessions.viewOf(target, session);
  const [summary, items] = await Promise.all([view.summary(), view.items(entries)]);
  return {
    ...summary,
    items: items.map((item) => shorten(item, simplify)),
    ...(breaks.length > 0 && { broken_turns: await view.brokenTurns(breaks) }),
    notifications: session.notifications.map(notificationOf),
  };
}

function notificationOf({ at_ms, outcome, request }: Notification): SessionNotification {
  const at = isoTime(at_ms);
  if (!request) return { type: 'turn_ended', at, outcome };
  return {
    type: request.type === 'approval' ? 'approval_needed' : 'question_needed',
    at,
    item_id: request.id,
  };
}

/** One that came after the look stays. */
async function acknowledge(sessions: Sessions, { target, session }: Share, call: Call): Promise<void> {
  if (session.notifications.length === 0) return;
  await sessions
    .change(target, authorOf(call), () => [{ type: 'NotificationsAcked', through_version: session.version }])
    .catch(ifMissing);
}
