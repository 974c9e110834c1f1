import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Variables } from '../process/index.ts';
import { ConfigError, parseSettings } from './parse.ts';
import { type RunnerSettings, settingsSchema } from './schema.ts';

export interface RunnerConfig {
  /** Null for a runner on the defaults. */
  path: string | null;
  settings: RunnerSettings;
  /** Whether the file now holds something else than was loaded. */
  hasChanged(): Promise<boolean>;
}

export async function loadConfig(
  path: string | undefined,
  { variables, homeDir }: { variables: Variables; homeDir: string },
): Promise<RunnerConfig> {
  if (path === undefined)
    return { path: null, settings: settingsSchema.parse({}), hasChanged: async () => false };
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw new ConfigError(`Cannot read the config ${path} (${error.code}). Check the path after --config.`);
  });
  const settings = parseSettings(bytes, path, variables);
  makePathsAbsolute(settings, (written) =>
    /^~(\/|$)/.test(written) ? join(homeDir, written.slice(1)) : resolve(dirname(path), written),
  );
  return {
    path,
    settings,
    hasChanged: () =>
      readFile(path).then(
        (now) => !now.equals(bytes),
        () => true,
      ),
  };
}

/** A config means the same from whichever folder the runner is started. */
function makePathsAbsolute(settings: RunnerSettings, absolute: (path: string) => string): void {
  const ifLocal = (word: string): string => (/^(~|\.\.?)\//.test(word) ? absolute(word) : word);
  settings.allowed_workspaces = settings.allowed_workspaces.map(absolute);
  settings.commits.signing_key &&= absolute(settings.commits.signing_key);
  for (const project of Object.values(settings.projects)) {
    project.workspace &&= absolute(project.workspace);
    project.repo &&= ifLocal(project.repo);
  }
  for (const { sandbox } of [settings, ...Object.values(settings.projects)]) {
    if (!sandbox) continue;
    sandbox.allow_read = sandbox.allow_read.map(absolute);
    sandbox.allow_write = sandbox.allow_write.map(absolute);
  }
  for (const agent of [...Object.values(settings.executors), ...Object.values(settings.subagents)]) {
    if (agent.path?.includes('/')) agent.path = absolute(agent.path);
    agent.command &&= agent.command.map(ifLocal);
  }
  for (const { mcp_servers = {} } of Object.values(settings.executors))
    for (const server of Object.values(mcp_servers)) server.command &&= server.command.map(ifLocal);
}
