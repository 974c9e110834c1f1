import { getArtifact, isRefusal } from '@synod/contracts';
import { traceFields } from '@synod/telemetry';
import type { ExecutorResult, ExecutorRun } from '../executors/index.ts';
import { formFor } from './forms/index.ts';
import type { WorkLease } from './lease.ts';
import { type Attachments, correctionOf, promptOf } from './prompt.ts';
import { AttemptFailure, agentSetback } from './setbacks.ts';
import { storeChanges, type Workplace } from './workplace.ts';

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

/** The rest are only named. */
const MOST_ARTIFACTS_SHOWN = 20;

/** What an outside agent would fetch with its lease. */
async function attachmentsOf(lease: WorkLease, { checkout, failedSetup }: Workplace): Promise<Attachments> {
  const { artifacts: named = [], workspace } = lease.claim.context;
  const artifacts: Attachments['artifacts'] = [];
  for (const { node, artifact_id } of named.slice(0, MOST_ARTIFACTS_SHOWN)) {
    const { name, media_type, uri, text, next_cursor } = await lease.call(getArtifact, { artifact_id });
    artifacts.push({ node, name, media_type, uri, text: text ?? null, truncated: next_cursor !== null });
  }
  for (const { node, artifact_id } of named.slice(MOST_ARTIFACTS_SHOWN))
    artifacts.push({ node, artifact_id, text: null, truncated: true });
  const diff = workspace?.diff && !workspace.writable ? await checkout?.diffSoFar() : undefined;
  return { artifacts, patch: diff?.patch.toString(), failedSetup };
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
