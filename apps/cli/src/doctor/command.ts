import { findExecutors, unenforcedHosts } from '@synod/runner';
import { createLogger } from '@synod/telemetry';
import { CommandError, withoutCredentials } from '../command-error.ts';
import { defaultDataOf, type Invocation, unlessStopped } from '../invocation.ts';
import { DataFolder } from '../local/data-folder.ts';
import { type RunnerFlags, readRunnerConfig } from '../runner/config.ts';
import { readSettings } from '../settings.ts';
import { counted } from '../terminal/format.ts';
import { type Area, describeFinding, type Finding, ok, problem, warning } from './finding.ts';
import { checkAgents, checkFolders, checkGit, checkSubagents } from './machine.ts';
import { checkSandbox } from './sandbox.ts';
import { checkServers } from './servers.ts';

interface DoctorOptions extends RunnerFlags {
  data: string;
  json?: boolean;
}

/** Fails if it finds a problem, and not for a warning. */
export async function doctor(invocation: Invocation, options: DoctorOptions): Promise<void> {
  const checks = Promise.all([
    checkGit(invocation.variables),
    checkRunner(invocation, options).catch(asProblem('config', 'Correct the config.')),
    checkDeployment(invocation, options.data).catch(asProblem('settings', 'Correct or unset the variable.')),
  ]);
  const findings = (await unlessStopped(invocation.stop, checks))?.flat().map(masked);
  if (!findings) throw new CommandError('Interrupted.');

  const problems = findings.filter(({ status }) => status === 'problem').length;
  invocation.print(
    options.json
      ? JSON.stringify({ ok: problems === 0, findings }, null, 2)
      : findings.map(describeFinding).join('\n'),
  );
  if (problems > 0) throw new CommandError(`Found ${counted(problems, 'problem')}.`);
}

async function checkRunner(invocation: Invocation, flags: RunnerFlags): Promise<Finding[]> {
  const config = await readRunnerConfig(invocation, flags);
  const { settings, path } = config;
  const found = findExecutors({ ...settings, host: { variables: invocation.variables, secrets: [] } });
  return [
    ok('config', path ? `${path} is valid.` : 'No runner config was given, so the defaults hold.'),
    await checkSandbox(invocation, config, found),
    ...unenforcedHosts(settings).map(({ message, hint }) => warning('sandbox', message, hint)),
    ...checkAgents(settings, found),
    ...checkSubagents(settings, invocation.variables),
    ...(await checkFolders(settings, invocation.variables)),
  ];
}

async function checkDeployment(invocation: Invocation, data: string): Promise<Finding[]> {
  const { variables, version } = invocation;
  const settings = readSettings(variables);
  return checkServers({
    settings,
    variables,
    version,
    folder: new DataFolder(data),
    loginFolder: new DataFolder(defaultDataOf(invocation)),
    log: createLogger('error'),
  });
}

/** What cannot be read is one finding, and hides only the checks that depend on it. */
function asProblem(area: Area, fix: string): (error: unknown) => Finding {
  return (error) => {
    if (error instanceof CommandError) return problem(area, error.message, fix);
    throw error;
  };
}

/** People paste this output into bug reports. */
function masked(finding: Finding): Finding {
  return { ...finding, message: withoutCredentials(finding.message) };
}
