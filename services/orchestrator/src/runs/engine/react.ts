import { childId, type Failure, limits, type RunEvent } from '@synod/contracts';
import type { HarnessNode } from '@synod/harness';
import { withdrawIdleApprovals } from '../approvals/approvals.ts';
import { shouldClockRun } from '../budget/active-time.ts';
import { budgetEndsAt, exhaustion, OverBudget, overspending } from '../budget/limits.ts';
import { releaseHeld } from '../budget/reserves.ts';
import { followSlot, lacksSlot } from '../concurrency.ts';
import { limitFailure } from '../failures.ts';
import { behaviourOf } from '../lookup.ts';
import { checkRetryHelps } from '../retry/futility.ts';
import type { Run, Step } from '../state.ts';
import { cancelStep } from '../steps/closing.ts';
import { withdrawIdleEffects } from '../steps/effects.ts';
import { followOrders } from '../tree/orders.ts';
import { holdWork } from '../tree/pause.ts';
import { followProgress } from '../tree/reports.ts';
import { advanceStep } from './advance.ts';
import { continueLater, isBetweenCommits } from './allowance.ts';
import { endRun, failRun, statusOf } from './lifecycle.ts';
import { startOf } from './steps.ts';

/**
 * The next thing that follows from a run's state, or nothing when it can only wait. `mayMove` is false once the
 * commit has spent its allowance.
 */
export function react(run: Run, nowMs: number, mayMove: boolean = true): RunEvent[] {
  const idle = [...withdrawIdleApprovals(run), ...withdrawIdleEffects(run), ...followSlot(run)];
  if (idle.length > 0) return idle;
  const events = run.phase === 'active' && !lacksSlot(run) ? moveWithinBudget(run, nowMs, mayMove) : [];
  if (run.retries.at(-1) === run.commit.version) checkRetryHelps(run, events);
  if (events.length > 0) return events;
  const inTree = [...followOrders(run), ...followProgress(run, nowMs)];
  if (inTree.length > 0) return inTree;
  const status = statusOf(run);
  const clock_runs = isBetweenCommits(run) || shouldClockRun(run);
  if (status === run.status && clock_runs === run.clock.runs) return [];
  const clock = { clock_runs, budget_ends_at_ms: clock_runs ? budgetEndsAt(run, nowMs) : undefined };
  return [
    status === run.status
      ? { type: 'RunClockChanged', ...clock }
      : { type: 'RunStatusChanged', status, ...clock },
  ];
}

function moveWithinBudget(run: Run, nowMs: number, mayMove: boolean): RunEvent[] {
  try {
    return move(run, nowMs, mayMove);
  } catch (error) {
    if (error instanceof OverBudget) return failRun(run, error.failure);
    throw error;
  }
}

function move(run: Run, nowMs: number, mayMove: boolean): RunEvent[] {
  if (run.unrouted)
    return endRun(run, { type: 'RunFailed', error: failureOf(run.unrouted), step_id: run.unrouted.id });
  if (run.data_bytes > limits.run_data_bytes.max)
    return failRun(run, limitFailure('run_data_bytes', "The run's data"));

  const cutOff = [...run.running].filter((step) => !run.flow.isRunning(step.node));
  if (cutOff.length > 0) return cutOff.flatMap(cancelStep);

  const held = holdWork(run);
  if (held.length > 0) return held;

  if (isBetweenCommits(run)) return [];
  if (!mayMove) return continueLater();

  for (const step of run.running) {
    const events = advanceStep(run, step, nowMs);
    if (events.length > 0) return events;
  }
  // Only now, so that a step whose last completion passed the budget still counts as finished.
  const stop = budgetStop(run, nowMs);
  if (stop) return failRun(run, stop);
  for (const step of run.pause ? [] : run.running) {
    const events = releaseHeld(run, step);
    if (events.length > 0) return events;
  }
  return beginNextNode(run);
}

/** A limit that is merely reached stops only new work, which another attempt is too. */
function budgetStop(run: Run, nowMs: number): Failure | undefined {
  const usedUp = exhaustion(run, nowMs);
  if (!usedUp) return undefined;
  const awaitsAttempt = [...run.open.values()].some(({ attempt }) => attempt > 1);
  return overspending(run, nowMs) ?? (awaitsAttempt ? usedUp : undefined);
}

/** Ends come last, so that all that are reached together compete, whatever the lengths of their paths. */
function beginNextNode(run: Run): RunEvent[] {
  const ends: HarnessNode[] = [];
  for (const { node, runs } of run.flow.ready()) {
    if (!behaviourOf(run, node.key).endsRun || !runs) return beginStep(run, node, runs);
    ends.push(node);
  }
  const isFailing = ({ key }: HarnessNode): boolean => behaviourOf(run, key).endsRun === 'failed';
  const [winner] = ends.sort(
    (a, b) => Number(isFailing(b)) - Number(isFailing(a)) || (a.key < b.key ? -1 : 1),
  );
  return winner ? beginStep(run, winner, true) : [];
}

function beginStep(run: Run, node: HarnessNode, runs: boolean): RunEvent[] {
  if (run.steps.length >= limits.run_steps.max) return failRun(run, limitFailure('run_steps', 'The run'));
  const step = {
    step_id: childId('step', run.key, run.steps.length + 1),
    node: node.key,
    node_type: node.type,
    iteration: run.flow.passOf(node.loops[0]),
  };
  return [
    runs
      ? { type: 'StepStarted', ...step, ...startOf(run, node), retry_of: run.interrupted.get(node.key)?.id }
      : { type: 'StepSkipped', ...step },
  ];
}

function failureOf(step: Step): Failure {
  if (step.error) return step.error;
  const known = step.behaviour.unrouted?.[step.outcome ?? ''];
  if (!known)
    throw new Error(`A valid harness has an edge for the outcome ${step.outcome} of ${step.node.key}.`);
  const rejection = step.approval?.view.decisions.find(({ decision }) => decision === 'reject');
  return {
    code: known.code,
    message: `"${step.node.key}" ${known.what}, and no edge takes the outcome ${step.outcome}.`,
    details: {
      node: step.node.key,
      step_id: step.id,
      ...(rejection && { decided_by: rejection.decided_by, comment: rejection.comment }),
    },
  };
}
