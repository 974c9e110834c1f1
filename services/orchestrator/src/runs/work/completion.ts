import { canonicalJson, type completeWork, type Input, type Output, type RunEvent } from '@synod/contracts';
import { reportUsage } from '../budget/usage.ts';
import { checkCode, type HandedCode, MOST_DISCARDED_SHOWN } from '../code/hand-in.ts';
import { attemptOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';
import { checkCurrent } from './lease-token.ts';

type Result = Pick<
  Input<typeof completeWork>,
  'output' | 'usage' | 'artifact_ids' | 'discarded_files' | 'sandbox_denials'
> &
  HandedCode;

export function completeItem(
  run: Run,
  lease: Lease,
  { output = {}, usage, artifact_ids, change_set, diff, discarded_files, sandbox_denials }: Result,
  nowMs: number,
): RunEvent[] {
  // The first answer may have been lost on its way, so a repeat is routine.
  if (lease.ended === 'completed') return [];
  checkCurrent(lease, nowMs);
  lease.item.work.checkOutput(lease, output);
  checkCode(run, lease, { change_set, diff });
  return [
    ...reportUsage(lease, usage),
    {
      type: 'WorkItemCompleted',
      ...attemptOf(lease),
      output,
      artifact_ids,
      change_set,
      diff,
      discarded_files: discarded_files?.length ? discarded_files.slice(0, MOST_DISCARDED_SHOWN) : undefined,
      sandbox_denials,
    },
  ];
}

/** The same for a repeat as for the first call, whatever the run has done since. */
export function completionAnswer(
  { item }: Lease,
  { output = {} }: Pick<Result, 'output'>,
): Output<typeof completeWork> {
  if (!item.completion) throw new Error(`${item.id} is not completed.`);
  const answer = { work_item_id: item.id, run_status: item.completion.run_status };
  const stored = item.completion.output;
  if (stored === output || canonicalJson(stored) === canonicalJson(output)) return answer;
  return { ...answer, warning: 'This item was already completed with another output, which stands.' };
}
