import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import type { JsonObject, RunnerProfile, SubagentProfile } from '@synod/contracts';
import type { RunnerConfig } from './config/load.ts';
import type { RunnerSettings } from './config/schema.ts';
import type { findExecutors } from './executors/index.ts';
import { type Host, knownSecrets, Redactor } from './process/index.ts';
import { strictest } from './sandbox/config.ts';
import type { Sandbox } from './sandbox/index.ts';
import { withoutCredentials } from './workspace/git.ts';

/** Threads and change sets lie in the state folder on this machine, so those two are what a runner is known by. */
function runnerIdOf(name: string, config: RunnerConfig, stateFolder: string): string {
  const place = JSON.stringify([hostname(), stateFolder, name, config.path]);
  return `runner_${createHash('sha256').update(place).digest('hex').slice(0, 24)}`;
}

export function profileOf(
  { config, stateFolder, version }: { config: RunnerConfig; stateFolder: string; version: string },
  found: ReturnType<typeof findExecutors>,
  subagents: SubagentProfile[],
  { mode, problem }: Sandbox,
): RunnerProfile {
  const {
    name = hostname(),
    slots,
    capabilities,
    allowed_workspaces,
    lease_sec,
    ...settings
  } = config.settings;
  return {
    runner_id: runnerIdOf(name, config, stateFolder),
    name,
    version,
    slots,
    capabilities,
    executors: [...found.executors.keys()],
    missing_executors: [...found.missing].map(([name, { message, hint }]) => ({
      name,
      problem: `${message} ${hint}`,
    })),
    mcp_servers: [...found.executors.keys()].flatMap((executor) =>
      Object.keys(settings.executors[executor]?.mcp_servers ?? {}).map((server) => ({ executor, server })),
    ),
    subagents,
    default_executor: settings.default_executor ?? null,
    projects: Object.entries(settings.projects).map(([name, project]) => ({
      name,
      workspace: project.workspace ?? null,
      repo: project.repo === undefined ? null : withoutCredentials(project.repo),
      connection: project.connection,
      default_executor: project.default_executor ?? null,
      allow_commands: project.allow_commands,
      teams: project.teams,
      sandbox: strictest(mode, project.sandbox?.mode),
    })),
    allowed_workspaces: [...allowed_workspaces],
    sandbox: mode,
    sandbox_problem: problem ? `${problem.message} ${problem.hint}` : null,
    contained: settings.contained,
    lease_sec,
  };
}

/** Any variable or header may hold a secret, so only the names are shown. */
export function shownSettings(settings: RunnerSettings, host: Host): JsonObject {
  const text = JSON.stringify(settings, (key, value: unknown) => {
    if ((key === 'env' || key === 'headers') && typeof value === 'object') {
      return Object.fromEntries(Object.keys(value ?? {}).map((name) => [name, '[hidden]']));
    }
    return typeof value === 'string' ? withoutCredentials(value) : value;
  });
  return new Redactor(knownSecrets(host, host.variables)).json(JSON.parse(text)) as JsonObject;
}
