import { type CodeDiff, Refusal, type RunEvent, type RunEventOf } from '@synod/contracts';
import type { Lease, Run, WorkItem } from '../state.ts';
import { checkCarried } from './carry.ts';
import { recordDiff } from './heads.ts';
import { codeOf } from './workspace.ts';

export const MOST_DISCARDED_SHOWN = 100;

/** The code that a completion brings, with its artifacts looked up. */
export interface HandedCode {
  change_set?: string;
  diff?: CodeDiff;
}

function invalid(message: string, hint: string): Refusal {
  return new Refusal('input.invalid', message, `You still hold the lease. ${hint}`);
}

/** The first proposal holds, for the run's start and for each move to another ref. */
export function pin(
  run: Run,
  { carried, followed, ...proposal }: Omit<RunEventOf<'CommitPinned'>, 'type'>,
): RunEvent[] {
  const code = codeOf(run);
  if (code.carry_to === undefined)
    return code.workspace.commit === null ? [{ type: 'CommitPinned', ...proposal }] : [];
  checkCarried(code, carried);
  if (Boolean(code.branch) !== Boolean(followed))
    throw invalid(
      'A move must take in the branch that the run has pushed to.',
      'Pass followed if there is workspace.pushed, and only then.',
    );
  return [{ type: 'CommitPinned', ...proposal, carried, followed }];
}

export function checkCode(run: Run, { item, runner }: Lease, { change_set, diff }: HandedCode): void {
  const isJoin = item === item.step.join;
  if (run.code?.carry_to !== undefined)
    throw invalid(
      'The change sets have not been carried onto workspace.carry_to.',
      'Call runner.pin_commit first.',
    );
  if (isJoin && !diff && item.step.heads.length > 0)
    throw invalid('A join must hand in the whole diff.', 'Pass diff.');
  // People approve what a diff shows, so only one that a runner made from the change sets is believed.
  if (diff && (runner === undefined || !(isJoin || change_set))) {
    throw invalid('Only a runner hands in a diff, with a change set or for a join.', 'Leave diff out.');
  }
  if (change_set === undefined) return;
  const { change_sets } = codeOf(run);
  if (!item.work.writesCode) throw invalid('This step may not change the code.', 'Leave change_set out.');
  if (change_sets.has(change_set))
    throw invalid('This change set is part of the run already.', 'Upload your own.');
}

export function takeCode(
  { code }: Run,
  item: WorkItem,
  { change_set, diff, discarded_files }: RunEventOf<'WorkItemCompleted'>,
): void {
  if (!code) return;
  const { heads, node, discarded_files: earlier = [] } = item.step;
  if (discarded_files)
    item.step.discarded_files = [...new Set([...earlier, ...discarded_files])].slice(0, MOST_DISCARDED_SHOWN);
  if (change_set !== undefined) {
    code.change_sets.set(change_set, {
      artifact_id: change_set,
      node: node.key,
      parents: [...heads],
      tree: diff?.tree ?? null,
    });
    code.made_by.set(change_set, item.step);
  }
  if (diff) recordDiff(code, change_set === undefined ? heads : [change_set], diff);
}
