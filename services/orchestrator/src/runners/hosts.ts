import { win32 } from 'node:path';
import { isRefusal, locateWorkspace, Refusal, type RunnerProfile } from '@synod/contracts';
import type { Runners } from './runners.ts';

/** A folder as a caller named it, and the argument that it came in. */
export interface Folder {
  project: string | undefined;
  path: string;
  argument: string;
  /** The team that would work in it. */
  team: string | undefined;
}

/** A runner that has a folder, and its real path there. */
export interface RunnerFolder {
  runner: RunnerProfile;
  path: string;
}

/** Only a runner can resolve the links on its disk. Those with the most free slots come first. */
export async function findHosts(
  runners: Runners,
  org: string,
  holders: RunnerProfile[],
  folder: Folder,
): Promise<[RunnerFolder, ...RunnerFolder[]]> {
  const { project = null, path: workspace, team = null } = folder;
  if (project === null && !win32.isAbsolute(workspace)) throw notAbsolute(folder, holders);

  const answers = await Promise.allSettled(
    holders.map(async (runner) => ({
      runner,
      ...(await runners.ask(org, runner, locateWorkspace, { project, workspace, team })),
    })),
  );
  const hosts = answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : []));
  const [first, ...others] = hosts.sort((a, b) => b.free_slots - a.free_slots);
  if (first) return [first, ...others];
  const reasons: unknown[] = answers.flatMap((answer) =>
    answer.status === 'rejected' ? [answer.reason] : [],
  );
  throw reasons.find((reason) => !isRefusal(reason, 'runner.unavailable')) ?? reasons[0];
}

function notAbsolute({ path, argument }: Folder, runners: RunnerProfile[]): Refusal {
  const allowed = [...new Set(runners.flatMap(({ allowed_workspaces }) => allowed_workspaces))];
  const projects = [...new Set(runners.flatMap((runner) => runner.projects.map(({ name }) => name)))];
  return new Refusal(
    'input.invalid',
    `Without a project, ${argument} must be an absolute path, and ${JSON.stringify(path)} is not.`,
    `Name a project (${projects.join(', ') || 'none is on offer'}), or a path in an allowed folder (${allowed.join(', ') || 'none is on offer'}).`,
    { allowed, projects },
  );
}
