import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findOrFetchBinary } from '@synod/tests/servers';
import { Git } from '../../workspace/git.ts';
import { describeTree, folderWith, write } from '../../workspace/testing/folders.ts';
import { Workspaces } from '../../workspace/workspaces.ts';
import { applyPatch } from '../apply/apply.ts';
import { headsOf } from '../change-set.ts';
import { Checkouts } from '../checkouts.ts';

const PATH = [dirname(await findOrFetchBinary('git-lfs')), process.env.PATH].join(delimiter);
const GITCONFIG = `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[uploadpack]
allowFilter = true
[filter "lfs"]
clean = git-lfs clean -- %f
smudge = git-lfs smudge -- %f
process = git-lfs filter-process
required = true
`;

export const LFS_ATTRIBUTES = '*.bin filter=lfs diff=lfs merge=lfs -text\n';

/** A person with a home folder, a git config and git-lfs. */
export class User {
  home = folderWith({ '.gitconfig': GITCONFIG });
  environment = { PATH, HOME: this.home, GIT_CONFIG_NOSYSTEM: '1' };

  configure(text) {
    appendFileSync(join(this.home, '.gitconfig'), text);
  }

  git(folder, ...args) {
    const options = { cwd: folder, env: this.environment, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], options).trim();
  }

  commit(folder, files = {}) {
    write(folder, files);
    this.git(folder, 'add', '--all');
    this.git(folder, 'commit', '--quiet', '--allow-empty', '--message', 'Change');
    return this.git(folder, 'rev-parse', 'HEAD');
  }

  repository(files, ...options) {
    const folder = folderWith();
    this.git(folder, 'init', '--quiet', ...options);
    this.commit(folder, files);
    return folder;
  }

  addSubmodule(parent, address, path) {
    this.git(parent, 'submodule', '--quiet', 'add', address, path);
    this.commit(parent);
  }

  clone(repository, ...options) {
    const folder = join(folderWith(), 'clone');
    this.git(repository, 'clone', '--quiet', ...options, `file://${repository}`, folder);
    return folder;
  }

  /** The checkouts of a runner that has one project, `shop`. */
  runner(shop, { stateFolder = folderWith(), variables = {}, ownPaths = [] } = {}) {
    const git = new Git({ ...this.environment, ...variables });
    const workspaces = new Workspaces({ git, projects: { shop }, allowed: [], stateFolder });
    return Checkouts.open({ git, workspaces, stateFolder, ownPaths });
  }

  /** As `synod runs apply` does. */
  apply(folder, { commit, uncommitted }, patch, name = undefined, force = false) {
    const run = { commit, uncommitted: uncommitted?.patch, patch };
    return applyPatch(new Git(this.environment), run, {
      folder,
      force,
      branch: name && { name, message: 'Run' },
    });
  }

  /** A clean clone with a patch applied, as a person would do it. */
  applied(repository, patch) {
    const clone = this.clone(repository, '--recurse-submodules');
    this.git(clone, 'apply', join(folderWith({ patch }), 'patch'));
    return clone;
  }
}

/** The code at a run's start. */
export async function pinned(runner, ref = undefined) {
  return { project: 'shop', changeSets: [], ...(await runner.pin('shop', ref)) };
}

/** One writing attempt. `work` and `setup` are the files to write, or a function of the checkout's folder. */
export async function attempt(runner, code, id, work, setup = {}) {
  const checkout = await runner.checkOut(code);
  const act = (what) => (typeof what === 'function' ? what(checkout.folder) : write(checkout.folder, what));
  await act(setup);
  await checkout.begin();
  await act(work);
  const captured = await checkout.capture();
  await checkout.remove();
  return { id, parents: headsOf(code.changeSets), ...captured };
}

/** The files and links below a folder, as far as git tells them apart. */
export function filesOf(folder) {
  const files = [...describeTree(folder)].filter(
    ([path, what]) => !/(^|\/)\.git(\/|$)/.test(path) && !what.startsWith('folder'),
  );
  return Object.fromEntries(files.map(([path, what]) => [path, what.replace(/^(file \d)\d+/, '$1')]));
}
