import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  answerQuery,
  deleteNativeSession,
  describeRunner,
  forgetTask,
  internalError,
  isRefusal,
  type JsonObject,
  listenForQueries,
  listModels,
  locateWorkspace,
  type NativeDeletion,
  Refusal,
  type RunnerQuery,
  revertChanges,
  unavailable,
} from '@synod/contracts';
import { insist } from './connection/connection.ts';
import { keepPolling, POLL_WAIT_MS } from './connection/polling.ts';
import { priceReferences } from './executors/index.ts';
import { shownSettings } from './profile.ts';
import type { Runner } from './runner.ts';
import { madeAt, type Place } from './sandbox/index.ts';
import { revertTask } from './tasks/revert.ts';
import { WorkspaceFailure } from './workspace/index.ts';
import { withScratchFolder } from './workspace/scratch.ts';

type Handler = (runner: Runner, request: JsonObject) => Promise<unknown>;

function on<Request, Reply>(
  query: RunnerQuery<Request, Reply>,
  handler: (runner: Runner, request: Request) => Promise<Reply>,
): [string, Handler] {
  return [query.name, handler as Handler];
}

/** Every query that a runner answers. */
const handlers = new Map([
  on(locateWorkspace, async ({ workspaces, slots }, { project, workspace, team }) => {
    // A clone takes longer than anyone waits for this, so it is left to the task, which then checks again.
    const isUncloned =
      project !== null && workspaces.project(project).repo && !existsSync(workspaces.folderOf(project));
    const path = isUncloned
      ? resolve(workspaces.folderOf(project), workspace)
      : await workspaces.resolve({ project: project ?? undefined, workspace, team });
    return { path, free_slots: slots.free };
  }),

  on(describeRunner, async ({ config, host, slots, jobs, sessions, turns }) => ({
    config_path: config.path,
    config_file_changed_since_start: await config.hasChanged(),
    settings: shownSettings(config.settings, host),
    slots: { total: slots.total, busy: slots.total - slots.free, free: slots.free },
    jobs: [...jobs.keys()],
    sessions: [...sessions.keys()],
    workspaces: turns.list().map(({ workspace, holder }) => ({ path: workspace, held_by: holder })),
  })),

  on(listModels, async ({ executors, config }, { agent }) => ({
    models: (await executors.get(agent)?.models()) ?? [],
    price_references: priceReferences(config.settings.prices).map((reference) => ({ ...reference })),
  })),

  on(revertChanges, revertTask),

  on(forgetTask, async ({ tracker }, { run_id }) => {
    await tracker.forget(run_id);
    return {};
  }),

  on(deleteNativeSession, async ({ subagents, workspaces, sandbox }, { subagent, native_id, cwd }) => {
    const deleteIn = (place: Place): Promise<NativeDeletion> =>
      subagents.get(subagent).delete(native_id, { folder: place.folder, cell: sandbox.cell(place) });
    // A session outlives its folder, and the leave to work there.
    const folder = await workspaces.resolve({ workspace: cwd }).catch(() => undefined);
    const deleting = folder
      ? deleteIn({ folder, isWritable: true })
      : withScratchFolder((empty) => deleteIn(madeAt(empty)), sandbox.scratchFolder);
    return { native: await deleting };
  }),
]);

/** Answers queries until `until` aborts, and then finishes those in hand. */
export async function answerQueries(runner: Runner, until: AbortSignal): Promise<void> {
  const { connection, profile, log } = runner;
  const inHand = new Set<Promise<unknown>>();
  const listening = { runner_id: profile.runner_id, wait_ms: POLL_WAIT_MS };
  await keepPolling(log, until, async () => {
    const { errands: queries } = await connection.call(listenForQueries, listening, { signal: until });
    for (const { errand_id, name, request } of queries) {
      const done: Promise<unknown> = outcomeOf(runner, name, request)
        .then((outcome) => insist(() => connection.call(answerQuery, { errand_id, ...outcome }), until))
        .catch((error: unknown) =>
          log.warn({ reason: String(error), query: name }, 'An answer was not delivered'),
        )
        .finally(() => inHand.delete(done));
      inHand.add(done);
    }
    return queries.length > 0;
  });
  await Promise.all(inHand);
}

async function outcomeOf(
  runner: Runner,
  name: string,
  request: JsonObject,
): Promise<{ reply: JsonObject } | { error: JsonObject }> {
  try {
    const handler = handlers.get(name);
    if (!handler) throw unavailable(`This runner is too old to know ${name}.`);
    return { reply: (await handler(runner, request)) as JsonObject };
  } catch (error) {
    return { error: { ...refusalOf(runner, error).toJSON() } };
  }
}

function refusalOf({ log }: Runner, error: unknown): Refusal {
  if (isRefusal(error)) return error;
  if (error instanceof WorkspaceFailure)
    return new Refusal('state.conflict', error.message, 'Mend that, and call again.');
  log.error({ err: error }, 'A query failed unexpectedly');
  return internalError();
}
