import {
  auditFacts,
  type Call,
  eraseRun,
  eraseTask,
  getRetention,
  hasEnded,
  isoTime,
  type Output,
  Refusal,
  reachOf,
  setRetention,
} from '@synod/contracts';
import { authorOf, erasedRefusal, handle, pollStream, type Route, type StreamRef } from '@synod/eventing';
import { jobTarget } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunStream } from '../../runs/engine/aggregate.ts';
import { runTarget } from '../../runs/engine/runs.ts';
import type { TaskStream } from '../../tasks/state.ts';
import { changeRetention, RETENTION_KEY, retentionOf } from '../retention.ts';
import { obstacleToErasing } from './erasables.ts';
import { askForHousekeeping } from './housekeeping.ts';

/** For a run that has just ended to give back its slot, and its children to hear of a cancel. */
const SETTLE_MS = 4000;
/** A larger tree is finished after the answer. */
const FINISH_MS = 8000;

export function erasureRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs, tasks, retention } = orchestrator;
  return [
    handle(eraseRun, async ({ run_id }, call, signals) => {
      const target = runTarget(reachOf(call), run_id);
      const stream = runs.streamOf(target);
      const { team } = await pollStream(env, stream, { ms: SETTLE_MS, signals }, (isLast) =>
        runs.read(target, (run) => {
          const isSettling = hasEnded(run.status) && !run.created.ancestors && obstacleToErasing(run);
          return isLast || !isSettling ? { team: run.created.team } : undefined;
        }),
      );
      return erase<RunStream>(
        orchestrator,
        call,
        { stream, run_id, team },
        ({ run }) => run && obstacleToErasing(run),
      );
    }),

    handle(eraseTask, async ({ run_id }, call) => {
      const target = jobTarget('task', reachOf(call), run_id);
      const { status, team } = (await tasks.read(target)).summary;
      const stream = tasks.repository.streamOf(target.org, target.key);
      return erase<TaskStream>(orchestrator, call, { stream, run_id, team }, ({ task }) =>
        task?.end
          ? undefined
          : new Refusal(
              'state.conflict',
              `Only a task that has ended can be erased, and this one is ${status}.`,
              'Cancel it, or wait for its end.',
            ),
      );
    }),

    handle(setRetention, async (input, call) => {
      const { org } = call.caller;
      const answer = await retention.execute({
        ...authorOf(call),
        org,
        key: RETENTION_KEY,
        decide: (policy) => changeRetention(policy, input),
        answer: retentionOf,
      });
      await askForHousekeeping(orchestrator, org);
      return answer;
    }),

    handle(getRetention, (_input, { caller }) => retention.read(caller.org, RETENTION_KEY, retentionOf)),
  ];
}

async function erase<State>(
  { env, eraser }: Orchestrator,
  call: Call,
  { stream, run_id, team }: { stream: StreamRef; run_id: string; team?: string },
  obstacleIn: (state: State) => Refusal | undefined,
): Promise<Output<typeof eraseRun>> {
  const { audit, ...author } = authorOf(call);
  const { tombstone, isNew } = await eraser.begin<State>(stream, true, (state) => {
    const obstacle = obstacleIn(state);
    if (obstacle) throw obstacle;
    return { ...author, audit: audit && auditFacts({ ...audit, team }, {}, run_id) };
  });
  if (!tombstone) throw new Error(`The stream of ${run_id} is empty.`);
  if (!isNew) throw erasedRefusal(stream, tombstone);

  // From here on it is an effect, so whatever fails now is tried again.
  const finished = await new Promise<boolean>((resolve) => {
    const cancel = env.clock.after(FINISH_MS, () => resolve(false));
    void eraser
      .finish(stream)
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(cancel);
  });
  return { run_id, erased_at: isoTime(tombstone.erased_at_ms), finished };
}
