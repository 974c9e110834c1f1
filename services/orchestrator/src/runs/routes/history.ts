import {
  checkCursor,
  type EventView,
  isoTime,
  type JsonObject,
  jsonBytes,
  listEvents,
  type Output,
  type RunEvent,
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
import type { Orchestrator } from '../../orchestrator.ts';
import { runTarget } from '../engine/runs.ts';
import type { Run } from '../state.ts';

/** A page ends early once it is this large, though it always holds an event. */
const PAGE_BYTES = 4 * 1024 * 1024;
const COMMITS_PER_READ = 64;

/** Where in the stream a page starts, and how far the history reaches. */
interface Position {
  afterVersion: number;
  seqBefore: number;
  total: number;
}

export function historyRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs } = orchestrator;
  return [
    handle(listEvents, async (input, { caller }, signals): Promise<Output<typeof listEvents>> => {
      const target = runTarget(caller.org, input.run_id);
      const stream = runs.streamOf(target);
      const afterSeq = Math.max(input.after_seq, Number(checkCursor(input.cursor, /^\d{1,15}$/) ?? 0));
      const { position, run_status } = await pollStream(
        env,
        stream,
        { ms: input.wait_ms, signals },
        (isLast) =>
          runs.read(target, (run) => {
            const found = { position: positionOf(run, afterSeq), run_status: run.status };
            const mayGrow = run.phase === 'held' || run.phase === 'active';
            return isLast || !mayGrow || found.position.total > afterSeq ? found : undefined;
          }),
      );
      const lastSeq = Math.min(position.total, afterSeq + input.limit);
      const events = await readEvents(orchestrator, stream, position, afterSeq, lastSeq);
      const reached = events.at(-1)?.seq ?? position.total;
      return { events, run_status, next_cursor: reached < position.total ? String(reached) : null };
    }),
  ];
}

function positionOf({ eventCounts }: Run, afterSeq: number): Position {
  const afterVersion = eventCounts.findLastIndex((count) => count <= afterSeq);
  return { afterVersion, seqBefore: eventCounts[afterVersion] ?? 0, total: eventCounts.at(-1) ?? 0 };
}

async function readEvents(
  { env }: Orchestrator,
  stream: StreamRef,
  position: Position,
  afterSeq: number,
  lastSeq: number,
): Promise<EventView[]> {
  const views: EventView[] = [];
  let { afterVersion, seqBefore: seq } = position;
  let bytes = 0;
  while (seq < lastSeq) {
    const commits = await fromStore(env.log, env.events.read(stream, afterVersion, COMMITS_PER_READ));
    if (commits.length === 0) throw new Error(`The stream ends at event ${seq} of ${position.total}.`);
    for (const commit of commits) {
      afterVersion = commit.version;
      for (const event of eventsOf(runStream, commit)) {
        if (++seq <= afterSeq) continue;
        const view = eventView(seq, event, commit);
        views.push(view);
        bytes += jsonBytes(view);
        if (seq === lastSeq || bytes > PAGE_BYTES) return views;
      }
    }
  }
  return views;
}

function eventView(seq: number, event: RunEvent, { at_ms, actor }: Commit): EventView {
  // Not even a token's hash is shown.
  const { type, token_hash: _hash, ...data } = event as RunEvent & { token_hash?: string };
  return { seq, type, at: isoTime(at_ms), actor, data: data as JsonObject };
}
