import { MOST_PATHS, type PushedBranch, type PushOrder, type PushResult } from '@synod/contracts';
import { unusable, WorkspaceFailure } from '../workspace/failure.ts';
import { fields } from '../workspace/git.ts';
import { listed, shown, toRaw } from '../workspace/paths.ts';
import type { CommitsConfig } from '../workspace/project.ts';
import { forgeRefusal } from './forge-refusal.ts';
import { conflict, type History } from './history.ts';
import { pushLfs, withLfsPointers } from './lfs.ts';
import type { Mirror } from './mirror.ts';
import type { MirroredPart } from './mirrors.ts';
import { gitlinksIn } from './objects.ts';
import { flatten, foldersOf, ownTree, submodulesOf } from './parts.ts';
import { protectedAmong } from './protected-paths.ts';
import { declarationsOf } from './source.ts';
import { copyFromRepository } from './stand-in.ts';

export interface PushPlan extends PushOrder {
  run_id: string;
  /** The same for every attempt. */
  work_item_id: string;
  pushed?: PushedBranch;
  author: CommitsConfig;
}

/** A run's code, as a push needs it. */
interface PushSource {
  history: History;
  parts: MirroredPart[];
  mirror: Mirror;
  /** What the run started from. */
  commit: string;
  /** The flat tree with its change sets. */
  start: string;
  /** Gives a fetch its turn at the mirror. */
  inTurn<T>(fetch: () => Promise<T>): Promise<T>;
}

/** What a push has to add to the branch. */
interface Addition {
  /** The newest commit of the branch whose changes the run has. */
  anchor: string;
  /** The run's commit, if the branch has yet to merge it. */
  merged: string[];
  tree: string;
  lfsIds: string[];
}

/** Each further round follows somebody else's push. */
const ROUNDS = 5;
const PUSH = ['push', '--porcelain', '--no-verify', '--no-follow-tags', '--no-signed'];

/**
 * Commits a run's code on top of its branch, and pushes that. All that it goes by is on the forge, so it may be
 * repeated at any point, on any runner. A commit's trailers say which run and which work item made it.
 */
export class Push {
  constructor(
    private readonly code: PushSource,
    private readonly plan: PushPlan,
  ) {}

  async carryOut(): Promise<PushResult> {
    const { history, mirror } = this.code;
    let tip = await this.tipOf(this.plan.branch);
    await copyFromRepository(mirror.folder, 'shallow', history.folder);
    const addition = await this.additionTo(tip);
    for (let round = 1; ; round++) {
      const head = await this.headOver(tip, addition);
      if (head === undefined) return { head_sha: null, is_ahead: false };
      const failure = head === tip ? undefined : await this.send(head, tip, addition);
      if (!failure) return { head_sha: head, is_ahead: (await history.treeOf(head)) !== addition.tree };
      const before = tip;
      tip = await this.tipOf(this.plan.branch);
      if (tip === before || round === ROUNDS) throw failure;
      await this.firstOwnCommit(tip);
    }
  }

  private tipOf(branch: string | null): Promise<string | undefined> {
    return this.code.inTurn(() => this.code.mirror.fetchBranch(branch));
  }

  private async additionTo(tip: string | undefined): Promise<Addition> {
    const { history, mirror, commit, inTurn } = this.code;
    const earlier = this.plan.pushed?.commit ?? (await this.firstOwnCommit(tip));
    const anchor = earlier ?? commit;
    await inTurn(() => mirror.require(anchor));
    const isMerged =
      (await history.git.attempt(['merge-base', '--is-ancestor', commit, anchor])).exitCode === 0;
    const known = isMerged ? await history.treeOf(anchor) : (await history.merge(anchor, commit)).tree;
    const { tree, ids } = await withLfsPointers(history, known, await this.treeWithLinksOf(known));
    await this.checkNoNewSubmodule(known, tree);
    if (!isMerged) await this.checkResolved(tree, anchor);
    await this.checkPaths(earlier === undefined ? await this.forkPoint() : known, tree);
    return { anchor, merged: isMerged ? [] : [commit], tree, lfsIds: ids };
  }

  /** Refuses a branch that exists, and that the run has never pushed to. */
  private async firstOwnCommit(tip: string | undefined): Promise<string | undefined> {
    const { branch, pushed, run_id } = this.plan;
    if (tip === undefined || pushed) return undefined;
    const first = (await this.commitsWith(`Synod-Run: ${run_id}`, tip, this.code.commit)).at(-1);
    if (first !== undefined) return first;
    const message = `The branch ${branch} exists, and this run did not make it. Delete it, or name another \`branch\`.`;
    throw new WorkspaceFailure('pull_request.branch_taken', message, { branch });
  }

  /** Newest first. Ids hold nothing that a pattern would take for more than itself. */
  private async commitsWith(trailer: string, tip: string, after: string): Promise<string[]> {
    const found = await this.code.history.git.text(['rev-list', `--grep=^${trailer}$`, tip, `^${after}`]);
    return found.split('\n').filter(Boolean);
  }

  /** The run's own commit may be one that the forge has never seen, and all that leads to it is pushed too. */
  private async forkPoint(): Promise<string> {
    const { history, commit } = this.code;
    const base = await this.tipOf(this.plan.base);
    const shared = base && (await history.git.find(['merge-base', base, commit]));
    if (shared) return history.treeOf(shared);
    const problem = base ? "shares no commit with the run's" : 'is not on the forge';
    const message = `The base ${this.plan.base ?? 'HEAD'} ${problem}. Push it, or name another \`base\`.`;
    throw new WorkspaceFailure('forge.not_found', message);
  }

