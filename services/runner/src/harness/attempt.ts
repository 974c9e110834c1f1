import { type Claim, failWork, isRefusal, releaseWork, withoutMiddle } from '@synod/contracts';
import { traceFields } from '@synod/telemetry';
import type { Code } from '../checkout/index.ts';
import { onStopping, type Runner } from '../runner.ts';
import type { Slot } from '../slots.ts';
import { workWithAgent } from './agent.ts';
import { handInJoin, handInPush, rebuildCode } from './code.ts';
import { forgeOf } from './forge.ts';
import { WorkLease } from './lease.ts';
import { runProgram } from './programs.ts';
import { AttemptFailure, type Delays, Postponement, type Setback, setbackOf } from './setbacks.ts';
import { inWorkplace, storeChanges, type Workplace } from './workplace.ts';

const LONGEST_ERROR = 10_000;
const LONGEST_REASON = 1000;
/** A longer one would fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One attempt at a work item, from its claim to its completion, failure or release. */
export async function carryOutAttempt(
  runner: Runner,
  claim: Claim,
  slot: Slot,
  delays: Delays,
): Promise<void> {
  const { draining, overdue } = runner.stopping;
  const lease = new WorkLease(runner, claim, slot);
  let hasStarted = false;
  const onStop = (): void => {
    if (overdue.aborted || (draining.aborted && !hasStarted))
      lease.halt(new Postponement(`The runner ${runner.profile.name} was shut down.`));
  };
  const stopListening = onStopping(runner, onStop);
  onStop();
  const timer = stopAtTimeout(lease);
  try {
    await work(lease, () => {
      hasStarted = true;
    });
  } catch (error) {
    if (!lease.isLost) await report(lease, explain(lease, error), delays);
  } finally {
    stopListening();
    clearTimeout(timer);
    lease.close();
  }
}

/** Synod would only end the lease, and then what a command has printed could not be reported. */
function stopAtTimeout(lease: WorkLease): NodeJS.Timeout | undefined {
  const { timeout_sec } = lease.claim.context;
  if (timeout_sec === undefined) return undefined;
  const failure = new AttemptFailure(`The attempt ran past the step's timeout_sec of ${timeout_sec}.`);
  return setTimeout(() => lease.halt(failure), Math.min(timeout_sec * 1000, LONGEST_TIMER_MS));
}

async function work(lease: WorkLease, onStart: () => void): Promise<void> {
  const { workspace } = lease.claim.context;
  if (!workspace) return workOn(lease, undefined, onStart);
  const forge = await forgeOf(lease, workspace);
  return lease.runner.checkouts.holding(workspace.project, forge, async () =>
    workOn(lease, await rebuildCode(lease, workspace, forge), onStart),
  );
}

async function workOn(lease: WorkLease, code: Code | undefined, onStart: () => void): Promise<void> {
  const { kind, context } = lease.claim;
  if (code && context.push) return handInPush(lease, code, context.push);
  if (code && kind === 'join') return handInJoin(lease, code);
  await inWorkplace(lease, code, (place) => {
    onStart();
    return context.command ? runCommand(lease, context.command, place) : workWithAgent(lease, place);
  });
}

/** Runs a `command` node's program. After a failed setup it would only fail for a less telling reason. */
async function runCommand(lease: WorkLease, command: string[], place: Workplace): Promise<void> {
  const { failedSetup } = place;
  const ran = failedSetup ?? (await runProgram(lease, command, place, { retryable: false }));
  const { changed_files, code } = await storeChanges(lease, place);
  const output = {
    ...ran,
    passed: ran.exit_code === 0,
    setup_failed: failedSetup !== undefined,
    changed_files,
    discarded_files: code.discarded_files ?? [],
  };
  await lease.complete({ output, ...code });
}

function explain({ stop, runner, claim }: WorkLease, error: unknown): Setback {
  // Whatever was under way when the work was stopped fails in its own words.
  const setback = stop.aborted ? (stop.reason as Setback) : setbackOf(error);
  if (setback) return setback;
  runner.log.error(
    { err: error, job: claim.work_item_id, ...traceFields(claim.traceparent) },
    'An attempt failed unexpectedly',
  );
  return new AttemptFailure(
    `The runner ${runner.profile.name} met an unexpected fault. Its log has the cause.`,
  );
}

async function report(lease: WorkLease, setback: Setback, delays: Delays): Promise<void> {
  const { usage, claim, runner } = lease;
  try {
    if (setback instanceof AttemptFailure) {
      await lease.call(failWork, {
        ...setback.facts,
        error: withoutMiddle(setback.message, LONGEST_ERROR),
        usage,
        sandbox_denials: lease.sandboxDenials,
      });
      return;
    }
    const { backoff, message } = setback;
    const retry_after_sec = delays.next(claim.work_item_id, backoff);
    if (usage.model_calls > 0) await lease.reportUsage();
    await lease.call(releaseWork, { retry_after_sec, reason: message.slice(0, LONGEST_REASON) });
  } catch (error) {
    if (lease.isLost) return;
    if (!isRefusal(error, 'unavailable', 'auth.required')) throw error;
    runner.log.warn(
      { job: claim.work_item_id, reason: error.message, ...traceFields(claim.traceparent) },
      "An attempt's end could not be reported",
    );
  }
}
