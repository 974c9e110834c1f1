import type { DomainEvent } from '@synod/contracts';
import { applyCommit, type Fold } from './aggregate.ts';
import { isCommit, type Notice } from './ports/bus.ts';
import type { Commit, StreamRef, Tombstone } from './ports/event-store.ts';
import type { Environment } from './service.ts';
import { fromStore } from './store-errors.ts';
import { tombstoneOf } from './tombstone.ts';

/** A page is held and applied in one go, while many streams may be loading and other calls wait. */
const FIRST_PAGE_COMMITS = 32;
const PAGE_EVENTS = 4000;
const PAGE_BLOB_BYTES = 1024 * 1024;

/** A stream's state as of a version. Replaying changes it in place, so after a throw it must be dropped. */
export interface Folded<State> {
  stream: StreamRef;
  state: State;
  version: number;
  /** The latest tombstone. With one, the state is of only as much of the stream as was read before its purge. */
  erased?: Tombstone;
  /** Set once the state has been lightened. */
  light?: { hasMissed: boolean };
}

export function unfolded<State>(
  fold: Fold<State, DomainEvent>,
  { org, category, key }: StreamRef,
): Folded<State> {
  const stream = { org, category, key };
  return { stream, state: fold.initial(stream), version: 0 };
}

function apply<State>(fold: Fold<State, DomainEvent>, folded: Folded<State>, commit: Commit): void {
  const tombstone = tombstoneOf(commit);
  if (tombstone) {
    folded.erased = tombstone;
    if (fold.erased) folded.state = fold.erased(folded.state, tombstone);
  } else if (!folded.erased) folded.state = applyCommit(fold, folded.state, commit);
  folded.version = commit.version;
}

/** Applies every stored commit that the state has not seen. See `pagesOf` for `likelyVersion`. */
export async function replay<State>(
  env: Pick<Environment, 'events' | 'log'>,
  fold: Fold<State, DomainEvent>,
  folded: Folded<State>,
  likelyVersion?: number,
): Promise<void> {
  for await (const commits of pagesOf(env, folded.stream, folded.version, likelyVersion)) {
    for (const commit of commits) apply(fold, folded, commit);
  }
}

/** The stored commits after a version. To know where the stream is likely to end makes a short one cheaper to read. */
export async function* pagesOf(
  env: Pick<Environment, 'events' | 'log'>,
  stream: StreamRef,
  afterVersion: number,
  likelyVersion = Number.POSITIVE_INFINITY,
): AsyncIterable<Commit[]> {
  // To ask for one more shows whether that is the end.
  const first = Math.min(Math.max(likelyVersion - afterVersion, 0) + 1, FIRST_PAGE_COMMITS);
  for (let [version, limit] = [afterVersion, first]; ; ) {
    const room = { bytes: PAGE_BLOB_BYTES };
    const commits = await fromStore(env.log, env.events.read(stream, version, limit, room));
    yield commits;
    if (commits.length < limit && room.bytes >= 0) return;
    version = commits.at(-1)?.version ?? version;
    // The next commits are likely to be about as large as these.
    const events = commits.reduce((count, commit) => count + commit.events.length, 1);
    limit = room.bytes < 0 ? FIRST_PAGE_COMMITS : Math.ceil((PAGE_EVENTS * commits.length) / events);
  }
}

/**
 * Applies the notices that follow on from the state, and ignores repeats. False means that there
 * is a gap, which only `replay` can fill.
 */
export function applyNotices<State>(
  fold: Fold<State, DomainEvent>,
  folded: Folded<State>,
  notices: Notice[],
): boolean {
  let newest = 0;
  for (const notice of notices.toSorted((a, b) => a.version - b.version)) {
    if (notice.version === folded.version + 1 && isCommit(notice)) apply(fold, folded, notice);
    newest = notice.version;
  }
  return folded.version >= newest;
}
