import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { abridged, entryFor, notFound, Refusal, reaches } from '@synod/contracts';
import { findProgram } from '../process/index.ts';
import { unusable } from './failure.ts';
import { type Git, isOnThisMachine, LFS_FILTER, withoutCredentials } from './git.ts';
import { contains } from './paths.ts';
import { isOnlyOnForge, type ProjectConfig, projectKey } from './project.ts';
import { newScratchPath, sweepScratch } from './scratch.ts';
import { FolderTurns } from './turns.ts';

interface WorkspacesOptions {
  git: Git;
  projects: Readonly<Record<string, ProjectConfig>>;
  allowed: readonly string[];
  stateFolder: string;
}

interface WorkspaceRequest {
  project?: string;
  workspace?: string;
  /** Whose work is to be done there: null for work without a team. Left out, the runner itself asks. */
  team?: string | null;
}

/** The folders that a runner lets agents work in. */
export class Workspaces {
  private readonly allowed: Set<string>;
  private readonly cloning = new FolderTurns();

  constructor(private readonly options: WorkspacesOptions) {
    this.allowed = new Set(options.allowed);
  }

  /** Where a project is, or will be once it is cloned. */
  folderOf(name: string): string {
    const project = this.project(name);
    return project.workspace ?? join(this.options.stateFolder, 'clones', projectKey(name, project));
  }

  project(name: string): ProjectConfig {
    const { projects } = this.options;
    const entry = Object.hasOwn(projects, name) ? name : entryFor(Object.keys(projects), name);
    const project = entry === undefined ? undefined : projects[entry];
    if (project !== undefined) return project;
    const known = Object.keys(projects).join(', ') || 'none';
    const hint = `This runner's projects: ${known}. Name one, or add it under \`projects\` in the runner's config.`;
    throw notFound('project', abridged(name), hint);
  }

  /** Allows one more folder, and gives its real path. */
  async allow(folder: string): Promise<string> {
    const real = await followLinks(folder);
    if (contains(real, await followLinks(homedir()))) {
      throw notAllowed(
        `${real} is too wide to be a workspace: it holds the whole home folder.`,
        "Start in a project's folder, or list folders under `allowed_workspaces` in the runner's config.",
      );
    }
    this.allowed.add(real);
    return real;
  }

  /** The real path of the folder that a request names. */
  async resolve({ project, workspace = '.', team }: WorkspaceRequest, signal?: AbortSignal): Promise<string> {
    if (project !== undefined && isOnlyOnForge(this.project(project))) {
      throw notAllowed(
        `The project ${abridged(project)} is only on a forge, and has no folder.`,
        "Start a run on it, or give it a `workspace` or a `repo` in the runner's config.",
      );
    }
    const names = Object.keys(this.options.projects).filter((name) => !isOnlyOnForge(this.project(name)));
    const barred = names.filter((name) => team !== undefined && !reaches(this.project(name), team));
    if (project !== undefined && barred.includes(project)) throw forOtherTeams(`The project ${project}`);
    const own = await this.realFolders(
      project === undefined ? names.filter((name) => !barred.includes(name)) : [project],
    );
    const roots =
      project === undefined ? [...(await Promise.all([...this.allowed].map(followLinks))), ...own] : own;
    if (project === undefined && !isAbsolute(workspace)) {
      throw notAllowed(
        `The workspace ${JSON.stringify(abridged(workspace))} is relative, and no project is named.`,
        `Pass \`project\`, or an absolute path. ${offered(roots)}`,
      );
    }
    if (project !== undefined) await this.clone(project, signal);
    const asked = resolve(project === undefined ? '/' : this.folderOf(project), workspace);
    const real = await followLinks(asked);
    // Checked before existence, so that a refusal tells nothing of what lies outside.
    if (!roots.some((root) => contains(root, real))) throw outside(asked, project, roots);
    // An allowed folder may hold a project, but a folder may also be two teams' under two names.
    const others = (await this.realFolders(barred)).filter((folder) => !own.includes(folder));
    const isOwn = (folder: string): boolean =>
      own.some((root) => contains(folder, root) && contains(root, real));
    if (others.some((folder) => contains(real, folder) || (contains(folder, real) && !isOwn(folder))))
      throw forOtherTeams(`The workspace ${abridged(asked)}, or a part of it,`);
    if (!(await stat(real).catch(() => undefined))?.isDirectory()) {
      throw notAllowed(
        `The workspace ${abridged(asked)} does not exist on the runner, or is not a folder.`,
        "Create the folder, or correct `workspace` in the call or in the runner's config.",
      );
    }
    return real;
  }

  private realFolders(projects: string[]): Promise<string[]> {
    return Promise.all(projects.map((name) => followLinks(this.folderOf(name))));
  }

  private async clone(name: string, signal?: AbortSignal): Promise<void> {
    const { repo } = this.project(name);
    if (repo === undefined) return;
    const folder = this.folderOf(name);
    await this.cloning.during(folder, name, signal, async () => {
      if (!existsSync(folder)) await cloneWhole(this.options.git, repo, folder, signal);
    });
  }
}

/** The clone appears in one rename, so a runner that dies meanwhile leaves no half of a project. */
async function cloneWhole(git: Git, repo: string, folder: string, signal?: AbortSignal): Promise<void> {
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  await sweepScratch(dirname(folder));
  const partial = newScratchPath(dirname(folder));
  try {
    const config = {
      // The submodules of a repository on this machine may lie beside it.
      ...(isOnThisMachine(repo) && { 'protocol.file.allow': 'always' }),
      ...(findProgram('git-lfs', git.environment) && LFS_FILTER),
    };
    const kept = Object.entries(config).filter(([key]) => key in LFS_FILTER);
    const options = ['--quiet', '--recurse-submodules', ...kept.map((pair) => `--config=${pair.join('=')}`)];
    const clone = await git.attempt(['clone', ...options, '--', repo, partial], {
      asUser: true,
      config,
      signal,
    });
    if (clone.exitCode !== 0) {
      throw unusable(
        `${withoutCredentials(repo)} could not be cloned. Check the project's \`repo\` and the runner's git credentials. git said: ${clone.stderr}`,
      );
    }
    await rename(partial, folder);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

/** Resolves the links in as much of the path as exists. */
async function followLinks(path: string): Promise<string> {
  const missing: string[] = [];
  for (let rest = resolve(path); ; rest = dirname(rest)) {
    const real = await realpath(rest).catch(() => undefined);
    if (real !== undefined || rest === dirname(rest)) return join(real ?? rest, missing.reverse().join('/'));
    missing.push(basename(rest));
  }
}

function outside(asked: string, project: string | undefined, roots: string[]): Refusal {
  const subject = `The workspace ${abridged(asked)}, with its links resolved, lies outside`;
  return project === undefined
    ? notAllowed(
        `${subject} the runner's projects and allowed folders.`,
        `${offered(roots)} To allow another, add it to \`allowed_workspaces\` in the runner's config.`,
      )
    : notAllowed(`${subject} the project ${project}.`, `Give a \`workspace\` inside ${roots[0]}.`);
}

function forOtherTeams(subject: string): Refusal {
  return notAllowed(
    `${subject} is kept for other teams.`,
    "Choose another, or add your team to the project's `teams` in the runner's config.",
  );
}

function offered(roots: string[]): string {
  return `Allowed folders: ${[...new Set(roots)].join(', ') || 'none'}.`;
}

function notAllowed(message: string, hint: string): Refusal {
  return new Refusal('workspace.not_allowed', message, hint);
}
