import { isRepositoryName } from '../forges.ts';
import { matchesPattern } from '../patterns.ts';

export function isProjectPattern(name: string): boolean {
  return name.includes('*');
}

/**
 * Which of the names under a runner's `projects` governs a project: its own, or else the pattern that spells out
 * most of it. Only a repository's name matches a pattern, and in any case, since a forge ignores case.
 */
export function entryFor(names: readonly string[], project: string): string | undefined {
  if (!isProjectPattern(project) && names.includes(project)) return project;
  if (!isRepositoryName(project)) return undefined;
  const spelt = (name: string): number => name.replaceAll('*', '').length;
  return names
    .filter((name) => matchesPattern(name.toLowerCase(), project.toLowerCase()))
    .sort((a, b) => spelt(b) - spelt(a) || a.length - b.length || (a < b ? -1 : 1))[0];
}

/** The kinds of need whose subject is a project. */
const OF_A_PROJECT = /^(project|commands|strict|forge):(.+)$/s;
const PROJECT = 'project:';

/** Whether a runner meets a need of a run. What it offers for a project is what it offers for the governing entry. */
export function meets(offers: readonly string[], needed: string): boolean {
  const [, kind, project] = OF_A_PROJECT.exec(needed) ?? [];
  if (project === undefined) return offers.includes(needed);
  const names = offers.flatMap((offer) => (offer.startsWith(PROJECT) ? offer.slice(PROJECT.length) : []));
  const entry = entryFor(names, project);
  return (
    offers.includes(`${kind}:${entry ?? project}`) && (entry !== undefined || !isProjectPattern(project))
  );
}
