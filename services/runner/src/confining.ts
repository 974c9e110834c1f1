import { mkdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { RunnerConfig } from './config/load.ts';
import type { Host } from './process/index.ts';
import { checkSandbox, Sandbox } from './sandbox/index.ts';
import { Git, Workspaces } from './workspace/index.ts';
import { newScratchPath, sweepScratch } from './workspace/scratch.ts';

export interface ConfiningOptions {
  config: RunnerConfig;
  host: Host;
  /** Holds clones, checkouts, snapshots, change sets and threads. */
  stateFolder: string;
  /** What no agent may read besides that folder and the config, and the programs that none may change. */
  guarded: { home: string; secrets: string[]; programs: string[] };
}

/** Finds out what this machine can give. The sandbox's `problem` says if that is less than the config asks. */
export async function openSandbox({
  config,
  host,
  stateFolder,
  guarded,
}: ConfiningOptions): Promise<Sandbox> {
  const { settings } = config;
  const check = await checkSandbox(settings, host);
  const git = new Git(host.variables);
  const workspaces = new Workspaces({ git, projects: settings.projects, allowed: [], stateFolder });
  const scratch = newScratchPath(join(stateFolder, 'scratch'));
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  await sweepScratch(dirname(scratch));
  const path = config.path && (await realpath(config.path).catch(() => undefined));
  return new Sandbox({
    settings,
    check,
    host,
    guarded: {
      ...guarded,
      secrets: [...guarded.secrets, stateFolder, settings.commits.signing_key ?? []].flat(),
      config: path ? { path, isTracked: await isTracked(git, path) } : undefined,
    },
    scratchFolder: await realpath(scratch),
    folderOf: (project) => workspaces.folderOf(project),
  });
}

function isTracked(git: Git, path: string): Promise<boolean> {
  return git.run(['ls-files', '--error-unmatch', '--', path], { cwd: dirname(path) }).then(
    () => true,
    () => false,
  );
}
