import { stat } from 'node:fs/promises';
import { isRefusal } from '@synod/contracts';
import { type FoundExecutors, findProgram, findSubagents, Git, type RunnerSettings } from '@synod/runner';
import { messageOf } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

type Variables = Invocation['variables'];
type Project = RunnerSettings['projects'][string];

/** The first with `merge-tree --write-tree`. */
const GIT_FOR_HARNESSES = '2.38';

export async function checkGit(variables: Variables): Promise<Finding> {
  const path = findProgram('git', variables);
  if (path === undefined) {
    return problem('git', 'git is not on PATH, and no task runs without it.', 'Install git.');
  }
  try {
    const version = (await new Git(variables).text(['--version'])).replace('git version ', '');
    if (version.localeCompare(GIT_FOR_HARNESSES, 'en', { numeric: true }) >= 0) {
      return ok('git', `git ${version} is at ${path}.`);
    }
    const message = `git ${version} serves tasks, but cannot merge the changes of a harness's steps.`;
    return warning('git', message, `Install git ${GIT_FOR_HARNESSES} or later.`);
  } catch (error) {
    return problem('git', messageOf(error), `Repair ${path}, or install git again.`);
  }
}

/** No agent is given a prompt, since that could cost money. */
export function checkAgents(settings: RunnerSettings, { executors, missing }: FoundExecutors): Finding[] {
  const defaults = [settings, ...Object.values(settings.projects)].map((one) => one.default_executor);
  const findings = [
    ...[...executors].map(([name, { path }]) => ok('agent', `${name} is at ${path}.`)),
    ...[...missing].map(([name, { message, hint, isConfigured }]) =>
      (isConfigured || defaults.includes(name) ? problem : warning)('agent', message, hint),
    ),
  ];
  if (executors.size > 0 || [...missing.values()].some(({ isWithdrawn }) => isWithdrawn)) return findings;
  const fix = 'Install one of the above, or add a command under executors in a runner config.';
  return [...findings, warning('agent', 'No agent is installed, so this machine cannot run tasks.', fix)];
}

/** A preset that is not installed goes unmentioned unless the config names it. */
export function checkSubagents({ subagents }: RunnerSettings, variables: Variables): Finding[] {
  const { profiles, get } = findSubagents({ subagents, host: { variables, secrets: [] } });
  return profiles.flatMap(({ name }) => {
    try {
      return [ok('agent', `The subagent ${name} is at ${get(name).path}.`)];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return name in subagents ? [problem('agent', error.message, error.hint)] : [];
    }
  });
}

export async function checkFolders(settings: RunnerSettings, variables: Variables): Promise<Finding[]> {
  const projects = Object.entries(settings.projects);
  return [
    ...(await Promise.all(
      settings.allowed_workspaces.map((path) => checkFolder('The allowed folder', path)),
    )),
    ...(await Promise.all(projects.map(([name, project]) => checkProject(name, project, variables)))),
    ...projects.flatMap(([name, project]) => checkSetup(name, project, variables)),
  ];
}

async function checkFolder(subject: string, path: string): Promise<Finding> {
  if ((await stat(path).catch(() => undefined))?.isDirectory())
    return ok('folder', `${subject} ${path} exists.`);
  const message = `${subject} ${path} does not exist, or is not a folder.`;
  return problem('folder', message, 'Create it, or correct the path in the config.');
}

const REMOTE_TIMEOUT_MS = 15_000;

async function checkProject(
  name: string,
  { workspace, repo, connection }: Project,
  variables: Variables,
): Promise<Finding> {
  if (workspace !== undefined) return checkFolder(`Project ${name}:`, workspace);
  if (repo === undefined)
    return ok('folder', `Project ${name} is fetched through the connection ${connection}.`);
  try {
    const call = { asUser: true, signal: AbortSignal.timeout(REMOTE_TIMEOUT_MS) };
    await new Git(variables).run(['ls-remote', '--', repo, 'HEAD'], call);
    return ok('folder', `Project ${name}: ${repo} can be cloned.`);
  } catch (error) {
    const message = `Project ${name}: ${repo} cannot be cloned. ${messageOf(error)}`;
    return problem(
      'folder',
      message,
      "Correct its repo in the config, or give this user's git access to it.",
    );
  }
}

/** A program with a relative path is the repository's own, and is only there in a checkout. */
function checkSetup(name: string, { setup: [program] = [] }: Project, variables: Variables): Finding[] {
  if (program === undefined || /^[^/]+\//.test(program) || findProgram(program, variables)) return [];
  const message = `Project ${name}: its setup program ${program} was not found.`;
  return [problem('folder', message, 'Install it, or correct setup in the config.')];
}
