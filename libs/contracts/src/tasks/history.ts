import type { TaskCommit, TaskRefChange } from './fields.ts';

const SHORT_ID_LENGTH = 10;
const KINDS = [
  ['refs/heads/', 'branch '],
  ['refs/tags/', 'tag '],
  ['refs/stash', 'stash'],
] as const;

/** A task's commits and refs, one a line, in the words that the CLI and the console share. */
export function historyLines(commits: TaskCommit[], refs: TaskRefChange[]): string[] {
  return [
    ...commits.map((commit) => `${placeOf(commit)}commit ${named(commit.id)} ${commit.subject}`),
    ...refs.map((ref) => `${placeOf(ref)}${named(ref.name)} ${fateOf(ref)}`),
  ];
}

function placeOf({ repository }: { repository: string }): string {
  return repository === '.' ? '' : `in ${repository}: `;
}

function fateOf({ before, after }: TaskRefChange): string {
  if (before === null) return `made at ${named(after ?? '')}`;
  return after === null ? `deleted, was ${named(before)}` : `moved from ${named(before)} to ${named(after)}`;
}

function named(target: string): string {
  const kind = KINDS.find(([prefix]) => target.startsWith(prefix));
  if (kind) return kind[1] + target.slice(kind[0].length);
  return /^[0-9a-f]+$/.test(target) ? target.slice(0, SHORT_ID_LENGTH) : target;
}