  /** The run's tree, with its submodules as links again. Their commits would have to be pushed elsewhere. */
  private async treeWithLinksOf(known: string): Promise<string> {
    const { history, parts, start } = this.code;
    const [top] = parts;
    if (!top || parts.length === 1) return start;
    const before = await foldersOf(history, await flatten(history, parts), parts);
    const after = await foldersOf(history, start, parts);
    const changed = parts.slice(1).filter((part) => after.has(part) && after.get(part) !== before.get(part));
    refuseSubmodules(
      'changed files in',
      changed.map(({ path }) => path),
      "Make that change in the submodule's own repository",
    );
    const links = await gitlinksIn(history.git, known);
    const commits = new Map(submodulesOf(top, parts).map(([path, part]) => [part.path, links.get(path)]));
    return ownTree(history, top, after, ({ path, commit }) => commits.get(path) ?? commit);
  }

  /** One that was added or moved is in the run's code as plain files, and would be pushed as a copy. */
  private async checkNoNewSubmodule(known: string, tree: string): Promise<void> {
    const { history } = this.code;
    const [before, after] = [
      await declarationsOf(history.git, known),
      await declarationsOf(history.git, tree),
    ];
    const fresh = [...after.keys()].filter((path) => !before.has(path));
    const changes = fresh.length > 0 ? await history.changes(known, tree) : [];
    const copied = fresh.filter((folder) => changes.some(({ path }) => path.startsWith(`${toRaw(folder)}/`)));
    refuseSubmodules('added or moved', copied, 'Have a person commit that');
  }

  private async checkResolved(tree: string, anchor: string): Promise<void> {
    const markers = ['-e', `<<<<<<< ${anchor}`, '-e', `>>>>>>> ${this.code.commit}`];
    const { stdout } = await this.code.history.git.attempt(['grep', '-l', '-z', '-F', ...markers, tree]);
    const files = fields(stdout).map((found) => found.slice(tree.length + 1));
    if (files.length === 0) return;
    throw conflict(
      files,
      (names) => `The merge of the base has left conflict markers in ${names}, so nothing was pushed.`,
    );
  }

  private async checkPaths(from: string, to: string): Promise<void> {
    if (this.plan.approved) return;
    const changed = (await this.code.history.changes(from, to)).map(({ path }) => shown(path));
    const files = protectedAmong(changed, this.plan.allow_paths);
    if (files.length === 0) return;
    const message = `The run has changed ${listed(files)}, which the forge would act on before anyone has read it, so nothing was pushed. Put a human_gate before this step, or list the files under its allow_paths.`;
    throw new WorkspaceFailure('pull_request.protected_path', message, { files: files.slice(0, MOST_PATHS) });
  }

  /** What the branch's head is to be: `tip` itself, or a commit on top of it. */
  private async headOver(tip: string | undefined, addition: Addition): Promise<string | undefined> {
    const { history } = this.code;
    const { anchor, merged } = addition;
    const { branch, work_item_id } = this.plan;
    if (tip && (await this.commitsWith(`Synod-Work-Item: ${work_item_id}`, tip, this.code.commit)).length > 0)
      return tip;
    const parent = tip ?? anchor;
    const [since, theirs] = [await history.treeOf(anchor), await history.treeOf(parent)];
    const { tree, clashes } = await history.mergeFrom(since, theirs, addition.tree);
    if (clashes.length > 0) {
      throw conflict(
        clashes,
        (files) =>
          `The run's changes clash in ${files} with what was pushed to ${branch} meanwhile. Retry from the step that wrote them, with ${branch} as the ref.`,
      );
    }
    if (tree !== theirs || merged.length > 0) return this.commit(tree, [parent, ...merged]);
    return tip ?? this.plan.pushed?.commit;
  }

  private commit(tree: string, parents: string[]): Promise<string> {
    const { author, message, run_id, work_item_id } = this.plan;
    const signing = author.signing_key === undefined ? [] : [`--gpg-sign=${author.signing_key}`];
    return this.code.history.git.text(
      ['commit-tree', ...signing, ...parents.flatMap((parent) => ['-p', parent]), tree],
      {
        input: Buffer.from(`${message}\n\nSynod-Run: ${run_id}\nSynod-Work-Item: ${work_item_id}\n`),
        config: { 'user.name': author.name, 'user.email': author.email, 'gpg.format': 'ssh' },
      },
    );
  }

  /** `head` builds on `tip`, so nothing is forced: the lease only keeps the push from a branch that has changed. */
  private async send(
    head: string,
    tip: string | undefined,
    { lfsIds }: Addition,
  ): Promise<WorkspaceFailure | undefined> {
    const { history, mirror, commit } = this.code;
    await pushLfs(history, mirror, commit, lfsIds);
    const ref = `refs/heads/${this.plan.branch}`;
    const options = ['--recurse-submodules=no', `--force-with-lease=${ref}:${tip ?? ''}`];
    const { exitCode, stdout, stderr } = await mirror.online.attempt(
      [...PUSH, ...options, '--', mirror.forgeAddress, `${head}:${ref}`],
      { env: { GIT_DIR: history.folder } },
    );
    if (exitCode === 0) return undefined;
    const reason = /\[remote rejected\].*/.exec(stdout.toString())?.[0];
    const failed = `The branch ${this.plan.branch} could not be pushed.`;
    const said = [reason, stderr].filter(Boolean).join('\n');
    return forgeRefusal(failed, said) ?? unusable(`${failed} git said: ${said}`);
  }
}

function refuseSubmodules(done: string, submodules: string[], cure: string): void {
  if (submodules.length === 0) return;
  const message = `The run has ${done} the submodule ${listed(submodules)}, which its pull request cannot hold, so nothing was pushed. The run's patch has all of its changes. ${cure}, and retry from the step that wrote them.`;
  throw new WorkspaceFailure('workspace.conflict', message, { submodules });
}
