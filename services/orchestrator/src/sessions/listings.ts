import { everyTeamOf, type SessionListing, sessionIdOf, sessionRowOf, sessionsView } from '@synod/contracts';
import { type Environment, fromStore, type ListQuery, type Row, type View } from '@synod/eventing';
import { type JobTarget, jobTarget } from '../jobs.ts';
import type { Session } from './state/session.ts';

const PAGE = 500;
const view: View<SessionListing> = sessionsView;

type Query = Omit<ListQuery<SessionListing>, 'descending'>;

export function targetOf({ org, id }: Row<SessionListing>): JobTarget {
  return jobTarget('session', everyTeamOf(org), sessionIdOf(id));
}

/** Finds sessions, the latest active first. Their streams then say what is true of them. */
export class Listings {
  constructor(private readonly env: Environment) {}

  /** Should this fail, the projector writes the row. */
  async writeAhead(org: string, { key, version, listing }: Session): Promise<void> {
    const row = { org, id: key, version, ...sessionRowOf(key, listing) };
    await fromStore(this.env.log, this.env.views.put(view, [row])).catch(() => {});
  }

  page(query: Query): Promise<Row<SessionListing>[]> {
    return fromStore(this.env.log, this.env.views.list(view, { ...query, descending: true }));
  }

  async open(org: string, where: Query['where']): Promise<JobTarget[]> {
    const targets: JobTarget[] = [];
    let after: string | undefined;
    do {
      const rows = await this.page({ org, where: { ...where, standing: 'open' }, after, limit: PAGE });
      targets.push(...rows.map(targetOf));
      after = rows[PAGE - 1]?.sort;
    } while (after !== undefined);
    return targets;
  }
}
