import { isAbsolute, join } from 'node:path';
import type { Variables, Vendor } from '../process/index.ts';
import type { SandboxConfig } from './config.ts';
import { excludeFromGit, hideSecret } from './hiding.ts';
import { isFolder, isWithin, Mounts, makeIfMissing, realPath } from './mounts.ts';
import { gitSettingsIn, type Repository, repositoryOf } from './repository.ts';
import { needsOfPath, needsOfProgram } from './toolchains.ts';
import { stateOf } from './vendors.ts';

/** What a runner keeps from everything that it starts. */
export interface Guarded {
  home: string;
  /** Synod's data, tokens and keys. */
  secrets: readonly string[];
  /** `isTracked`: git has it, so hiding it in its own repository would hide nothing, and break git there. */
  config?: { path: string; isTracked: boolean };
  /** Programs that run outside the sandbox. */
  programs: readonly string[];
}

/** Where something works. */
export interface Place {
  /** Real, as are the others. */
  folder: string;
  isWritable: boolean;
  /** Set for a folder of the runner's own making: all of it, and what it borrows from elsewhere. */
  made?: { root: string; borrowed: readonly string[] };
}

/** A folder that the runner has made for one use. */
export function madeAt(folder: string): Place {
  return { folder, isWritable: true, made: { root: folder, borrowed: [] } };
}

/** What one program needs besides its place. */
export interface Needs {
  /** An agent may call its model. */
  isAgent?: boolean;
  vendor?: Vendor;
  /** A folder for files that the runner and the program pass each other. */
  scratch?: string;
  /** The words of command lines from the runner's config. The files that they name may be read. */
  configured?: readonly string[];
  /** The addresses of servers from the runner's config, which it may reach. */
  servers?: readonly string[];
}

export interface LayoutPlan {
  guarded: Guarded;
  policy: Required<SandboxConfig>;
  place: Place;
  needs: Needs;
  environment: Variables;
  /** Real. A hidden folder for the runner's short-lived files. */
  scratchFolder: string;
}

/** Only what exists can be made read-only, so these are made if need be. An empty one changes nothing. */
const SETTINGS_FOLDERS = ['.ssh', '.config/git'];
const SETTINGS_FILES = ['.gitconfig', '.profile', '.bashrc', '.zshenv'];
/** Empty, some of these would take the place of another. */
const FURTHER_SETTINGS = [
  ...['.bash_profile', '.bash_login', '.bash_logout', '.bash_aliases', '.zshrc', '.zprofile', '.zlogin'],
  ...['.zlogout', '.kshrc', '.cshrc', '.tcshrc', '.config/fish', '.config/nushell'],
];
const SHARED_FOLDERS = ['/home', '/root', '/tmp', '/var/tmp', '/run'];

export function layOut(plan: LayoutPlan): Mounts {
  const { guarded, policy, place, needs } = plan;
  const isStrict = policy.mode === 'strict';
  const mounts = new Mounts(isStrict ? 'read' : 'write');
  const secrets = guarded.secrets.flatMap((path) => realPath(path) ?? []);
  const isOpen = (path: string): boolean => !secrets.some((one) => isWithin(realPath(path) ?? path, one));

  if (isStrict) showOnlyWhatIsNeeded(mounts, plan, isOpen);
  else showAllButSettings(mounts, plan);
  for (const path of policy.allow_write.filter(isOpen)) {
    if (!isWithin(path, '/dev')) makeIfMissing(path);
    if (place.isWritable || !isWithin(realPath(path) ?? path, place.folder)) mounts.set(path, 'write');
  }
  const around = secrets.filter((secret) => isWithin(place.folder, secret));
  for (const path of around) mounts.set(path, 'hidden');
  const repository = showPlace(mounts, plan, around);
  guard(
    mounts,
    plan,
    secrets.filter((secret) => !around.includes(secret)),
    repository,
  );
  if (needs.scratch) mounts.set(needs.scratch, 'write');
  return mounts;
}

function showAllButSettings(mounts: Mounts, { guarded: { home }, place, environment }: LayoutPlan): void {
  mounts.set('/dev/shm', 'write');
  // What is made in a workspace would count among its changes.
  if (!isWithin(realPath(home) ?? home, place.folder)) {
    for (const name of SETTINGS_FOLDERS) makeIfMissing(join(home, name));
    for (const name of SETTINGS_FILES) makeIfMissing(join(home, name), '');
  }
  for (const name of [...SETTINGS_FOLDERS, ...SETTINGS_FILES, ...FURTHER_SETTINGS])
    mounts.set(join(home, name), 'read');
  const { XDG_CONFIG_HOME } = environment;
  if (XDG_CONFIG_HOME) for (const name of ['git', 'fish']) mounts.set(join(XDG_CONFIG_HOME, name), 'read');
}

