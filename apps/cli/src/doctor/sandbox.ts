import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type FoundExecutors, openSandbox, type RunnerConfig, withdrawUnconfined } from '@synod/runner';
import type { Invocation } from '../invocation.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

/** Tries the sandbox as a runner would, and takes out of `found` the agents whose own sandbox does not work. */
export async function checkSandbox(
  { variables, homeDir }: Invocation,
  config: RunnerConfig,
  found: FoundExecutors,
): Promise<Finding> {
  const stateFolder = await mkdtemp(join(tmpdir(), 'synod-doctor-'));
  const guarded = { home: homeDir, secrets: [], programs: [] };
  try {
    const sandbox = await openSandbox({ config, host: { variables, secrets: [] }, stateFolder, guarded });
    if (sandbox.problem) {
      const { message, hint, isFatal } = sandbox.problem;
      return isFatal
        ? problem('sandbox', message, hint)
        : warning('sandbox', `${message} It would take no work.`, hint);
    }
    await withdrawUnconfined(found, sandbox);
    if (sandbox.mode !== 'off')
      return ok('sandbox', `bubblewrap works, and agents are confined as ${sandbox.mode}.`);
    if (config.settings.contained) return ok('sandbox', "Only the runner's container confines agents.");
    const message = "The sandbox is off, so agents can read Synod's tokens.";
    return warning('sandbox', message, 'Choose the mode basic or strict.');
  } finally {
    await rm(stateFolder, { recursive: true, force: true });
  }
}
