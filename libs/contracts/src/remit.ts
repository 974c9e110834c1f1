import { type Claimer, type HarnessNames, isOfHarness } from './eligibility.ts';
import type { Caller } from './identity.ts';
import { entryFor } from './runners/projects.ts';
import { reaches, reachWith } from './teams.ts';
import { isBound, type WorkBinding } from './work-binding.ts';

/** The work that a claimer is allowed, whatever it asks for. A part that is left out bars nothing. */
export interface Remit extends WorkBinding {
  teams?: readonly string[];
  /** The teams of each of a runner's projects, or null for one that serves all. */
  project_teams?: Record<string, string[] | null>;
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

export function remitOf(caller: Caller, role: 'worker' | 'runner' = 'worker'): Remit {
  return { ...caller.work, teams: reachWith(caller, [role]).teams };
}

/** An outside agent is what it declares, within what its token may claim. */
export function workerClaimer(
  caller: Caller,
  declared: Pick<Claimer, 'agent_id' | 'role' | 'harness' | 'capabilities' | 'model'>,
): Claimer {
  const { agent_id, role, harness, capabilities, model } = declared;
  return {
    principal: caller.principal,
    agent_id,
    role,
    harness,
    capabilities,
    model,
    remit: remitOf(caller),
  };
}

export function covers(remit: Remit | undefined, work: Belonging & { role?: string }): boolean {
  if (!remit) return true;
  const { harnesses, roles, project_teams = {} } = remit;
  const { team, project, role = '' } = work;
  const entry = project === undefined ? undefined : entryFor(Object.keys(project_teams), project);
  const teams = entry === undefined ? undefined : (project_teams[entry] ?? undefined);
  if (!reaches(remit, team) || !reaches({ teams }, team)) return false;
  if (work.harness_id === undefined) return !isBound(remit);
  return (harnesses?.some((each) => isOfHarness(each, work)) ?? true) && (roles?.includes(role) ?? true);
}
