import { mkdir, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { asFields, copyIndex, type Git, LFS_FILTER } from '../workspace/git.ts';
import type { RawPath } from '../workspace/paths.ts';
import { isIntact, namesIn } from '../workspace/snapshot/scan.ts';
import { copyExcludes, furnishClone } from './clone.ts';
import type { Change, History } from './history.ts';
import { checkOutLfs, withLfsContent } from './lfs.ts';
import type { MirroredPart } from './mirrors.ts';
import { createGitFolder, GITLINK, gitlinksIn } from './objects.ts';
import { flatten, foldersOf, fromTop, ownTree, submodulesOf } from './parts.ts';
import { setAsideIn } from './set-aside.ts';
import { type StagingPlan, stage, type WorkingCopy } from './staging.ts';

/** A run's code, rebuilt on this runner. Its trees are flat. */
export interface Rebuilt {
  history: History;
  parts: MirroredPart[];
  branch?: string;
  /** What the run started from. */
  base: string;
  /** With the change sets. */
  start: string;
  /** The parts that have LFS files, with their own trees of `base`. */
  lfs: Map<MirroredPart, string>;
}

/** `known` are the commits that the agent's repository came with. */
type Copy = WorkingCopy & { known: Set<string> };

export interface Reading {
  /** Flat. */
  tree: string;
  ignored: RawPath[];
  passedOver: RawPath[];
}

/**
 * The files of one checkout. Each part's are read through a private git directory, so an agent may commit, reset
 * or delete a `.git` without changing what is captured, and no hook or filter that it planted there is run.
 */
export class WorkingTree {
  private constructor(
    private readonly git: Git,
    private readonly code: Rebuilt,
    private readonly copies: Map<MirroredPart, Copy>,
  ) {}

  /** In each of the agent's repositories HEAD is the pinned commit, and the changes so far are staged. */
  static async fill(git: Git, code: Rebuilt, root: string): Promise<WorkingTree> {
    const { history, parts, start, lfs } = code;
    const copies = new Map<MirroredPart, Copy>();
    const folders = await foldersOf(history, start, parts);
    for (const part of folders.keys()) {
      const [folder, gitFolder] = [join(root, part.path), `${history.folder}-${copies.size}`];
      const config = { ...excludesOf(part), ...(lfs.has(part) && LFS_FILTER) };
      const { HOME, XDG_CONFIG_HOME } = git.environment;
      const env = {
        GIT_DIR: gitFolder,
        GIT_WORK_TREE: folder,
        GIT_OBJECT_DIRECTORY: join(history.folder, 'objects'),
      };
      // The home folder holds the user's global ignore file.
      const own = git.with({
        cwd: folder,
        env: { ...env, HOME, XDG_CONFIG_HOME },
        config: { 'core.attributesFile': devNull },
      });
      const head = await history.commit(await ownTree(history, part, folders), []);
      await createGitFolder(git, gitFolder, history.objectFormat);
      await Promise.all([
        mkdir(folder, { recursive: true }),
        writeFile(join(gitFolder, 'HEAD'), `${head}\n`),
        copyExcludes(part.mirror.source, gitFolder),
      ]);
      await own.run(['read-tree', '--reset', '-u', head], { config: { 'checkout.workers': '0' } });
      const copy = { folder, objectFormat: history.objectFormat, git: own.with({ config }) };
      if (lfs.has(part)) await checkOutLfs(history, copy.git);
      const submodules = submodulesOf(part, parts).map(([, submodule]) => submodule);
      const known = await furnishClone(git, history, folder, {
        part,
        branch: part.path ? undefined : code.branch,
        submodules,
        config,
      });
      await copyIndex(join(gitFolder, 'index'), join(folder, '.git/index'));
      copies.set(part, { ...copy, known });
    }
    return new WorkingTree(git, code, copies);
  }

  /** The tree that a commit of everything would have. Its paths, and those that `plan` is asked, start at the top. */
  async read(plan: StagingPlan): Promise<Reading> {
    const { history, parts, lfs } = this.code;
    const trees = new Map<MirroredPart, string>();
    const reading: Omit<Reading, 'tree'> = { ignored: [], passedOver: [] };
    for (const [part, copy] of this.copies) {
      if (part.path !== '' && !(await isIntact(copy.folder))) continue;
      await this.unlinkLostSubmodules(part, copy);
      const takesNew = (path: RawPath): boolean => plan.takesNew(fromTop(part, path));
      const { tree, ignored, passedOver } = await stage(copy, { ...plan, takesNew });
      const base = lfs.get(part);
      trees.set(part, base === undefined ? tree : await withLfsContent(history, copy, base, tree));
      for (const path of ignored) reading.ignored.push(fromTop(part, path));
      for (const path of passedOver) reading.passedOver.push(fromTop(part, path));
    }
    return { tree: await flatten(history, parts, trees), ...reading };
  }

  /** The submodules that are no part of the run, and that someone has written to. */
  async strayFolders(root: string): Promise<RawPath[]> {
    const links = [...(await gitlinksIn(this.code.history.git, this.code.start)).keys()];
    return links.filter((path) => namesIn(root, path)?.length).map((path) => `${path}/`);
  }

  /** The files of which the agent left a version in a stash or on another branch, and in none of these trees. */
  async setAside(...trees: string[]): Promise<RawPath[]> {
    let versions: Change[] = [];
    for (const [part, { folder, known }] of this.copies) {
      if (!(await isIntact(folder))) continue;
      const found = (await setAsideIn(this.git, folder, known)).filter(({ mode }) => mode !== GITLINK);
      versions = versions.concat(found.map((change) => ({ ...change, path: fromTop(part, change.path) })));
    }
    for (const tree of trees) {
      if (versions.length === 0) break;
      const files = await this.code.history.filesOf(tree);
      versions = versions.filter(({ path, id }) => files.get(path)?.id !== id);
    }
    return versions.map(({ path }) => path);
  }

  private async unlinkLostSubmodules(part: MirroredPart, { git }: WorkingCopy): Promise<void> {
    const lost: RawPath[] = [];
    for (const [path, submodule] of submodulesOf(part, [...this.copies.keys()])) {
      if (!(await isIntact(this.copies.get(submodule)?.folder ?? ''))) lost.push(path);
    }
    if (lost.length > 0)
      await git.run(['update-index', '--force-remove', '-z', '--stdin'], { input: asFields(lost) });
  }
}

function excludesOf({ mirror }: MirroredPart): Record<string, string> {
  const file = mirror.source.config.get('core.excludesfile');
  return file === undefined ? {} : { 'core.excludesFile': file };
}
