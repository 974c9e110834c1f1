import {
  advanceRun,
  type Call,
  cancelRun,
  getRun,
  getStep,
  hasEnded,
  type Input,
  type Output,
  pauseRun,
  type RunEvent,
  type RunStatus,
  type RunView,
  reachOf,
  retryStep,
  signalRun,
  startRun,
} from '@synod/contracts';
import {
  authorOf,
  handle,
  type Idempotency,
  idempotencyOf,
  pollStream,
  type Route,
  type Signals,
  written,
} from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { applyDueDeadlines } from '../engine/deadlines.ts';
import { cancelAsAsked, releaseHold } from '../engine/lifecycle.ts';
import { type Change, childTarget, runTarget } from '../engine/runs.ts';
import { stepOf } from '../lookup.ts';
import { sendSignal } from '../nodes/wait.ts';
import { retry } from '../retry/retry.ts';
import type { Run } from '../state.ts';
import { pause, resume } from '../tree/pause.ts';
import { compactView } from '../views/guidance.ts';
import { stepView } from '../views/run-view.ts';
import { runNamedBy } from './admission.ts';
import { untilTreeFollows } from './children.ts';
import { livenessOf } from './deadlines.ts';
import { runViewOf, type Snapshot, snapshotOf } from './run-view.ts';
import { start } from './start.ts';

export function runRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs } = orchestrator;

  async function steer(call: Call, runId: string, decide: Change<unknown>['decide']): Promise<RunView> {
    const { org } = call.caller;
    const target = runTarget(reachOf(call), runId);
    const look = (run: Run): Snapshot => snapshotOf(run, env.clock.now());
    const snapshot = await runs.change(target, {
      ...authorOf(call),
      decide,
      answer: (run) => (run.children.awaitingOrders.size === 0 ? look(run) : undefined),
    });
    if (!snapshot) await untilTreeFollows(orchestrator, target);
    return runViewOf(orchestrator, org, snapshot ?? (await runs.read(target, look)));
  }

  return [
    handle(startRun, (input, call) => start(orchestrator, input, call)),
    handle(getRun, (input, call, signals) => get(orchestrator, input, call, signals)),
    handle(getStep, async ({ step_id }, call) =>
      runs.read(childTarget(reachOf(call), 'step', step_id), (run) => stepView(stepOf(run, step_id))),
    ),
    handle(cancelRun, (input, call) => steer(call, input.run_id, (run) => cancelAsAsked(run, input))),
    handle(pauseRun, ({ run_id, reason }, call) => steer(call, run_id, (run) => pause(run, reason ?? null))),
    handle(advanceRun, async ({ run_id }, call) => {
      const target = runTarget(reachOf(call), run_id);
      const liveness = await livenessOf(orchestrator, target);
      return steer(call, run_id, (run, nowMs) => {
        const released = [...resume(run, nowMs), ...releaseHold(run)];
        return released.length > 0 ? released : applyDueDeadlines(run, liveness, nowMs);
      });
    }),
    handle(signalRun, (input, call) => signal(orchestrator, input, call, idempotencyOf(call, input))),
    handle(retryStep, async (input, call, signals) => {
      // A view is too large and too short-lived to keep as the key's answer, so a repeat gets the present one.
      await runs.change(runTarget(reachOf(call), input.run_id), {
        ...authorOf(call),
        idempotency: idempotencyOf(call, input),
        decide: (run) => retry(run, input, call.caller),
        answer: () => ({}),
      });
      return get(orchestrator, { run_id: input.run_id }, call, signals);
    }),
  ];
}

export async function signal(
  orchestrator: Orchestrator,
  input: Input<typeof signalRun>,
  call: Call,
  idempotency: Idempotency | undefined,
): Promise<Output<typeof signalRun>> {
  const { runs } = orchestrator;
  const { org } = call.caller;
  // By now the key may have another run, or none.
  const first = await runs.repository.firstAnswer(org, idempotency);
  if (first) return first as Output<typeof signalRun>;
  return runs.change(runTarget(reachOf(call), await runNamedBy(orchestrator, call, input)), {
    ...authorOf(call),
    idempotency,
    decide: (run) => sendSignal(run, input.signal, input.payload ?? {}),
    answer: (run) => ({ run_id: run.id, run_status: run.status }),
  });
}

function needsNoAgent(status: RunStatus): boolean {
  return hasEnded(status) || status === 'waiting_for_user';
}

async function get(
  orchestrator: Orchestrator,
  input: Input<typeof getRun>,
  call: Call,
  signals: Signals,
): Promise<RunView> {
  const { env, runs } = orchestrator;
  const target = runTarget(reachOf(call), input.run_id);
  const wakesOn = (events: { type: string }[]): boolean =>
    (events as RunEvent[]).some((event) => event.type === 'RunStatusChanged' && needsNoAgent(event.status));
  const snapshot = await pollStream(
    env,
    runs.streamOf(target),
    { ms: input.wait_ms, signals, wakesOn },
    (isLast, recentVersion) =>
      runs.read(
        target,
        (run) => (isLast || needsNoAgent(run.status) ? snapshotOf(run, env.clock.now()) : undefined),
        recentVersion,
      ),
  );
  const view = await runViewOf(orchestrator, target.org, snapshot);
  return written(input.compact ? compactView(view) : view);
}
