import {
  abridged,
  checkCursor,
  getSessionItem,
  getSessionOutput,
  getSessionProgress,
  getSessionStatus,
  listSessions,
  notFound,
  ownedFilters,
  pageOf,
  type SessionSummary,
  snapshotSessions,
  TIME_SORT_FORM,
} from '@synod/contracts';
import { handle, inBatches, mergedRows, type Route } from '@synod/eventing';
import type { JobTarget } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { targetOf } from '../listings.ts';
import { ifMissing } from '../sessions.ts';
import { takeSnapshot } from '../snapshot/snapshot.ts';
import { needsCaller, stateOf } from '../state/session.ts';
import { Visit } from '../visit.ts';

export function readingRoutes(orchestrator: Orchestrator): Route[] {
  const { sessions } = orchestrator;
  return [
    handle(getSessionStatus, async (input, ...rest) => {
      const visit = Visit.of(orchestrator, input, ...rest);
      await sessions.attend(
        visit.target,
        visit.wait,
        (session) => stateOf(session) !== 'OPENING' && needsCaller(session, session.turn?.number),
      );
      return visit.show((view) => view.status(sessions.isAttended(visit.target)));
    }),

    handle(getSessionProgress, (input, ...rest) =>
      Visit.of(orchestrator, input, ...rest).show(
        async (view) => (await view.progress()) ?? { plan: [], usage: null, title: null, commands: [] },
      ),
    ),

    handle(getSessionOutput, (input, ...rest) =>
      Visit.of(orchestrator, input, ...rest).show(async (view, { ending }) => ({
        output: ending ? (await view.endOf(ending)).output : '',
      })),
    ),

    handle(getSessionItem, (input, ...rest) => {
      const visit = Visit.of(orchestrator, input, ...rest);
      return visit.show(async (view) => {
        const entry = await sessions.look(visit.target, (_session, { transcript }) =>
          transcript.find(input.id),
        );
        const [item] = await view.items(entry ? [entry] : []);
        if (!item)
          throw notFound('item', abridged(input.id), "session.snapshot has the ids of a session's items.");
        return { item };
      });
    }),

    handle(snapshotSessions, (input, call) => takeSnapshot(sessions, input, call)),

    handle(listSessions, async ({ team, limit, cursor }, call) => {
      const query = { org: call.caller.org, after: checkCursor(cursor, TIME_SORT_FORM), limit: limit + 1 };
      const rows = await mergedRows(
        ownedFilters(call, team).map((where) =>
          sessions.listings.page({ ...query, where: { ...where, listed: 'yes' } }),
        ),
      );
      const { entries, next_cursor } = pageOf(rows, limit, ({ sort }) => sort);
      return { sessions: await summariesOf(orchestrator, entries.map(targetOf)), next_cursor };
    }),
  ];
}

async function summariesOf({ sessions }: Orchestrator, targets: JobTarget[]): Promise<SessionSummary[]> {
  const summaryOf = (target: JobTarget): Promise<SessionSummary | undefined> =>
    sessions.show(target, (view) => view.summary()).catch(ifMissing);
  const summaries: (SessionSummary | undefined)[] = [];
  await inBatches(targets, async (batch) => summaries.push(...(await Promise.all(batch.map(summaryOf)))));
  return summaries.flatMap((summary) => summary ?? []);
}
