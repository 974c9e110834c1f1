import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { abridged, gitId } from '@synod/contracts';
import { MissingCode, unusable } from '../workspace/failure.ts';
import { type Git, type GitResult, withoutCredentials } from '../workspace/git.ts';
import { newScratchPath, removeFolder } from '../workspace/scratch.ts';
import { forgeRefusal } from './forge-refusal.ts';
import { commitOf, createGitFolder, writeEmptyCommit } from './objects.ts';
import type { Source } from './source.ts';

export interface Tip {
  commit: string;
  branch?: string;
}

/** What git said of a fetch or a clone that failed. */
interface Complaint {
  address: string;
  stderr: string;
}

const ABBREVIATED_COMMIT = /^[0-9a-f]{7,64}$/;
/** Anything else would be read as an option or as part of a refspec. */
const FETCHABLE_REF = /^(?![-+^])[^:*\s\p{Cc}]+$/u;
const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--prune',
];
/** Git has accepted the folder's owner already, and would ask again about its `.git`. */
const ACCEPTED_OWNER = "--upload-pack=git -c safe.directory='*' upload-pack";

/**
 * The runner's own copy of a repository's commits, branches and tags. Fetches land here, so the user's repository
 * is only ever read, and a pinned commit outlives a rebase or a `git gc` there.
 */
export class Mirror {
  readonly git: Git;
  /** With the user's credentials. */
  readonly online: Git;
  private isFresh = false;

  constructor(
    private readonly sealed: Git,
    readonly folder: string,
    readonly source: Source,
    signal?: AbortSignal,
  ) {
    this.git = sealed.with({ env: { GIT_DIR: folder } });
    const env = { GIT_NO_LAZY_FETCH: '1', ...(!source.mayBeLocal && { GIT_PROTOCOL_FROM_USER: '0' }) };
    this.online = sealed.with({ asUser: true, secretConfig: source.transport, env, signal });
  }

  /** It appears in one rename, so a runner that dies meanwhile leaves no half of it. */
  async create(): Promise<void> {
    if (existsSync(this.folder)) return;
    const [partial, [address = '']] = [newScratchPath(dirname(this.folder)), this.addresses()];
    if (this.source.local) await createGitFolder(this.sealed, partial, this.source.local.objectFormat);
    else {
      const options = ['--quiet', '--bare', '--no-local', '--template=', '--origin=origin'];
      const { exitCode, stderr } = await this.online.attempt(['clone', ...options, '--', address, partial]);
      if (exitCode !== 0) {
        await removeFolder(partial);
        this.checkNotRefused([{ address, stderr }]);
        throw new MissingCode(
          `${this.places()} could not be cloned. Check the address and ${this.credentials()}. git said: ${stderr}`,
        );
      }
      // The address may hold a token, and agents can find this folder.
      await this.sealed.run([
        'config',
        '--file',
        join(partial, 'config'),
        '--remove-section',
        'remote.origin',
      ]);
      this.isFresh = true;
    }
    await rename(partial, this.folder);
  }

  /** Takes over the source's branches and tags. Where that fails, those of the last time serve. */
  async refresh(): Promise<void> {
    if (this.isFresh) return;
    this.isFresh = true;
    const { local, remotes } = this.source;
    const kinds = ['heads', 'tags', ...(local ? ['remotes'] : [])];
    const take = (): Promise<GitResult> =>
      this.fetchFrom(this.addresses()[0] ?? '', ...kinds.map((kind) => `+refs/${kind}/*:refs/${kind}/*`));
    if ((await take()).exitCode === 0 || !local) return;
    // A partial clone cannot give what it left at its remotes. With that here, it can give the rest.
    for (const remote of remotes.values()) await this.fetchAll(remote);
    await take();
  }

  /** What `ref` means in the project's folder. */
  async resolve(ref: string): Promise<Tip | undefined> {
    const { local } = this.source;
    const commit = local && (await commitOf(local.git, ref));
    if (!local || commit === undefined) return undefined;
    const name = await local.git.find([
      'rev-parse',
      '--verify',
      '--symbolic-full-name',
      '--end-of-options',
      ref,
    ]);
    return { commit, branch: /^refs\/heads\/(.*)/.exec(name ?? '')?.[1] };
  }

  /** What `ref` means at the remotes. */
  async fetchRef(ref: string): Promise<Tip> {
    const complaints: Complaint[] = [];
    for (const remote of FETCHABLE_REF.test(ref) ? this.source.remotes.values() : []) {
      const commit = await this.fetchOne(remote, ref, complaints);
      if (commit !== undefined) return { commit, branch: await this.branchAt(commit, ref) };
    }
    this.checkNotRefused(complaints);
    const isOutOfReach = complaints.some(({ stderr }) => stderr.includes('unable to access'));
    const message = isOutOfReach
      ? `${JSON.stringify(abridged(ref))} could not be looked up in ${this.places()}. Check the address and ${this.credentials()}.`
      : ref === 'HEAD'
        ? `There is no commit at HEAD in ${this.places()}. Make a first commit, or name a branch as \`ref\`.`
        : `${JSON.stringify(abridged(ref))} names no commit in ${this.places()}. Commit or push it, or name another \`ref\`.`;
    throw unusable(message + said(complaints));
  }