/** Looking through PATH takes longer than all the rest, and what an agent adds to it later should show nothing. */
const toolchains = new Map<string, string[]>();

function showOnlyWhatIsNeeded(mounts: Mounts, plan: LayoutPlan, isOpen: (path: string) => boolean): void {
  const { guarded, policy, needs, environment } = plan;
  const named = (...names: string[]): string[] => names.flatMap((name) => environment[name] ?? []);
  const folders = [...SHARED_FOLDERS, guarded.home, ...named('HOME', 'TMPDIR', 'XDG_RUNTIME_DIR')];
  for (const folder of folders) {
    if (isAbsolute(folder) && realPath(folder) !== '/') mounts.empty(folder);
  }

  const key = JSON.stringify([folders, environment.PATH]);
  const onPath =
    toolchains.get(key) ?? needsOfPath(environment, (real) => mounts.accessAt(real) === 'private');
  toolchains.set(key, onPath);
  const programs = [
    process.execPath,
    ...(needs.configured ?? []),
    ...named('CLAUDE_CODE_EXECUTABLE', 'CODEX_PATH'),
  ]
    .filter((word) => isAbsolute(word) && !isFolder(word))
    .flatMap((program) => needsOfProgram(program, environment));
  const authorities = named('SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS');
  const state = needs.vendor && stateOf(needs.vendor, environment);
  const isPart = (path: string): boolean =>
    !folders.some((folder) => isWithin(folder, realPath(path) ?? path));
  const readable = [...[...onPath, ...programs, ...authorities].filter(isPart), ...policy.allow_read];
  for (const path of readable.filter(isOpen)) mounts.set(path, 'read', ['private']);
  if (!state) return;

  for (const folder of state.folders.filter(isOpen)) {
    makeIfMissing(folder);
    mounts.set(folder, 'write');
  }
  for (const [path, text] of Object.entries(state.settings)) makeIfMissing(path, text);
  for (const path of state.readable.filter(isOpen)) mounts.set(path, 'read', ['private']);
  // Only where it could write: an agent may have left a link there, which must show it nothing more.
  for (const path of [...Object.keys(state.settings), ...state.extensions])
    mounts.set(path, 'read', ['write']);
}

/** Gives the repository that a user's folder lies in. `around` are the secret folders that hold the place. */
function showPlace(
  mounts: Mounts,
  { guarded, policy, place }: LayoutPlan,
  around: string[],
): Repository | undefined {
  const { folder, made } = place;
  const access = place.isWritable ? 'write' : 'read';
  const closed = [realPath(guarded.home) ?? '/', ...around];
  const mayHold = (top: string): boolean => !closed.some((path) => isWithin(path, top));
  const repository = made ? undefined : repositoryOf(folder, mayHold);
  const isStrict = policy.mode === 'strict';
  if (repository) {
    mounts.set(repository.top, isStrict ? 'read' : access, isStrict ? ['private', 'hidden'] : undefined);
    mounts.set(repository.gitFolder, access);
  }
  mounts.set(made?.root ?? folder, access);
  for (const path of made?.borrowed ?? []) mounts.set(path, 'read');
  if (repository && isStrict) {
    const entry = join(repository.top, '.git');
    makeIfMissing(join(repository.gitFolder, 'hooks'));
    const settings = [...gitSettingsIn(repository.gitFolder), ...(isFolder(entry) ? [] : [entry])];
    for (const path of settings) mounts.set(path, 'read', ['write']);
  }
  return repository;
}

/** Comes last, since a secret may lie in anything that has been shown. */
function guard(
  mounts: Mounts,
  plan: LayoutPlan,
  secrets: string[],
  repository: Repository | undefined,
): void {
  const { guarded, place, environment } = plan;
  const top = repository?.top ?? place.made?.root ?? place.folder;
  for (const path of guarded.programs) {
    if (!isWithin(realPath(path) ?? path, top)) mounts.set(path, 'read', ['write']);
  }
  const busy = [...SHARED_FOLDERS, guarded.home, environment.TMPDIR ?? [], top].flat();
  const isBusy = (folder: string): boolean =>
    isWithin(folder, top) || busy.some((path) => isWithin(realPath(path) ?? path, folder));
  for (const path of secrets) hideSecret(mounts, path, isBusy);
  const { config } = guarded;
  if (config?.isTracked && isWithin(config.path, top)) mounts.set(config.path, 'read', ['write']);
  else if (config) mounts.set(config.path, 'hidden', ['write', 'read']);
  if (repository)
    excludeFromGit(mounts, repository, [...secrets, config?.path ?? []].flat(), plan.scratchFolder);
}
