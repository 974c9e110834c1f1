import { matchesPattern, type RepositoryQuery } from '@synod/contracts';
import type { Forge } from './adapters/forge.ts';

/** Forges tell neither names nor topics apart by their case. */
export async function listRepositories(forge: Forge, query: RepositoryQuery): Promise<string[]> {
  const prefix = `${query.owner.toLowerCase()}/`;
  const [topic, match] = [query.topic?.toLowerCase(), query.match?.toLowerCase() ?? '*'];
  // A repository is on two pages if another is made while they are read.
  const names = new Set<string>();
  for (const { name, topics, isArchived, isEmpty } of await forge.repositories()) {
    const whole = name.toLowerCase();
    if (isArchived || !whole.startsWith(prefix)) continue;
    if (topic !== undefined && !topics.some((each) => each.toLowerCase() === topic)) continue;
    if (
      !matchesPattern(match, whole.slice(prefix.length)) &&
      !(match.startsWith(prefix) && matchesPattern(match, whole))
    )
      continue;
    if (!(await isEmpty())) names.add(name);
  }
  return [...names].sort();
}
