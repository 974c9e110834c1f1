import type { SandboxMode } from '@synod/contracts';
import { ConfigError, loadConfig, type RunnerConfig } from '@synod/runner';
import { CommandError } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';

/** What a command line says of a runner. */
export interface RunnerFlags {
  config?: string;
  sandbox?: SandboxMode;
}

export async function readRunnerConfig(
  invocation: Invocation,
  { config: path, sandbox }: RunnerFlags,
): Promise<RunnerConfig> {
  try {
    const config = await loadConfig(path, invocation);
    if (sandbox) config.settings.sandbox.mode = sandbox;
    return config;
  } catch (error) {
    return explainConfig(error);
  }
}

export function explainConfig(error: unknown): never {
  throw error instanceof ConfigError ? new CommandError(error.message) : error;
}
