import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitCredential, PushedBranch, PushResult } from '@synod/contracts';
import { unusable } from '../workspace/failure.ts';
import type { Git } from '../workspace/git.ts';
import { shown } from '../workspace/paths.ts';
import { newScratchPath, removeFolder, sweepScratch } from '../workspace/scratch.ts';
import { isIntact } from '../workspace/snapshot/scan.ts';
import type { Workspaces } from '../workspace/workspaces.ts';
import { MirrorCache } from './cache.ts';
import type { Carried, ChangeSet, Diff } from './change-set.ts';
import { Checkout } from './checkout.ts';
import { History, withoutSide } from './history.ts';
import { fetchLfs } from './lfs.ts';
import type { Mirror, Tip } from './mirror.ts';
import { type MirroredPart, Mirrors } from './mirrors.ts';
import { borrowObjects, writeEmptyCommit } from './objects.ts';
import { flatten, type Part } from './parts.ts';
import { Push, type PushPlan } from './push.ts';
import { type Local, subfolderOf } from './source.ts';
import { hasFiles, type Uncommitted, uncommittedIn } from './uncommitted.ts';
import { type Rebuilt, WorkingTree } from './working-tree.ts';

interface CheckoutsOptions {
  git: Git;
  workspaces: Workspaces;
  stateFolder: string;
  /** For the mirrors of forges' repositories. By default there is no limit. */
  cacheBytes?: number;
  /** Synod's own files and folders. They hold secrets, so they are never taken for the user's work. */
  ownPaths: string[];
}

/** What a run starts from. */
export interface Pin extends Tip {
  submodules: readonly string[];
  uncommitted?: Uncommitted;
}

/** A run's code at one point. */
export interface Code extends Pin {
  project: string;
  forge?: GitCredential;
  /** Each after its parents. */
  changeSets: readonly ChangeSet[];
  signal?: AbortSignal;
}

/** A run's code on a new base, with what the branch that it had pushed to has now. */
interface Followed {
  onto: Pin;
  head: string;
  /** Unless the head is itself the new base: the merge of the two, which the carried change sets build on. */
  merge?: { tree: string; patch: Uint8Array; clashes: string[] };
  carried: Carried[];
}

/** Gives each attempt of a run a checkout of its own. Each method's `stop` ends a fetch. */
export class Checkouts {
  private readonly mirrors: Mirrors;

  private constructor(private readonly options: CheckoutsOptions) {
    const cache = new MirrorCache(join(options.stateFolder, 'cache'), options.cacheBytes ?? Infinity);
    this.mirrors = new Mirrors(options.git, join(options.stateFolder, 'mirrors'), cache);
  }

  /** Also removes the checkouts that a killed runner left. Their attempts lost their leases with it. */
  static async open(options: CheckoutsOptions): Promise<Checkouts> {
    for (const folder of ['mirrors', 'cache', 'checkouts'].map((name) => join(options.stateFolder, name))) {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await sweepScratch(folder);
    }
    const stateFolder = await realpath(options.stateFolder);
    const ownPaths = await Promise.all(options.ownPaths.map((path) => realpath(path).catch(() => path)));
    return new Checkouts({ ...options, stateFolder, ownPaths: [stateFolder, ...ownPaths] });
  }

  /** All that is done with a project on a forge belongs in `work`, or its mirror could be evicted meanwhile. */
  holding<T>(project: string, forge: GitCredential | undefined, work: () => Promise<T>): Promise<T> {
    return this.mirrors.holding(project, this.options.workspaces.project(project), forge, work);
  }

  /** Settles what a run starts from, and gets all of it. Without `ref`, that may be the folder as it is. */
  async pin(project: string, ref?: string, stop?: AbortSignal, forge?: GitCredential): Promise<Pin> {
    const { git, workspaces, ownPaths } = this.options;
    const config = workspaces.project(project);
    const includes = ref === undefined && config.uncommitted === 'include';
    const mirror = await this.mirrors.ofProject(project, config, forge, stop);
    const { local } = mirror.source;
    const resolved = await mirror.resolve(ref ?? 'HEAD');
    const tip =
      resolved ??
      (await this.mirrors.use(mirror, stop, () =>
        includes && local && !local.isBare ? unbornTip(mirror, local) : mirror.fetchRef(ref ?? 'HEAD'),
      ));
    const parts = await this.mirrors.gather(mirror, tip.commit, undefined, stop);
    return this.inScratch(async (scratch) => {
      const history = await this.historyOf(parts, scratch, stop);
      const committed = await flatten(history, parts);
      const looks = ref === undefined && local && hasFiles(local, resolved !== undefined);
      const work = looks
        ? await uncommittedIn(git, local, history, { committed, includes, ownPaths })
        : undefined;
      await fetchLfs(history, parts, work?.tree ?? committed);
      return { ...tip, submodules: parts.slice(1).map(({ path }) => path), uncommitted: work?.uncommitted };
    });
  }

  /** Joins change sets without checking any file out, and gives the whole diff from where the run started. */
  join(code: Code, stop?: AbortSignal): Promise<Diff & { tree: string }> {
    return this.inScratch(async (scratch) => {
      const { history, base, start } = await this.rebuild(code, scratch, stop);
      return { ...(await history.diff(base, start)), tree: start };
    });
  }

  /** Makes the code's change sets anew on another pin of its project. */
  carry(code: Code, onto: Pin, stop?: AbortSignal): Promise<Carried[]> {
    return this.inScratch(async (scratch) => {
      const { mirror, history, base } = await this.rebuild({ ...code, changeSets: [] }, scratch, stop);
      const parts = await this.mirrors.gather(mirror, onto.commit, onto.submodules, stop);
      for (const part of parts) await borrowObjects(history.folder, part.mirror.folder);
      return history.carry(base, await flatten(history, parts), code.changeSets);
    });
  }

