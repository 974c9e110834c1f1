import {
  checkCursor,
  type EventView,
  isoTime,
  type JsonObject,
  jsonBytes,
  listEvents,
  listSteps,
  type Output,
  type RunEvent,
  reachOf,
  runStream,
} from '@synod/contracts';
import {
  type Commit,
  eventsOf,
  fromStore,
  handle,
  pollStream,
  type Route,
  type StreamRef,
} from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Orchestrator } from '../../orchestrator.ts';
import { runTarget } from '../engine/runs.ts';
import type { Run } from '../state.ts';
import { stepViews } from '../views/run-view.ts';

/** A page ends early once it is this large, though it always holds an event. */
const PAGE_BYTES = 4 * 1024 * 1024;
const COMMITS_PER_READ = 64;
/** For a run whose commits may each take much of a page. */
const LARGE_COMMITS_PER_READ = 4;
const CURSOR = /^\d{1,15}$/;

/** Where in the stream a page starts and ends, and how far the history reaches. */
interface Position {
  afterVersion: number;
  seqBefore: number;
  lastVersion: number;
  lastSeq: number;
  total: number;
  commitsPerRead: number;
}

/** A commit with its events in today's form. */
type ReadCommit = Pick<Commit, 'version' | 'at_ms' | 'actor'> & { events: readonly RunEvent[] };
/** The commits that pages have ended in the middle of, since the next page starts there. */
type Unfinished = LRUCache<string, ReadCommit>;

export function historyRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs } = orchestrator;
  const unfinished = new LRUCache<string, ReadCommit>({
    max: 100,
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: jsonBytes,
    ttl: 60_000,
  });
  return [
    handle(listSteps, async ({ run_id, limit, cursor }, call) => {
      const from = Number(checkCursor(cursor, CURSOR) ?? 0);
      return runs.read(runTarget(reachOf(call), run_id), ({ steps }) => ({
        steps: stepViews(steps.slice(from, from + limit)),
        next_cursor: from + limit < steps.length ? String(from + limit) : null,
      }));
    }),
    handle(listEvents, async (input, call, signals): Promise<Output<typeof listEvents>> => {
      const target = runTarget(reachOf(call), input.run_id);
      const stream = runs.streamOf(target);
      const afterSeq = Math.max(input.after_seq, Number(checkCursor(input.cursor, CURSOR) ?? 0));
      const { position, run_status } = await pollStream(
        env,
        stream,
        { ms: input.wait_ms, signals },
        (isLast, recentVersion) =>
          runs.read(
            target,
            (run) => {
              const found = { position: positionOf(run, afterSeq, input.limit), run_status: run.status };
              const mayGrow = run.phase === 'held' || run.phase === 'active';
              return isLast || !mayGrow || found.position.total > afterSeq ? found : undefined;
            },
            recentVersion,
          ),
      );
      const events = await readEvents(orchestrator, unfinished, stream, position, afterSeq);
      const reached = events.at(-1)?.seq ?? position.total;
      return { events, run_status, next_cursor: reached < position.total ? String(reached) : null };
    }),
  ];
}

function positionOf({ eventCounts, data_bytes }: Run, afterSeq: number, limit: number): Position {
  const total = eventCounts.at(-1) ?? 0;
  const lastSeq = Math.min(total, afterSeq + limit);
  const afterVersion = eventCounts.findLastIndex((count) => count <= afterSeq);
  return {
    afterVersion,
    seqBefore: eventCounts[afterVersion] ?? 0,
    lastVersion: eventCounts.findLastIndex((count) => count < lastSeq) + 1,
    lastSeq,
    total,
    commitsPerRead: data_bytes > PAGE_BYTES ? LARGE_COMMITS_PER_READ : COMMITS_PER_READ,
  };
}

async function readEvents(
  { env }: Orchestrator,
  unfinished: Unfinished,
  stream: StreamRef,
  { afterVersion, seqBefore, lastVersion, lastSeq, commitsPerRead }: Position,
  afterSeq: number,
): Promise<EventView[]> {
  const keyOf = (version: number): string => `${stream.org}/${stream.key}/${version}`;

  async function* commits(): AsyncGenerator<ReadCommit> {
    const kept = unfinished.get(keyOf(afterVersion + 1));
    if (kept) yield kept;
    for (let version = kept?.version ?? afterVersion; version < lastVersion; ) {
      const most = Math.min(commitsPerRead, lastVersion - version);
      const stored = await fromStore(env.log, env.events.read(stream, version, most));
      if (stored.length === 0) throw new Error(`The stream ends at version ${version} of ${lastVersion}.`);
      for (const commit of stored) {
        version = commit.version;
        yield { version, at_ms: commit.at_ms, actor: commit.actor, events: eventsOf(runStream, commit) };
      }
    }
  }

  const views: EventView[] = [];
  let [seq, bytes] = [seqBefore, 0];
  if (afterSeq >= lastSeq) return views;
  for await (const commit of commits()) {
    for (const event of commit.events) {
      if (++seq <= afterSeq) continue;
      const view = eventView(seq, event, commit);
      views.push(view);
      bytes += jsonBytes(view);
      if (seq < lastSeq && bytes <= PAGE_BYTES) continue;
      const key = keyOf(commit.version);
      if (event !== commit.events.at(-1) && !unfinished.has(key)) unfinished.set(key, commit);
      return views;
    }
  }
  return views;
}

function eventView(seq: number, event: RunEvent, { at_ms, actor }: ReadCommit): EventView {
  // Not even a token's hash is shown.
  const { type, token_hash: _hash, ...data } = event as RunEvent & { token_hash?: string };
  return { seq, type, at: isoTime(at_ms), actor, data: data as JsonObject };
}
