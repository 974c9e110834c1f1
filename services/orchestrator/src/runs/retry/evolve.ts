import type { RunEventOf } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import { evolveRetriedCode } from '../code/carry.ts';
import { approvalOf } from '../lookup.ts';
import type { Run } from '../state.ts';
import { latestOf } from '../steps/reads.ts';
import { predecessorsOf, upstreamOf } from '../steps/sources.ts';
import { type Feedback, feedbackOf } from '../work/feedback.ts';

const MOST_FEEDBACK = 20;

export function evolveRetry(run: Run, event: RunEventOf<'RunRetried'>, { version }: EventOrigin): void {
  const { nodes = [] } = event;
  if (nodes.length > 0) supersede(run, new Set(nodes));
  if (run.code) evolveRetriedCode(run.code, event);
  run.phase = 'active';
  run.error = null;
  run.unrouted = undefined;
  run.budget = { ...run.budget, ...event.budget };
  run.retries.push(version);
  run.standing_rejections = event.standing_rejections?.map((id) => approvalOf(run, id));
  run.flow.reopen(nodes);
}

/** To the rest of the run, these nodes have not run yet. They alone are told what came of it. */
function supersede(run: Run, nodes: Set<string>): void {
  const failed = run.unrouted && nodes.has(run.unrouted.node.key) ? run.unrouted : undefined;
  const feedback = failed ? reasonsFor(run) : [];
  const judged = failed ? predecessorsOf(failed).filter(({ node }) => nodes.has(node.key)) : [];
  for (const key of nodes) {
    // A node that has not completed since the last retry has yet to act on what it was told then.
    const owed = run.latest.get(key)?.status === 'completed' ? undefined : run.hindsight.get(key);
    const undone = [...(owed?.undone ?? []), ...judged, ...latestOf(run, [key])];
    run.hindsight.set(key, {
      feedback: [...(owed?.feedback ?? []), ...feedback].slice(-MOST_FEEDBACK),
      undone: [
        ...new Map(
          undone.filter(({ status }) => status === 'completed').map((step) => [step.node, step]),
        ).values(),
      ],
    });
    run.latest.delete(key);
    run.interrupted.delete(key);
  }
  for (const step of run.steps) if (nodes.has(step.node.key)) step.superseded = true;
}

/** What failed the run, after the rejections and errors that led there. */
function reasonsFor({ unrouted: failed, error }: Run): Feedback {
  if (!failed || !error) return [];
  const setbacks = upstreamOf(failed).filter(
    (step) => step.error || step.approval?.view.status === 'rejected',
  );
  const own =
    failed.behaviour.work?.hidesErrors && error.code.startsWith('work.') ? undefined : feedbackOf(failed);
  const outcome = { node: failed.node.key, outcome: failed.outcome ?? '' };
  return [
    ...setbacks.flatMap(feedbackOf),
    ...(own?.length === 0 ? [{ ...outcome, message: error.message }] : (own ?? [])),
  ];
}
