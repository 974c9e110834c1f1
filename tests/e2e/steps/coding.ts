import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { NAME_PROCESS } from '../../support/processes.mjs';

/**
 * A `command` executor that runs its role's instructions as the body of a function, and answers with the result.
 * The function has the rest of the `prompt`, and `section(name)` to read a part of it.
 */
export const roleExecutor = {
  command: [
    process.execPath,
    '-e',
    String.raw`
    const prompt = fs.readFileSync(0, 'utf8');
    const text = (name) => new RegExp('<' + name + '>\n([^]*?)\n</' + name + '>').exec(prompt)?.[1];
    const section = (name) => text(name) && JSON.parse(text(name));
    const act = new Function('prompt', 'section', text('role').replace(/^.*/, ''));
    const answer = act(prompt.split('</role>')[1], section);
    if (answer !== undefined) console.log(typeof answer === 'string' ? answer : JSON.stringify(answer));`,
  ],
};

export const reads = (instructions, rest = {}) => ({ instructions, executor: { agent: 'role' }, ...rest });
export const writes = (instructions) => ({
  instructions,
  executor: { agent: 'role', mode: 'workspace-write' },
});
export const nodeCommand = (script, config = {}) => ({
  type: 'command',
  config: { run: [process.execPath, '-e', script], ...config },
});

/** Edges are written `a>b`, or `a>b:outcome`. A role without a node of its name gets an `agent_task`. */
export function harnessOf(roles, nodes, edges, rest = {}) {
  const links = edges.split(' ').map((edge) => edge.split(/[>:]/));
  const named = Object.keys(roles).filter((key) => links.some((link) => link.includes(key)));
  const tasks = Object.fromEntries(named.map((role) => [role, { type: 'agent_task', role }]));
  return {
    key: `coding-${randomUUID().slice(0, 8)}`,
    roles,
    nodes: { ...tasks, ...nodes, done: { type: 'end' } },
    edges: links.map(([from, to, on]) => ({ from, to, on })),
    ...rest,
  };
}

export function git(folder, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH };
  return execFileSync('git', [...identity, ...args], { cwd: folder, env, stdio: 'pipe' })
    .toString()
    .trim();
}

export function commit(repository, files) {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(repository, name), content);
  git(repository, 'add', '.');
  git(repository, 'commit', '--message', 'Change');
  return git(repository, 'rev-parse', 'HEAD');
}

/** Makes folders and repositories that last until the file's tests are over. */
export function scratchSpace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'synod-coding-')));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const folder = () => mkdtempSync(join(root, 'f-'));
  return {
    folder,
    repository(files) {
      const made = folder();
      git(made, 'init');
      commit(made, files);
      return made;
    },
    /** The files of a clean clone at the run's commit, with its patch applied. */
    async patched(synod, run_id, repository) {
      const { patch, commit: pinned } = await synod.admin.call('council.get_patch', { run_id });
      const [clone, patchFile] = [folder(), join(folder(), 'patch')];
      writeFileSync(patchFile, patch);
      git(clone, 'clone', repository, '.');
      git(clone, 'checkout', pinned);
      git(clone, 'apply', patchFile);
      const names = readdirSync(clone).filter((name) => name !== '.git');
      return Object.fromEntries(names.map((name) => [name, readFileSync(join(clone, name), 'utf8')]));
    },
  };
}

/** Code for an agent or a command, which leaves its process id in `folder` and stays until the file `go` is there. */
export const holdIn = (folder) => `
  fs.writeFileSync(${JSON.stringify(`${folder}/pid.`)} + ${NAME_PROCESS}(process.pid), '');
  while (!fs.existsSync(${JSON.stringify(`${folder}/go`)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`;

/** Resolves to the process ids of those that have come to `holdIn(folder)`, once there are `count`. */
export async function heldIn(folder, count = 1) {
  const pids = () => readdirSync(folder).flatMap((name) => name.split('pid.')[1] ?? []);
  await expect.poll(pids).toHaveLength(count);
  return pids();
}

export const letGo = (folder) => writeFileSync(join(folder, 'go'), '');

export function checkoutsOf(runner) {
  const data = join(runner.home, '.synod');
  const paths = existsSync(data) ? readdirSync(data, { recursive: true, encoding: 'utf8' }) : [];
  return paths.filter((path) => /checkouts\/[^/]+$/.test(path));
}
