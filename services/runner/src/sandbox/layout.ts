import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Variables, Vendor } from '../process/index.ts';
import type { SandboxConfig } from './config.ts';
import { isFolder, isWithin, Mounts, realPath } from './mounts.ts';
import { gitSettingsIn, repositoryOf } from './repository.ts';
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
  /** A command line from the runner's config. The files that it names may be read. */
  configured?: readonly string[];
}

export interface LayoutPlan {
  guarded: Guarded;
  policy: Required<SandboxConfig>;
  place: Place;
  needs: Needs;
  environment: Variables;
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
  const top = showPlace(mounts, plan, secrets);
  if (needs.scratch) mounts.set(needs.scratch, 'write');
  for (const path of guarded.programs) {
    if (!isWithin(realPath(path) ?? path, top)) mounts.set(path, 'read', ['write']);
  }
  const { config } = guarded;
  if (config?.isTracked && isWithin(config.path, top)) mounts.set(config.path, 'read', ['write']);
  else if (config) mounts.set(config.path, 'hidden', ['write', 'read']);
  return mounts;
}

/** What the runner cannot make, its agents cannot either. Without `text`, it makes a folder. */
function makeIfMissing(path: string, text?: string): void {
  if (existsSync(path)) return;
  try {
    mkdirSync(text === undefined ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (text !== undefined) writeFileSync(path, text, { flag: 'wx' });
  } catch {}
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
  const programs = [...(needs.configured ?? []), ...named('CLAUDE_CODE_EXECUTABLE', 'CODEX_PATH')]
    .filter((word) => isAbsolute(word) && !isFolder(word))
    .flatMap((program) => needsOfProgram(program, environment));
  const authorities = named('SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS');
  const state = needs.vendor && stateOf(needs.vendor, environment);
  const readable = [process.execPath, ...onPath, ...programs, ...authorities, ...policy.allow_read];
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

/** Also hides the secrets, which may lie in the place or around it. Gives the top of the place's repository. */
function showPlace(mounts: Mounts, { guarded, policy, place }: LayoutPlan, secrets: string[]): string {
  const { folder, made } = place;
  const access = place.isWritable ? 'write' : 'read';
  const isStrict = policy.mode === 'strict';
  const hide = (paths: string[]): void => {
    for (const path of paths) mounts.set(path, 'hidden', ['write', 'read']);
  };
  const around = secrets.filter((secret) => isWithin(folder, secret));
  for (const path of around) mounts.set(path, 'hidden');

  const closed = [realPath(guarded.home) ?? '/', ...around];
  const mayHold = (top: string): boolean => !closed.some((path) => isWithin(path, top));
  const repository = made ? undefined : repositoryOf(folder, mayHold);
  if (repository) {
    mounts.set(repository.top, isStrict ? 'read' : access, isStrict ? ['private', 'hidden'] : undefined);
    mounts.set(repository.gitFolder, access);
  }
  mounts.set(made?.root ?? folder, access);
  for (const path of made?.borrowed ?? []) mounts.set(path, 'read');
  if (repository && isStrict) {
    const entry = join(repository.top, '.git');
    for (const path of gitSettingsIn(repository.gitFolder)) mounts.set(path, 'read', ['write']);
    if (!isFolder(entry)) mounts.set(entry, 'read', ['write']);
  }
  hide(secrets.filter((secret) => !around.includes(secret)));
  return repository?.top ?? made?.root ?? folder;
}
