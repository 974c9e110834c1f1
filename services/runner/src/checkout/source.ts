import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import type { GitCredential } from '@synod/contracts';
import { unusable, type WorkspaceFailure } from '../workspace/failure.ts';
import { type Git, isOnThisMachine, ONLY_READS } from '../workspace/git.ts';
import type { ProjectConfig } from '../workspace/project.ts';
import { isRepository } from '../workspace/snapshot/ignored.ts';
import { isIntact } from '../workspace/snapshot/scan.ts';

/** A repository of the user's, on this machine. */
export interface Local {
  /** The top of its files. A bare repository has none, and this is its own folder. */
  top: string;
  isBare: boolean;
  /** Holds its objects and refs, which linked worktrees share. */
  commonFolder: string;
  index: string;
  objectFormat: string;
  /** The user's git, in this repository. */
  git: Git;
}

/** Where the commits of a project, or of one of its submodules, come from. */
export interface Source {
  local?: Local;
  /** Their addresses by name, with `origin` first. */
  remotes: Map<string, string>;
  /** The user's git config, as it holds there. */
  config: Map<string, string>;
  /** Its address on the forge, which is among the remotes. */
  forge?: string;
  /** How to reach the remotes: what the repository's own config says, and the forge's credential. Never stored. */
  transport: Record<string, string>;
  /** False where a repository on another machine chose the address, which then may not be a path on this one. */
  mayBeLocal: boolean;
}

/** A submodule's entry in `.gitmodules`. */
export interface Declaration {
  name?: string;
  address?: string;
  update?: string;
}

/** None of these names a program. */
const TRANSPORT_KEY = /^(http\.|url\.|lfs\.(url|fetchinclude|fetchexclude)$|remote\..*\.lfsurl$)/;

export async function sourceOf(
  git: Git,
  { workspace, repo }: ProjectConfig,
  forge?: GitCredential,
): Promise<Source> {
  const local = workspace === undefined ? undefined : await openLocal(git.with(ONLY_READS), workspace);
  const source = await sourceAt(git, local, repo);
  return forge ? withForge(source, forge) : source;
}

/**
 * The credential goes to this one address: to no submodule, after no redirect and to no helper that would keep it.
 * Agents can write a folder's own git config, so nothing that it says of proxies or certificates holds then.
 */
