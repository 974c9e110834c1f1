import { isRefusal } from '@synod/contracts';
import {
  overHttp,
  type RunnerConfig,
  type RunnerOptions,
  type RunnerService,
  startRunner,
} from '@synod/runner';
import type { Logger, Tracer } from '@synod/telemetry';
import type { Invocation } from '../invocation.ts';
import type { DataFolder } from '../local/data-folder.ts';
import { explainConfig } from '../runner/config.ts';

interface LocalRunnerPlan {
  url: string;
  token: string;
  config: RunnerConfig;
  folder: DataFolder;
  /** The server's other tokens, which no agent may be handed or print. */
  secrets: string[];
  guarded: RunnerOptions['guarded'];
  log: Logger;
  tracer?: Tracer;
}

/** It is a client like any other runner. Without a config, it works where `synod dev` was started. */
export async function startLocalRunner(
  { variables, version, workingDir }: Invocation,
  { url, token, config, folder, secrets, guarded, log, tracer }: LocalRunnerPlan,
): Promise<RunnerService> {
  // Its folders are those of the person at the keyboard, who means the code as it is in the editor.
  for (const project of Object.values(config.settings.projects)) project.uncommitted ??= 'include';
  const runner = await startRunner({
    config,
    connection: overHttp(url, token),
    host: { variables, secrets: [token, ...secrets] },
    stateFolder: folder.path('runner'),
    guarded,
    version,
    log: log.child({ service: 'runner' }),
    tracer,
  }).catch(explainConfig);
  if (config.path === null) await allowUnlessTooWide(runner, workingDir);
  return runner;
}

/** A task in a folder that is too wide is refused later, with the folders that are allowed. */
export async function allowUnlessTooWide(runner: RunnerService, folder: string): Promise<void> {
  await runner.allow(folder).catch((error: unknown) => {
    if (!isRefusal(error, 'workspace.not_allowed')) throw error;
  });
}