  get forgeAddress(): string {
    if (this.source.forge === undefined) throw new Error('The run was given no forge.');
    return this.source.forge;
  }

  /** The head that a branch has on the forge right now, if it exists. Null stands for the default branch. */
  async fetchBranch(name: string | null): Promise<string | undefined> {
    const complaints: Complaint[] = [];
    const ref = name === null ? 'HEAD' : `refs/heads/${name}`;
    const commit = await this.fetchOne(this.forgeAddress, ref, complaints);
    if (commit !== undefined || complaints[0]?.stderr.includes("couldn't find remote ref")) return commit;
    this.checkNotRefused(complaints);
    throw new MissingCode(`${ref} could not be fetched from ${this.forgeAddress}.${said(complaints)}`);
  }

  /** Gets a commit from the source, and keeps it. */
  async require(commit: string): Promise<void> {
    if (!gitId.safeParse(commit).success)
      throw new MissingCode(`${abridged(commit)} is not a full commit id.`);
    if (await commitOf(this.git, `refs/pins/${commit}`)) return;
    if (commit === (await writeEmptyCommit(this.git))) return this.keep(commit);
    await this.refresh();
    const complaints: Complaint[] = [];
    for (const address of this.addresses()) {
      if ((await this.fetchOne(address, commit, complaints)) === commit) return;
    }
    this.checkNotRefused(complaints);
    throw new MissingCode(
      `The commit ${commit} could not be fetched from ${this.places()}. Push it there, or check ${this.credentials()}.${said(complaints)}`,
    );
  }

  /** The branch that a clone would start on. */
  async defaultBranch(): Promise<string | undefined> {
    const git = this.source.local?.git ?? this.git;
    const target = (name: string): Promise<string | undefined> => git.find(['symbolic-ref', '--quiet', name]);
    const ref = (await target('refs/remotes/origin/HEAD')) ?? (await target('HEAD'));
    return ref?.replace(/^refs\/(heads|remotes\/origin)\//, '');
  }

  /** Every runner gets the same credential, so a forge's no is not worth waiting out. */
  private checkNotRefused(complaints: Complaint[]): void {
    const { address, stderr = '' } = complaints.find(({ address }) => address === this.source.forge) ?? {};
    const refusal = forgeRefusal(`${address} could not be read.`, stderr);
    if (refusal) throw refusal;
  }

  private async branchAt(commit: string, ref: string): Promise<string | undefined> {
    await this.refresh();
    const name = ref === 'HEAD' ? await this.defaultBranch() : ref.replace(/^refs\/heads\//, '');
    for (const kind of ['heads', 'remotes/origin']) {
      if ((await commitOf(this.git, `refs/${kind}/${name}`)) === commit) return name;
    }
    return undefined;
  }

  private async fetchOne(address: string, ref: string, complaints: Complaint[]): Promise<string | undefined> {
    const landing = `refs/landing/${randomUUID()}`;
    const direct = await this.fetchFrom(address, `${ref}:${landing}`);
    let commit = await commitOf(this.git, landing);
    // No server gives out a commit by a short id, and some not by its full one.
    if (commit === undefined && ABBREVIATED_COMMIT.test(ref) && (await this.fetchAll(address))) {
      commit = await commitOf(this.git, ref);
    }
    if (commit === undefined) complaints.push({ address, stderr: direct.stderr });
    else await this.keep(commit, `delete ${landing}\n`);
    return commit;
  }

  private async keep(commit: string, more = ''): Promise<void> {
    const input = Buffer.from(`update refs/pins/${commit} ${commit}\n${more}`);
    await this.git.run(['update-ref', '--stdin'], { input });
  }

  private async fetchAll(address: string): Promise<boolean> {
    const refspecs = ['heads', 'tags'].map((kind) => `+refs/${kind}/*:refs/fetched/${kind}/*`);
    return (await this.fetchFrom(address, ...refspecs)).exitCode === 0;
  }

  private fetchFrom(address: string, ...refspecs: string[]): Promise<GitResult> {
    const depth = existsSync(join(this.folder, 'shallow')) ? ['--unshallow'] : [];
    const local = address === this.source.local?.top ? [ACCEPTED_OWNER] : [];
    const args = [...FETCH, '--update-shallow', ...depth, ...local, '--', address, ...refspecs];
    return this.online.attempt(args, { env: { GIT_DIR: this.folder } });
  }

  private addresses(): string[] {
    const { local, remotes } = this.source;
    return [...(local ? [local.top] : []), ...remotes.values()];
  }

  private credentials(): string {
    const isForge = this.addresses()[0] === this.source.forge;
    return isForge ? "the connection's credential" : "the runner's git credentials";
  }

  private places(): string {
    return withoutCredentials(this.addresses().join(' or '));
  }
}

function said(complaints: Complaint[]): string {
  const last = complaints.at(-1)?.stderr.split('\n')[0];
  return last ? ` git said: ${last}` : '';
}
