import { noneNamed } from '@synod/contracts';
import type { Environment, Match, Selection, View } from '@synod/eventing';
import { page } from './page.ts';

/** A slip is looked for among so many rows. */
export const ROWS_COMPARED = 1000;

/** A warning, if no row of the selection has a filter's value. The newest rows supply the name that may be meant. */
export async function unknownValue<Body>(
  env: Environment,
  view: View<Body>,
  selection: Selection<Body>,
  { field, value, lack }: { field: keyof Body; value: string | undefined; lack: string },
): Promise<string | undefined> {
  if (value === undefined) return undefined;
  const where = { ...selection.where, [field]: within(selection.where?.[field], value) };
  if ((await page(env, view, { ...selection, where, limit: 1 })).bodies.length > 0) return undefined;
  const { bodies } = await page(env, view, { ...selection, descending: true, limit: ROWS_COMPARED });
  return noneNamed(lack, value, [...new Set(bodies.flatMap((body) => body[field] ?? []).map(String))]);
}

/** A value never widens what the selection allows. */
function within(allowed: Match | undefined, value: string): Match {
  return typeof allowed === 'object' && 'any' in allowed
    ? { any: allowed.any.filter((one) => one === value) }
    : value;
}