function withForge(source: Source, { url, username, password }: GitCredential): Source {
  const remotes = new Map(source.remotes);
  if (![...remotes.values()].includes(url)) remotes.set(remotes.has('origin') ? 'forge' : 'origin', url);
  const transport = {
    ...Object.fromEntries(Object.entries(source.transport).filter(([key]) => key.startsWith('lfs.fetch'))),
    [`http.${url}.extraHeader`]: `Authorization: Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
    [`http.${url}.followRedirects`]: 'false',
    [`credential.${url}.helper`]: '',
  };
  return { ...source, remotes, transport, forge: url };
}

/** The project's folder within its repository. */
export async function subfolderOf({ local }: Source, { workspace }: ProjectConfig): Promise<string> {
  return local && !local.isBare && workspace ? relative(local.top, await realpath(workspace)) : '';
}

/** `address` is as `.gitmodules` has it, and the parent's own config may override it. */
export async function submoduleSource(
  git: Git,
  parent: Source,
  { path, name, address }: Declaration & { path: string },
): Promise<Source> {
  const base = originOf(parent) ?? '';
  const configured = parent.config.get(`submodule.${name}.url`);
  const local = parent.local && (await openSubmodule(git.with(ONLY_READS), parent.local, path));
  const source = await sourceAt(git, local, configured ?? (address && resolveAddress(base, address)));
  const mayBeLocal = local !== undefined || configured !== undefined || isOnThisMachine(base);
  return { ...source, transport: local ? source.transport : withoutLfs(parent.transport), mayBeLocal };
}

/** A folder without a remote named `origin` is its own, as it would be for a clone of it. */
export function originOf({ remotes, local }: Source): string | undefined {
  return remotes.get('origin') ?? local?.top;
}

export async function openLocal(git: Git, folder: string): Promise<Local> {
  const asked = ['--is-inside-work-tree', '--show-object-format', '--git-common-dir', '--git-dir'];
  const user = git.with({ asUser: true });
  const found = await user.attempt(['-C', folder, 'rev-parse', ...asked, '--show-cdup']);
  if (found.exitCode !== 0) throw unopened(folder, found.stderr);
  const [hasFiles, objectFormat = '', common = '', own = '', up = ''] = found.stdout.toString().split('\n');
  const real = await realpath(folder);
  const [commonFolder, isBare] = [resolve(real, common), hasFiles !== 'true'];
  const [top, gitFolder] = [isBare ? commonFolder : resolve(real, up), resolve(real, own)];
  if (!isBare) checkBelongs(real, top, gitFolder);
  return {
    top,
    isBare,
    commonFolder,
    index: join(gitFolder, 'index'),
    objectFormat,
    git: user.with({ cwd: top }),
  };
}

/** Whoever can write a `.git` can aim it at other files, or at another folder's repository. */
function checkBelongs(folder: string, top: string, gitFolder: string): void {
  const nearest = (at: string): string =>
    isRepository(at) || at === dirname(at) ? at : nearest(dirname(at));
  const isAnothers = basename(gitFolder) === '.git' && dirname(gitFolder) !== top;
  if (nearest(folder) === top && !isAnothers) return;
  throw unusable(
    `The .git of ${folder} leads elsewhere: to the files in ${top} and the repository ${gitFolder}. Mend it, or unset its core.worktree.`,
  );
}

/** Undefined for one that is not checked out. Whoever trusts a repository's owner trusts its submodules too. */
export async function openSubmodule(git: Git, parent: Local, path: string): Promise<Local | undefined> {
  const folder = join(parent.top, path);
  if (parent.isBare || !isRepository(folder) || !(await isIntact(folder))) return undefined;
  return openLocal(git.with({ config: { 'safe.directory': folder } }), folder);
}

/** What a commit's `.gitmodules` says, by path. */
export async function declarationsOf(git: Git, commit: string): Promise<Map<string, Declaration>> {
  const listed = await git.find(['config', '--list', '-z', '--blob', `${commit}:.gitmodules`]);
  const config = new Map(configEntries(listed ?? ''));
  const declarations = new Map<string, Declaration>();
  for (const [key, path] of config) {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    if (name === undefined) continue;
    const [address, update] = ['url', 'update'].map((setting) => config.get(`submodule.${name}.${setting}`));
    declarations.set(path.replace(/\/$/, ''), { name, address, update });
  }
  return declarations;
}

/** Reads the output of `git config --list -z`. A key without a value is true. */
function configEntries(output: string): [key: string, value: string][] {
  return output.split('\0').map((entry) => {
    const end = entry.indexOf('\n');
    return end === -1 ? [entry, 'true'] : [entry.slice(0, end), entry.slice(end + 1)];
  });
}

/** A git's config, in the order in which later entries win. `isOwn` marks those of the repository itself. */
export async function settingsOf(git: Git): Promise<{ key: string; value: string; isOwn: boolean }[]> {
  const listed = configEntries(await git.text(['config', '--list', '-z', '--show-scope']));
  // Each entry follows the name of its scope.
  return listed.flatMap(([key, value], index) =>
    index % 2 === 0
      ? []
      : { key, value, isOwn: ['local', 'worktree'].includes(listed[index - 1]?.[0] ?? '') },
  );
}

async function sourceAt(git: Git, local: Local | undefined, address?: string): Promise<Source> {
  const [config, remotes] = [new Map<string, string>(), new Map<string, string>()];
  const transport: Source['transport'] = {};
  for (const { key, value, isOwn } of await settingsOf(local?.git ?? git.with({ asUser: true }))) {
    config.set(key, value);
    if (!local || !isOwn) continue;
    if (TRANSPORT_KEY.test(key)) transport[key] = value;
    const remote = /^remote\.(.+)\.url$/.exec(key)?.[1];
    if (remote === undefined || remotes.has(remote)) continue;
    remotes.set(remote, /^(?!~)[^:]*$/.test(value) ? resolve(local.top, value) : value);
  }
  const origin = remotes.get('origin') ?? address;
  const ordered = origin === undefined ? remotes : new Map([['origin', origin], ...remotes]);
  return { local, remotes: ordered, config, transport, mayBeLocal: true };
}

/** As git reads an address that starts with `./` or `../`: from the parent's, as if that were a folder. */
export function resolveAddress(base: string, address: string): string {
  if (!/^\.\.?\//.test(address)) return address;
  const [, host = '', path = ''] = /^((?:[\w+.-]+:\/\/[^/]*|[^/]+:)?)(.*)$/s.exec(base) ?? [];
  return host + posix.join(path, address);
}

function withoutLfs(transport: Source['transport']): Source['transport'] {
  return Object.fromEntries(Object.entries(transport).filter(([key]) => /^(http|url)\./.test(key)));
}

function unopened(folder: string, gitSaid: string): WorkspaceFailure {
  if (!existsSync(folder))
    return unusable(
      `The folder ${folder} does not exist. Create it, or correct the project's \`workspace\`.`,
    );
  if (gitSaid.includes('not a git repository (or any'))
    return unusable(`${folder} is not in a git repository. Run \`git init\` there, or name another folder.`);
  // Git's own words name the cure for another user's repository, and the place of a damaged one.
  return unusable(`git cannot open the repository at ${folder}. git said: ${gitSaid}`);
}
