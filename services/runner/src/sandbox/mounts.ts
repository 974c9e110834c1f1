import {
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** `private` is an empty folder that takes writes and forgets them. `hidden` is empty and takes none. */
type Access = 'write' | 'read' | 'private' | 'hidden';

/** Undefined for what does not exist, or is not the runner's to see. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** For a path that needs a rule. What the runner cannot make, its agents cannot either. Without `text`, a folder. */
export function makeIfMissing(path: string, text?: string): void {
  if (existsSync(path)) return;
  try {
    mkdirSync(text === undefined ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (text !== undefined) writeFileSync(path, text, { flag: 'wx' });
  } catch {}
}

/** Both are absolute and normal. A folder is within itself. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** The path, and then each folder above it. */
export function upwardsFrom(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...upwardsFrom(dirname(path))];
}

/** What a sandbox sees of the machine's files. The deepest rule about a path decides, and of two the later. */
export class Mounts {
  private readonly rules = new Map<string, Access>();
  /** The paths by which rules were asked for, before their links were resolved. */
  private readonly spellings = new Set<string>();
  private readonly replacements = new Map<string, string>();

  constructor(root: 'write' | 'read') {
    // The machine's own would show its processes and its disks, and let root change the kernel's settings.
    this.rules
      .set('/', root)
      .set('/proc', 'private')
      .set('/dev', 'private')
      .set('/proc/sys', 'read')
      .set('/sys', 'read');
  }

  accessAt(real: string): Access {
    return this.rules.get(upwardsFrom(real).find((path) => this.rules.has(path)) ?? '/') as Access;
  }

  /** With `onlyIf`, it changes only a path that has one of those accesses so far. A missing path gets no rule. */
  set(path: string, access: Access, onlyIf?: Access[]): void {
    const real = realPath(path);
    if (real === undefined || isWithin(real, '/proc')) return;
    if (access !== 'hidden') this.spellings.add(path);
    const before = this.accessAt(real);
    if (before !== access && (onlyIf?.includes(before) ?? true)) this.rules.set(real, access);
  }

  /** Makes a folder private. Unlike with `set`, it is there even when it lies in another such folder. */
  empty(folder: string): void {
    this.spellings.add(folder);
    if (isFolder(folder)) this.rules.set(realPath(folder) ?? folder, 'private');
  }

  /** Shows another file in place of one that is shown. Both are real. */
  replace(path: string, by: string): void {
    this.replacements.set(path, by);
  }

  /** As bubblewrap's options. */
  toArguments(): string[] {
    this.pinFolders();
    const rules = [...this.rules].sort(([one], [other]) => one.length - other.length);
    const sealed = rules.filter(([path, access]) => access === 'hidden' && isFolder(path));
    return [
      ...rules.flatMap(([path, access]) => mountOf(path, access)),
      ...[...this.links()].flatMap(([path, target]) => ['--symlink', target, path]),
      ...[...this.replacements].flatMap(([path, by]) => ['--ro-bind', by, path]),
      ...sealed.flatMap(([path]) => ['--remount-ro', path]),
    ];
  }

  /** A mount point cannot be renamed. Any other folder above a secret could, which would show it to the next agent. */
  private pinFolders(): void {
    for (const path of [...this.rules.keys()].flatMap(upwardsFrom)) {
      if (!this.rules.has(path) && this.accessAt(path) === 'write') this.rules.set(path, 'write');
    }
  }

  /** The links that lead to what is shown, and that themselves lie where nothing is. */
  private links(): Map<string, string> {
    const links = new Map<string, string>();
    for (const path of new Set([...this.spellings].flatMap(upwardsFrom))) {
      const [folder, target] = [realPath(dirname(path)), realPath(path)];
      if (!folder || !target || !lstatSync(path).isSymbolicLink()) continue;
      if (['private', 'hidden'].includes(this.accessAt(folder)))
        links.set(join(folder, basename(path)), target);
    }
    return links;
  }
}

export function isFolder(path: string): boolean {
  return realPath(path) !== undefined && statSync(path).isDirectory();
}

function mountOf(path: string, access: Access): string[] {
  if (path === '/proc') return ['--proc', path];
  if (path === '/dev' && access === 'private') return ['--dev', path];
  if (access === 'read') return ['--ro-bind-try', path, path];
  if (access === 'write') return [isWithin(path, '/dev') ? '--dev-bind-try' : '--bind-try', path, path];
  // Unlike an empty file, a device is nothing that git would commit.
  return isFolder(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}

/** The paths in a folder, or none if it cannot be read. */
export function pathsIn(folder: string, isWanted: (entry: Dirent) => boolean = () => true): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(isWanted)
      .map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}
