import {
  artifactIdOf,
  artifactStream,
  erasureMethods,
  forgetTask,
  hasEnded,
  isRefusal,
  keyOf,
  Refusal,
  runIdOf,
} from '@synod/contracts';
import { callMethod, type StreamRef } from '@synod/eventing';
import { type Artifact, artifactAggregate, artifactKeyOf } from '../../artifacts/artifacts.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { type RunStream, runAggregate } from '../../runs/engine/aggregate.ts';
import { freeSlot } from '../../runs/routes/slot-effects.ts';
import type { Run } from '../../runs/state.ts';
import { type SessionStream, sessionAggregate } from '../../sessions/state/stream.ts';
import { slotsKeyOf } from '../../slots/rules.ts';
import { type TaskStream, taskAggregate } from '../../tasks/state.ts';
import { type FiringState, firingAggregate } from '../../triggers/triggers.ts';
import type { Erasable } from '../eraser.ts';

/** What each kind of thing has beside its commits. Its rows are the projector's to know. */
export function erasables(orchestrator: Orchestrator): Erasable[] {
  const artifact: Erasable<Artifact | undefined> = {
    fold: artifactAggregate,
    teamOf: (stored) => stored?.view.team,
    clear: (_artifact, { org, key }) => orchestrator.env.blobs.remove({ org, id: artifactIdOf(key) }),
  };
  const session: Erasable<SessionStream> = {
    fold: sessionAggregate,
    teamOf: (stream) => stream.session?.created.team,
    clear: (_session, { org, key }) => orchestrator.sessions.content.removeAll(org, key),
  };
  const firing: Erasable<FiringState> = {
    fold: firingAggregate,
    teamOf: ({ fired }) => fired?.team,
    clear: async () => {},
  };
  return [erasableRun(orchestrator), erasableTask(orchestrator), firing, session, artifact];
}

function artifactAt(org: string, key: string): StreamRef {
  return { org, category: artifactStream.category, key };
}

function erasableRun(orchestrator: Orchestrator): Erasable<RunStream> {
  const { env, heartbeats } = orchestrator;
  return {
    fold: runAggregate,
    teamOf: ({ run }) => run?.created.team,
    partsOf: async ({ run }, stream) =>
      [...(run?.children.all.keys() ?? [])].map((id) => ({ ...stream, key: keyOf(id) as string })),
    async partsOfAll(org, runKeys) {
      const { keys } = await callMethod(
        env.bus,
        erasureMethods.artifactsOf,
        { org, run_ids: runKeys.map(runIdOf) },
        org,
      );
      return keys.map((key) => artifactAt(org, key));
    },
    async clear({ run }, { org }) {
      if (!run) return;
      await heartbeats.erase(
        org,
        run.items.flatMap(({ leases }) => leases),
      );
      // A child that was retried as its tree was sealed would never give its slot back.
      const { harness_id, concurrency, team } = run.created;
      if (concurrency)
        await freeSlot(orchestrator, org, slotsKeyOf(harness_id, concurrency.key, team), {
          run_id: run.id,
          turn: run.slot.turn,
        });
    },
  };
}

function erasableTask({ env, tasks, artifacts, heartbeats, runners }: Orchestrator): Erasable<TaskStream> {
  return {
    fold: taskAggregate,
    teamOf: ({ task }) => task?.summary.team,
    async partsOf({ task }, { org, key }) {
      const named = (await tasks.reports.all(org, key)).flatMap(({ findings }) => [
        findings.change_set,
        ...findings.artifacts.map(({ artifact_id }) => artifact_id),
      ]);
      const parts: StreamRef[] = [];
      for (const id of new Set(
        [...named, task?.revert?.backup_artifact_id].filter((each) => typeof each === 'string'),
      )) {
        // A runner may name any artifact, but can share with the task's owner only what it has uploaded itself.
        const artifact = await artifacts.load(org, id);
        const isOwn =
          artifact?.view.run_id === null && artifact.readers.includes(task?.summary.started_by ?? '');
        // One that is not found may have been sealed by an earlier try.
        const artifactKey = artifactKeyOf(id);
        if (artifactKey && (isOwn || !artifact)) parts.push(artifactAt(org, artifactKey));
      }
      return parts;
    },
    async clear({ task }, { org, key }) {
      await heartbeats.erase(org, task?.lease ? [task.lease] : []);
      await tasks.reports.removeAll(org, key);
      if (!task?.lease) return;
      const { run_id } = task.summary;
      const runner = { runner_id: task.lease.runner_id, name: task.lease.runner };
      // A runner may be gone for good, or too old to know the query, and neither may hold an erasure up.
      await runners.ask(org, runner, forgetTask, { run_id }).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        env.log.info({ run_id, reason: error.message }, "An erased task's runner may still have its changes");
      });
    },
  };
}

/** Why a run's tree cannot be erased now, if it cannot. */
export function obstacleToErasing(run: Run): Refusal | undefined {
  const [root_run_id] = run.created.ancestors ?? [];
  const [live] = run.children.live;
  if (root_run_id !== undefined) {
    const hint = `Erase ${root_run_id}, which erases its whole tree.`;
    return new Refusal(
      'state.conflict',
      'Another run started this one, and holds its input and output.',
      hint,
      { root_run_id },
    );
  }
  if (!hasEnded(run.status))
    return new Refusal(
      'state.conflict',
      `Only a run that has ended can be erased, and this one is ${run.status}.`,
      'Cancel it, or wait for its end.',
    );
  if (live)
    return new Refusal(
      'state.conflict',
      `Work still goes on in or below ${live.id}.`,
      'Cancel that run, or wait for its end.',
    );
  if (run.effects.size > 0)
    return new Refusal(
      'state.conflict',
      'The run still has effects to see through.',
      'Try again in a moment.',
    );
  return undefined;
}
