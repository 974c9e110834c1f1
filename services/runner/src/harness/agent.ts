import { isRefusal } from '@synod/contracts';
import { traceFields } from '@synod/telemetry';
import type { ExecutorResult, ExecutorRun } from '../executors/index.ts';
import { attachmentsOf } from './attachments.ts';
import { storeChanges, type Workplace } from './code.ts';
import { formFor } from './forms/index.ts';
import type { WorkLease } from './lease.ts';
import { correctionOf, promptOf } from './prompt.ts';
import { AttemptFailure, agentSetback } from './setbacks.ts';

const CORRECTIONS = 2;
/** The refusals that another answer could avoid. */
const CORRECTABLE = [
  'output.schema_violation',
  'task_plan.invalid',
  'vote.self_vote',
  'input.invalid',
  'not_found',
  'limit.exceeded',
] as const;
const LONGEST_PROGRESS = 200;

/** Has the role's agent do the work, and hands in its answer with its changes. */
export async function workWithAgent(lease: WorkLease, place: Workplace): Promise<void> {
  const form = formFor(lease);
  const task = promptOf(lease.claim.context, form.request, await attachmentsOf(lease, place));
  const cell = lease.cellAt({ ...place, isWritable: lease.claim.context.executor?.mode !== 'read-only' });
  const asked = { folder: place.folder, cell, outputSchema: form.schema, fits: form.fits };
  let answer = await ask(lease, { ...asked, prompt: task });

  for (let corrections = 0; ; corrections++) {
    const { code, changed_files } = await storeChanges(lease, place);
    try {
      return await lease.complete({ output: await form.accept(answer, changed_files), ...code });
    } catch (error) {
      if (!form.schema || !isRefusal(error, ...CORRECTABLE)) throw error;
      if (corrections === CORRECTIONS)
        throw new AttemptFailure(
          `The answer was still refused after ${CORRECTIONS} corrections. ${error.message}`,
        );
      const { thread } = answer;
      const prompt = correctionOf(error, thread ? undefined : { task, answer: answer.summary });
      answer = await ask(lease, { ...asked, prompt, thread });
    }
  }
}

async function ask(
  lease: WorkLease,
  run: Pick<ExecutorRun, 'prompt' | 'folder' | 'cell' | 'outputSchema' | 'fits' | 'thread'>,
): Promise<ExecutorResult> {
  const { runner, claim, stop, kill, spending } = lease;
  const { executor: wanted, deliberation } = claim.context;
  const executor = wanted && runner.executors.get(wanted.agent);
  if (!wanted || !executor)
    throw new Error(`The runner was given work of the kind ${claim.kind} without its agent.`);
  const sink: ExecutorRun['sink'] = (channel, text) => {
    // What a seat says is sealed until its round closes.
    if (channel !== 'executor_log' || deliberation) return;
    lease.progress = text.trim().split('\n').at(-1)?.slice(0, LONGEST_PROGRESS) || lease.progress;
  };
  const { mode, model } = wanted;
  const { traceparent } = claim;
  const result = await lease.limited(async () => {
    await lease.announceCall();
    return executor.run({
      ...run,
      mode,
      model,
      mcpServers: wanted.mcp_servers,
      traceparent,
      stop,
      kill,
      sink,
      onUsage: (usage) => spending.agentUsed(usage),
      onResult: () => spending.agentAnswered(),
    });
  });
  spending.agentEnded(result);
  if (result.usageProblem)
    runner.log.warn(
      { job: claim.work_item_id, executor: executor.name, ...traceFields(traceparent) },
      result.usageProblem,
    );
  if (result.outcome === 'stopped') throw stop.reason;
  if (result.outcome === 'failed') throw agentSetback(result.failure);
  return result;
}
