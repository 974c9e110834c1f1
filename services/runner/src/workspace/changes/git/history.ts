import { limits, type TaskCommit, type TaskRefChange } from '@synod/contracts';
import type { FrozenGit } from './frozen.ts';
import { OPERATION_HEADS } from './repositories.ts';

interface History {
  commits: Omit<TaskCommit, 'repository'>[];
  ref_changes: Omit<TaskRefChange, 'repository'>[];
}

/** When a task's agent ran. Without an end, it has only just stopped. */
export interface Period {
  fromMs: number;
  untilMs?: number;
}

interface Refs {
  /** What each names: an object, or for `HEAD` usually a branch. */
  targets: Map<string, string>;
  /** The objects that the branches, the tags and `HEAD` lead to. */
  tips: string[];
  stashes: string[];
}

const STASH = 'refs/stash';
const LONGEST_SUBJECT = 200;

/** There is no `before` of a repository that the task made. */
export async function compareHistory(
  before: FrozenGit | undefined,
  after: FrozenGit,
  { fromMs, untilMs }: Period,
): Promise<History> {
  const [was, is] = await Promise.all([readRefs(before), readRefs(after)]);
  const moves = [...new Set([...was.targets.keys(), ...is.targets.keys()])]
    .sort()
    .map((name) => ({ name, before: was.targets.get(name) ?? null, after: is.targets.get(name) ?? null }))
    .filter((ref) => ref.before !== ref.after);
  const stashed = is.stashes.filter((id) => !was.stashes.includes(id));
  const dropped = was.stashes.filter((id) => !is.stashes.includes(id));

  // The dates leave out what was only fetched or checked out.
  const until = untilMs === undefined ? [] : [`--min-age=${Math.ceil(untilMs / 1000)}`];
  const period = [`--max-age=${Math.floor(fromMs / 1000)}`, ...until];
  const most = `--max-count=${limits.task_git_entries.max + 1}`;
  const range = [...is.tips, ...was.tips.map((id) => `^${id}`)].map((line) => `${line}\n`).join('');
  const log = await after.run(
    ['rev-list', '--pretty=oneline', '--ignore-missing', most, ...period, '--stdin'],
    range,
  );
  return {
    commits: [...log.toString().matchAll(/^(\w+) ?(.*)\n/gm)].map(([, id = '', subject = '']) => ({
      id,
      subject: [...subject].slice(0, LONGEST_SUBJECT).join(''),
    })),
    ref_changes: [
      ...moves,
      ...stashed.map((id) => ({ name: STASH, before: null, after: id })),
      ...dropped.map((id) => ({ name: STASH, before: id, after: null })),
    ],
  };
}

async function readRefs(git: FrozenGit | undefined): Promise<Refs> {
  if (!git) return { targets: new Map(), tips: [], stashes: [] };
  const [rows, head, [branch]] = await Promise.all([
    git.run(['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags', STASH]),
    git.ask(['rev-parse', '--quiet', '--verify', 'HEAD']),
    git.ask(['symbolic-ref', '--quiet', 'HEAD']),
  ]);
  const targets = new Map(
    [...rows.toString().matchAll(/^(.+) (\w+)$/gm)].map(([, name = '', id = '']) => [name, id]),
  );
  const stashes = targets.delete(STASH) ? await git.ask(['rev-list', '--walk-reflogs', STASH]) : [];
  const tips = [...head, ...targets.values()];
  const current = branch ?? head[0];
  if (current) targets.set('HEAD', current);
  for (const name of OPERATION_HEADS) {
    const [id] = /^[0-9a-f]{40,64}/.exec(git.repository.texts[name] ?? '') ?? [];
    if (id) targets.set(name, id);
  }
  return { targets, tips, stashes };
}
