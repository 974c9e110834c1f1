import {
  type EndedThing,
  erasureMethods,
  type FiringRow,
  firingOutcome,
  firingsView,
  type RetainedCategory,
  type SessionListing,
  sessionsView,
  sortByTime,
} from '@synod/contracts';
import {
  type Environment,
  fromStore,
  handleMethod,
  inBatches,
  type ListQuery,
  type Route,
  type View,
} from '@synod/eventing';
import type { Projector } from './projecting.ts';
import type { Projection } from './projection.ts';
import { artifactProjection, artifactsView } from './projections/artifacts.ts';
import { NO_PARENT, runsView } from './projections/run-rows.ts';
import { tasksView } from './projections/tasks.ts';

const PAGE_ROWS = 500;

type Page = { ended: EndedThing[]; next_cursor: string | null };
type Request = { org: string; category: RetainedCategory; before_ms: number; cursor?: string };

/** What an erasure needs of the views. */
export function erasureRoutes(env: Environment, projectors: Map<Projection, Projector>): Route[] {
  return [
    handleMethod(erasureMethods.artifactsOf, async ({ org, run_ids }) => {
      await fromStore(env.log, (projectors.get(artifactProjection) as Projector).sweep());
      const keys: string[] = [];
      await inBatches(run_ids, async (any) => {
        let after: string | undefined;
        do {
          const query = { org, where: { run_id: { any } }, after, limit: PAGE_ROWS };
          const rows = await fromStore(env.log, env.views.list(artifactsView, query));
          keys.push(...rows.map(({ id }) => id));
          after = rows[PAGE_ROWS - 1]?.sort;
        } while (after !== undefined);
      });
      return { keys };
    }),

    handleMethod(erasureMethods.eraseRows, async ({ heads }) => {
      for (const [{ kind }, projector] of projectors) {
        const own = heads.filter(({ category }) => category === kind.category);
        if (own.length > 0) await fromStore(env.log, projector.reach(own));
      }
      return {};
    }),

    handleMethod(erasureMethods.listEnded, (request) => listEnded(env, request)),
  ];
}

function listEnded(env: Environment, { org, category, before_ms, cursor }: Request): Promise<Page> {
  /** Each of these views is sorted by a time that is no later than the thing's end. */
  async function page<Body extends { team?: string }>(
    view: View<Body>,
    where: ListQuery<Body>['where'],
    endOf: (body: Body) => number,
  ): Promise<Page> {
    const below = sortByTime(Math.max(0, before_ms), '');
    const rows = await fromStore(
      env.log,
      env.views.list(view, { org, where, below, after: cursor, limit: PAGE_ROWS }),
    );
    const things = rows.map(({ id, body }) => ({ key: id, team: body.team, ended_at_ms: endOf(body) }));
    return {
      ended: things.filter(({ ended_at_ms }) => ended_at_ms < before_ms),
      next_cursor: rows[PAGE_ROWS - 1]?.sort ?? null,
    };
  }
  const endOf = ({ ended_at }: { ended_at: string | null }): number =>
    ended_at === null ? Number.POSITIVE_INFINITY : Date.parse(ended_at);

  switch (category) {
    case 'run':
      return page(runsView, { parent: NO_PARENT }, endOf);
    case 'task':
      return page(tasksView, {}, endOf);
    case 'firing':
      return page<FiringRow>(firingsView, { outcome: { any: firingOutcome.options } }, ({ firing }) =>
        endOf({ ended_at: firing?.at ?? null }),
      );
    case 'session':
      return page<SessionListing>(
        sessionsView,
        { standing: { any: ['closed', 'gone'] } },
        ({ last_at_ms }) => last_at_ms,
      );
  }
}