  /** Moves code that has been pushed to its own branch, or to any other ref, which is then merged with that branch. */
  follow(code: Code, pushed: PushedBranch, ref: string, stop?: AbortSignal): Promise<Followed> {
    return this.inScratch(async (scratch) => {
      const { mirror, history, base } = await this.rebuild({ ...code, changeSets: [] }, scratch, stop);
      const tipOf = (branch: string): Promise<string | undefined> =>
        this.mirrors.use(mirror, stop, () => mirror.fetchBranch(branch));
      // A forge keeps the head of a pull request whose branch was deleted.
      const head = (await tipOf(pushed.name)) ?? pushed.head;
      await this.mirrors.use(mirror, stop, () => mirror.require(head));
      const onForge = ref === pushed.name ? head : ref === pushed.base ? await tipOf(ref) : undefined;
      const pin = await this.pin(code.project, onForge ?? ref, stop, code.forge);
      const onto = onForge ? { ...pin, branch: ref } : pin;
      const parts = await this.mirrors.gather(mirror, onto.commit, onto.submodules, stop);
      for (const part of parts) await borrowObjects(history.folder, part.mirror.folder);
      const committed = await flatten(history, parts);
      const carry = (to: string): Promise<Carried[]> =>
        history.carry(base, to, code.changeSets, pushed.change_sets);
      if (ref === pushed.name) return { onto, head, carried: await carry(committed) };

      const merged = await history.merge(head, onto.commit);
      const trees = new Map<Part, string>();
      for (const part of parts) trees.set(part, part.path ? await history.treeOf(part.commit) : merged.tree);
      const tree = await flatten(history, parts, trees);
      const clashes = [...new Set(merged.clashes.map(withoutSide))].map(shown);
      const { patch } = await history.diff(committed, tree);
      return { onto, head, merge: { tree, patch, clashes }, carried: await carry(tree) };
    });
  }

  push(code: Code, plan: PushPlan, stop?: AbortSignal): Promise<PushResult> {
    return this.inScratch(async (scratch) => {
      const rebuilt = await this.rebuild(code, scratch, stop);
      const inTurn = <T>(fetch: () => Promise<T>): Promise<T> =>
        this.mirrors.use(rebuilt.mirror, stop, fetch);
      return new Push({ ...rebuilt, commit: code.commit, inTurn }, plan).carryOut();
    });
  }

  async checkOut(code: Code, stop?: AbortSignal): Promise<Checkout> {
    const scratch = this.newScratch();
    try {
      return await this.prepare(code, scratch, stop);
    } catch (error) {
      await removeFolder(scratch);
      throw error;
    }
  }

  private async prepare(code: Code, scratch: string, stop?: AbortSignal): Promise<Checkout> {
    const { git, workspaces } = this.options;
    const { mirror, ...trees } = await this.rebuild(code, scratch, stop);
    for (const { mirror } of trees.parts) await this.mirrors.use(mirror, stop, () => mirror.refresh());
    const rebuilt = {
      ...trees,
      branch: code.branch,
      lfs: await fetchLfs(trees.history, trees.parts, trees.base),
    };
    const root = join(scratch, 'work');
    const files = await WorkingTree.fill(git.with({ signal: code.signal }), rebuilt, root);
    const subfolder = await subfolderOf(mirror.source, workspaces.project(code.project));
    const checkout = new Checkout(rebuilt, files, { scratch, root, subfolder });
    if (await isIntact(checkout.folder)) return checkout;
    const message = `The run's code has no folder ${subfolder}, which is the project ${code.project}. Commit that folder.`;
    throw unusable(message);
  }

  private async rebuild(
    code: Code,
    scratch: string,
    stop?: AbortSignal,
  ): Promise<Omit<Rebuilt, 'lfs'> & { mirror: Mirror }> {
    const mirror = await this.mirrors.ofProject(
      code.project,
      this.options.workspaces.project(code.project),
      code.forge,
      stop,
    );
    const parts = await this.mirrors.gather(mirror, code.commit, code.submodules, stop);
    const history = await this.historyOf(parts, scratch, code.signal);
    const [committed, patch] = [await flatten(history, parts), code.uncommitted?.patch];
    const base = patch ? await history.apply(committed, { id: 'of the uncommitted work', patch }) : committed;
    return { mirror, history, parts, base, start: await history.replay(base, code.changeSets) };
  }

  private async historyOf(parts: MirroredPart[], scratch: string, signal?: AbortSignal): Promise<History> {
    const git = this.options.git.with({ signal });
    const history = await History.create(git, join(scratch, 'history'), parts[0]?.commit ?? '');
    for (const { mirror } of parts) await borrowObjects(history.folder, mirror.folder);
    return history;
  }

  private async inScratch<T>(use: (scratch: string) => Promise<T>): Promise<T> {
    const scratch = this.newScratch();
    return use(scratch).finally(() => removeFolder(scratch));
  }

  private newScratch(): string {
    return newScratchPath(join(this.options.stateFolder, 'checkouts'));
  }
}

/** A repository without commits has only its uncommitted work. */
async function unbornTip(mirror: Mirror, { git }: Local): Promise<Tip> {
  return {
    commit: await writeEmptyCommit(mirror.git),
    branch: await git.find(['symbolic-ref', '--short', 'HEAD']),
  };
}
