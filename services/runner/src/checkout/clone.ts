import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Git, withoutCredentials } from '../workspace/git.ts';
import { toRaw } from '../workspace/paths.ts';
import type { History } from './history.ts';
import type { Mirror } from './mirror.ts';
import type { MirroredPart } from './mirrors.ts';
import { borrowObjects } from './objects.ts';
import { originOf, type Source } from './source.ts';
import { copyFromRepository } from './stand-in.ts';

interface ClonePlan {
  part: MirroredPart;
  /** Without one, HEAD is detached. */
  branch?: string;
  submodules: MirroredPart[];
  config: Record<string, string>;
}

/** Git prints it when a push fails. */
const NOWHERE = '/dev/null/pushing-is-off/synod-hands-your-changes-on';
const ORIGIN = 'refs/remotes/origin/';

/**
 * Gives a checkout the `.git` that a developer's clone would have. It borrows every object, and cannot push.
 * Resolves to the ids that its refs hold.
 */
export async function furnishClone(
  git: Git,
  history: History,
  folder: string,
  plan: ClonePlan,
): Promise<Set<string>> {
  const { part, branch } = plan;
  const { mirror } = part;
  const own = join(folder, '.git');
  await git.run(['init', '--quiet', '--template=', `--object-format=${history.objectFormat}`, folder]);
  for (const lender of [mirror.folder, history.folder]) await borrowObjects(own, lender);
  await copyFromRepository(mirror.folder, 'shallow', own);
  await copyExcludes(mirror.source, own);

  const [refs, main] = [await refsOf(mirror), toRaw((await mirror.defaultBranch()) ?? '')];
  const mainTip = refs.get(ORIGIN + main);
  if (mainTip !== undefined) {
    if (!refs.has(`refs/heads/${main}`)) refs.set(`refs/heads/${main}`, mainTip);
    await writeInside(join(own, ORIGIN, 'HEAD'), Buffer.from(`ref: ${ORIGIN}${main}\n`, 'latin1'));
  }
  if (branch !== undefined) refs.set(`refs/heads/${toRaw(branch)}`, part.commit);
  await writeFile(
    join(own, 'packed-refs'),
    [...refs].map(([name, id]) => `${id} ${name}\n`).join(''),
    'latin1',
  );
  await writeFile(join(own, 'HEAD'), `${branch === undefined ? part.commit : `ref: refs/heads/${branch}`}\n`);
  const tracks = branch !== undefined && refs.has(ORIGIN + toRaw(branch));
  await appendFile(join(own, 'config'), configText(configOf(plan, tracks)));
  return new Set([part.commit, ...refs.values()]);
}

/** The user's `.git/info/exclude`, for another git directory. */
export async function copyExcludes({ local }: Source, gitFolder: string): Promise<void> {
  if (local) await copyFromRepository(local.commonFolder, 'info/exclude', gitFolder);
}

/** Where the source has no branches of an `origin`, its own stand for them. */
async function refsOf({ git }: Mirror): Promise<Map<string, string>> {
  const list = [
    'for-each-ref',
    '--format=%(refname) %(objectname)',
    'refs/heads',
    'refs/tags',
    'refs/remotes',
  ];
  const rows = (await git.run(list)).toString('latin1').split('\n').slice(0, -1);
  const refs = new Map(rows.map((row) => row.split(' ') as [string, string]));
  if (rows.some((row) => row.startsWith(ORIGIN))) return refs;
  for (const [name, id] of [...refs]) refs.set(name.replace(/^refs\/heads\//, ORIGIN), id);
  return refs;
}

function configOf({ part, branch, submodules, config }: ClonePlan, tracks: boolean): [string, string][] {
  const { source } = part.mirror;
  const remotes = new Map([['origin', originOf(source) ?? ''], ...source.remotes]);
  return Object.entries({
    ...config,
    // This covers a push to an address, and `pushurl` one to a remote.
    [`url.${NOWHERE}/.pushInsteadOf`]: '',
    ...(tracks && {
      [`branch.${branch}.remote`]: 'origin',
      [`branch.${branch}.merge`]: `refs/heads/${branch}`,
    }),
  }).concat(
    [...remotes].flatMap(([name, address]): [string, string][] => [
      [`remote.${name}.url`, withoutSecret(address)],
      [`remote.${name}.pushurl`, NOWHERE],
      [`remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`],
    ]),
    submodules.flatMap(({ name, mirror }): [string, string][] =>
      name === undefined ? [] : [[`submodule.${name}.url`, withoutSecret(originOf(mirror.source) ?? '')]],
    ),
  );
}

/** Over SSH the user's name is needed, and is no secret. */
function withoutSecret(address: string): string {
  return address.startsWith('ssh://') ? address : withoutCredentials(address);
}

function configText(entries: [key: string, value: string][]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = entries.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
    return `[${section}${subsection === undefined ? '' : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value)}\n`;
  });
  return lines.join('');
}

async function writeInside(path: string, content: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}
