import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fields, type Git, type GitResult, ONLY_READS } from '../git.ts';
import { ancestorsOf, type RawPath, toRaw } from '../paths.ts';

/** Asks the user's git what it ignores, so that every ignore file counts. It runs no hook and no filter. */
export class IgnoreRules {
  /** `gitFolder` is a private one, which stands in where there is no repository that git can read. */
  constructor(
    private readonly git: Git,
    private readonly gitFolder: string,
  ) {}

  /** Relative to `folder`. An ignored folder is one entry, and a tracked file is never ignored. */
  async ignoredIn(folder: string): Promise<RawPath[]> {
    const top = await this.topOf(folder);
    const way = relative(top, folder);
    const list = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    const { stdout } = await this.ask(top, [...list, '--', `:(top,literal)${way}`]);
    const listed = fields(stdout).map((path) => path.replace(/\/$/, ''));
    // A folder is also listed when all that it holds is ignored, and a new file in it would not be.
    const holders = new Set(listed.flatMap(ancestorsOf));
    const start = way === '' ? 0 : toRaw(way).length + 1;
    return listed.filter((path) => !holders.has(path)).map((path) => path.slice(start));
  }

  /** The rules of an enclosing repository count, unless they ignore the folder itself. */
  private async topOf(folder: string): Promise<string> {
    let top = folder;
    while (!isRepository(top)) {
      if (top === dirname(top)) return folder;
      top = dirname(top);
    }
    if (top === folder) return top;
    const check = ['check-ignore', '--quiet', '--no-index', '--', `./${relative(top, folder)}`];
    return (await this.ask(top, check)).exitCode === 1 ? top : folder;
  }

  private async ask(top: string, args: string[]): Promise<GitResult> {
    const git = this.git.with(ONLY_READS).with({ asUser: true, cwd: top, env: { GIT_WORK_TREE: top } });
    const own = isRepository(top) && (await git.attempt(args, { env: { GIT_DIR: join(top, '.git') } }));
    if (own && own.exitCode <= 1) return own;
    return git.attempt(args, { env: { GIT_DIR: this.gitFolder } });
  }
}

/** Sandboxes leave empty `.git` folders behind. In a linked worktree or a submodule, `.git` is a file. */
export function isRepository(folder: string): boolean {
  const path = join(folder, '.git');
  return existsSync(join(path, 'HEAD')) || (existsSync(path) && statSync(path).isFile());
}
