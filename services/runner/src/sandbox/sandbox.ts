import { relative } from 'node:path';
import { entryFor, type SandboxMode } from '@synod/contracts';
import type { Host } from '../process/index.ts';
import { findBubblewrap } from './bubblewrap.ts';
import { Cell, type CellPlan } from './cell.ts';
import { type SandboxConfig, strictest } from './config.ts';
import { Denials } from './denials.ts';
import type { Guarded, Place } from './layout.ts';
import { isWithin, realPath } from './mounts.ts';

/** The part of a runner's config that concerns the sandbox. */
interface SandboxSettings {
  sandbox: SandboxConfig;
  contained: boolean;
  projects: Record<string, { sandbox?: SandboxConfig }>;
}

/** What a machine makes of those settings. */
interface SandboxCheck {
  /** The runner's own. A project's may be stricter. */
  mode: SandboxMode;
  /** The start of bubblewrap's command line. Empty if it is not needed, or with a problem. */
  command: string[];
  /** `isFatal`: a mode was named, so the runner must not start. Otherwise it starts, and takes no work. */
  problem?: { message: string; hint: string; isFatal: boolean };
}

export async function checkSandbox(settings: SandboxSettings, { variables }: Host): Promise<SandboxCheck> {
  const { mode = 'basic' } = settings.sandbox;
  const ofProjects = Object.values(settings.projects).map(({ sandbox }) => sandbox?.mode);
  const [named, needed] = [
    strictest('off', settings.sandbox.mode, ...ofProjects),
    strictest(mode, ...ofProjects),
  ];
  if (needed === 'off') return { mode, command: [] };
  const found = await findBubblewrap(variables, needed === 'strict');
  if ('command' in found) return { mode, ...found };
  if (named === 'off' && settings.contained) return { mode: 'off', command: [] };
  const others =
    named === 'off'
      ? 'choose --sandbox off, or set contained: true in the config of a runner whose container holds nothing but its own token'
      : 'name no mode but off in --sandbox and in the config, projects included';
  const problem = {
    message: `The runner cannot confine agents as the sandbox mode ${needed} asks, since ${found.cause}.`,
    hint: `${found.cure}, or ${others}. Then start the runner again.`,
    isFatal: named !== 'off',
  };
  return { mode, command: [], problem };
}

interface SandboxOptions {
  settings: SandboxSettings;
  check: SandboxCheck;
  host: Host;
  guarded: Guarded;
  /** Real. A hidden folder for this runner's short-lived files. */
  scratchFolder: string;
  /** Where a project is, or will be. */
  folderOf(project: string): string;
}

/** Confines all that a runner starts from a repository or a prompt. */
export class Sandbox {
  constructor(private readonly options: SandboxOptions) {}

  get mode(): SandboxMode {
    return this.options.check.mode;
  }

  /** With one, nothing may be started. */
  get problem(): SandboxCheck['problem'] {
    return this.options.check.problem;
  }

  get scratchFolder(): string {
    return this.options.scratchFolder;
  }

  /** What no agent may read. The runner reads outside the sandbox, so it must not hand these on either. */
  get hiddenPaths(): string[] {
    const { secrets, config } = this.options.guarded;
    const paths = config && !config.isTracked ? [...secrets, config.path] : secrets;
    return paths.map((path) => realPath(path) ?? path);
  }

  /** A folder is under the rules of every project that it lies in, whether or not the caller names one. */
  cell({ project, ...place }: Place & { project?: string | null }, denials = new Denials()): Cell {
    const { settings, check, host, guarded, scratchFolder, folderOf } = this.options;
    const holds = (name: string): boolean =>
      isWithin(place.folder, realPath(folderOf(name)) ?? folderOf(name));
    const entry = project ? entryFor(Object.keys(settings.projects), project) : undefined;
    const projects = Object.entries(settings.projects).filter(([name]) => name === entry || holds(name));
    const added = projects.flatMap(([, { sandbox }]) => sandbox ?? []);
    const all = [settings.sandbox, ...added];
    const policy = {
      mode: strictest(check.mode, ...added.map(({ mode }) => mode)),
      allow_hosts: all.flatMap(({ allow_hosts }) => allow_hosts),
      allow_read: all.flatMap(({ allow_read }) => allow_read),
      allow_write: all.flatMap(({ allow_write }) => allow_write),
    };
    const clones = projects.map(([name]) => realPath(folderOf(name)) ?? '');
    return new Cell({
      host,
      guarded: { ...guarded, programs: [...guarded.programs, ...check.command.slice(0, 1)] },
      policy,
      place,
      bubblewrap: this.bubblewrapFor(place, clones),
      isContained: settings.contained,
      scratchFolder,
      denials,
    });
  }

  private bubblewrapFor({ folder, made }: Place, projectFolders: string[]): CellPlan['bubblewrap'] {
    const { check, guarded } = this.options;
    if (check.problem) return { problem: `${check.problem.message} ${check.problem.hint}` };
    // The clone of a project lies among Synod's data too.
    const isOffLimits = (secret: string): boolean =>
      isWithin(folder, secret) &&
      !projectFolders.some((one) => isWithin(one, secret) && relative(secret, one));
    const secret = guarded.secrets.flatMap((path) => realPath(path) ?? []).find(isOffLimits);
    if (made || secret === undefined) return check.command;
    return { problem: `${secret} holds Synod's own data, which no agent may see. Work in another folder.` };
  }
}
