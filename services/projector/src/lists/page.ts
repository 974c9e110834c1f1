import { pageOf } from '@synod/contracts';
import {
  type Environment,
  fromStore,
  type ListQuery,
  mergedRows,
  type Row,
  type View,
} from '@synod/eventing';

/** A descending list may also take the rows that meet one of `orElse`. */
export async function page<Body>(
  env: Environment,
  view: View<Body>,
  query: ListQuery<Body>,
  ...orElse: ListQuery<Body>['where'][]
): Promise<{ bodies: Body[]; next_cursor: string | null }> {
  const list = (where: ListQuery<Body>['where']): Promise<Row<Body>[]> =>
    fromStore(env.log, env.views.list(view, { ...query, where, limit: query.limit + 1 }));
  const rows = await (orElse.length > 0 ? mergedRows([query.where, ...orElse].map(list)) : list(query.where));
  const { entries, next_cursor } = pageOf(rows, query.limit, ({ sort }) => sort);
  return { bodies: entries.map(({ body }) => body), next_cursor };
}
