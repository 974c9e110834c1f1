import { z } from 'zod';
import { type HarnessNames, isOfHarness } from './eligibility.ts';
import { name } from './fields.ts';
import type { Caller } from './identity.ts';

const names = z.array(name).min(1).max(100);

export const workBinding = z.strictObject({
  harnesses: names.optional().describe('Only work of the harnesses with these keys or ids.'),
  roles: names.optional().describe('Only work of these roles, as harnesses name them.'),
});
export type WorkBinding = z.infer<typeof workBinding>;

/** The work that a claimer is allowed, whatever it asks for. A part that is left out bars nothing. */
export interface Remit extends WorkBinding {
  teams?: string[];
  /** The teams of each of a runner's projects that does not serve all. */
  project_teams?: Record<string, string[]>;
}

/** Whose a work item or a job is, and where it is done. A job has no harness. */
export interface Belonging extends Partial<HarnessNames> {
  team?: string;
  project?: string;
}

export function belongingOf(
  run: HarnessNames & { team?: string; workspace?: { project: string } },
): Belonging {
  const { harness_id, harness_key, team, workspace } = run;
  return { harness_id, harness_key, team, project: workspace?.project };
}

/** Without `teams` it serves everyone. With them it serves no work that lacks a team. */
export function serves(teams: readonly string[] | undefined, team: string | undefined): boolean {
  return teams === undefined || (team !== undefined && teams.includes(team));
}

export function isBound({ harnesses, roles }: WorkBinding = {}): boolean {
  return harnesses !== undefined || roles !== undefined;
}

export function remitOf(caller: Caller): Remit {
  return { ...caller.work };
}

export function covers(remit: Remit | undefined, work: Belonging & { role: string }): boolean {
  if (!remit) return true;
  const { teams, harnesses, roles, project_teams = {} } = remit;
  const { team, project } = work;
  if (!serves(teams, team)) return false;
  if (project !== undefined && Object.hasOwn(project_teams, project) && !serves(project_teams[project], team))
    return false;
  if (work.harness_id === undefined) return !isBound(remit);
  return (harnesses?.some((each) => isOfHarness(each, work)) ?? true) && (roles?.includes(work.role) ?? true);
}

/** As in "the role fixer of the harness incident". */
export function describeBinding({ harnesses, roles }: WorkBinding): string {
  return [roles && `the role ${roles.join(' or ')}`, harnesses && `the harness ${harnesses.join(' or ')}`]
    .filter(Boolean)
    .join(' of ');
}
