import {
  type ChildProgress,
  type ChildReport,
  type ChildStanding,
  jsonBytes,
  limits,
  type RunEvent,
  standingOfPullRequest,
} from '@synod/contracts';
import { type Effect, requestEffect, withdrawEffect } from '../../effects/state.ts';
import { stopsClock } from '../budget/active-time.ts';
import { usageOf } from '../budget/limits.ts';
import { limitFailure, wasRejected } from '../failures.ts';
import { childOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';
import { refOf } from '../steps/closing.ts';
import { authorsSeenBy } from '../work/provenance.ts';
import { NO_USAGE, plus } from './state.ts';

export const REPORT = 'report_to_parent';
/** Spending alone is reported this much later, so that a busy child costs its parent few commits. */
const SPENDING_DELAY_MS = 2000;

function standingNow(run: Run): ChildStanding {
  const { phase, running } = run;
  if (phase !== 'active' && phase !== 'held') return phase;
  for (const step of running) if (step.behaviour.isAtWork?.(step) ?? !stopsClock(step)) return 'at_work';
  // With no step running, it is between two or waits for a concurrency slot.
  if (running.size === 0) return 'at_work';
  return run.pending.size > 0 ? 'waiting_for_user' : 'waiting';
}

function progressOf(run: Run): ChildProgress {
  return {
    standing: standingNow(run),
    retries: run.retries.length,
    has_live_descendants: run.children.live.size > 0,
    usage: usageOf(run),
    pull_request: run.pull_request && standingOfPullRequest(run.pull_request.view),
  };
}

function pendingReport(run: Run): Effect | undefined {
  return [...run.effects.values()].find(({ kind }) => kind === REPORT);
}

/**
 * Each change asks for a report of its own, in place of any earlier one. So a report that is under way settles
 * nothing that it does not hold, and the last change always reaches the parent.
 */
export function followProgress(run: Run, nowMs: number): RunEvent[] {
  if (!run.created.ancestors) return [];
  const [last, now] = [run.progress, progressOf(run)];
  const isNews =
    last?.standing !== now.standing ||
    last.retries !== now.retries ||
    last.pull_request !== now.pull_request ||
    last.has_live_descendants !== now.has_live_descendants;
  const hasSpent = (['tokens', 'cost_micro_usd', 'model_calls'] as const).some(
    (measure) => last?.usage[measure] !== now.usage[measure],
  );
  if (!isNews && (!hasSpent || pendingReport(run))) return [];
  const changed: RunEvent = { type: 'ProgressChanged', ...now };
  const { version } = run.commit;
  // The answer to the order that starts it is its first report.
  if (version === 1) return [changed];
  const due_at_ms = isNews ? 0 : nowMs + SPENDING_DELAY_MS;
  return [
    changed,
    ...withdrawEffect(pendingReport(run)),
    requestEffect(`${REPORT}_${version}`, REPORT, { due_at_ms }),
  ];
}

export function reportOf(run: Run): ChildReport {
  const report = { ...progressOf(run), version: run.commit.version };
  if (run.phase === 'cancelled')
    return { ...report, error: { code: 'child.cancelled', message: 'The run was cancelled.' } };
  if (run.error) return { ...report, error: run.error, rejected: wasRejected(run) || undefined };
  if (run.phase !== 'completed') return report;
  return jsonBytes(run.output) > limits.child_output_bytes.max
    ? { ...report, standing: 'failed', error: limitFailure('child_output_bytes', "The child's output") }
    : { ...report, output: run.output, authors: authorsSeenBy(run, run.steps.at(-1) as Step) };
}

/** In the parent: takes in a report, unless it has a newer one. */
export function hearReport(run: Run, run_id: string, report: ChildReport): RunEvent[] {
  const { siblings, index, report: last, result } = childOf(run, run_id);
  if (last && last.version >= report.version) return [];
  return [
    {
      type: 'ChildReported',
      ...refOf(siblings.step),
      index,
      run_id,
      report: result ? { ...report, output: undefined } : report,
      added: plus(report.usage, last?.usage ?? NO_USAGE, -1),
    },
  ];
}
