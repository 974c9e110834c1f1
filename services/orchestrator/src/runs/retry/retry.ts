import {
  type Caller,
  hasRole,
  type Input,
  limitExceeded,
  limits,
  Refusal,
  type RunEvent,
  type RunEventOf,
  type retryStep,
} from '@synod/contracts';
import { suggest } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { checkRaise } from '../budget/limits.ts';
import { changeSetsOnlyOf } from '../code/carry.ts';
import { codeOf } from '../code/workspace.ts';
import { behaviourOf, nodesUpTo, stepOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';
import { latestOf } from '../steps/reads.ts';
import { isWorkedByAgents, workInSubject } from '../work/provenance.ts';
import { checkMayHelp, nodesToOffer } from './futility.ts';

export type RetryRequest = Pick<Input<typeof retryStep>, 'step_id' | 'from_node' | 'ref' | 'budget'>;

/**
 * Reopens a failed run, for every kind of caller. A retry that turns out to fail the run again within its own commit
 * is refused as that commit is made, by `checkRetryHelps`.
 */
export function retry(run: Run, request: RetryRequest, caller: Pick<Caller, 'roles'>): RunEvent[] {
  const { budget, ref } = request;
  const failed = run.unrouted;
  checkRequest(run, request);
  if (budget) checkRaise(run, budget, hasRole(caller, 'builder', run.created.team));

  const from_node = request.from_node ?? failed?.behaviour.retryFrom?.(run, failed);
  const nodes = run.flow.from([
    ...(from_node ? [from_node] : []),
    ...(ref ? gatesThatApprovedCode(run) : []),
  ]);
  const mayAskAgain = hasRole(caller, 'approver', run.created.team);
  if (!mayAskAgain) checkRejectionsStand(run, nodes);

  const retried: RunEventOf<'RunRetried'> = {
    type: 'RunRetried',
    step_id: failed?.id ?? null,
    budget,
    from_node,
    ref,
    ...(nodes.length > 0 && { nodes, dropped_change_sets: changeSetsOnlyOf(run, nodes) }),
    standing_rejections: mayAskAgain ? undefined : rejectedCalls(run),
  };
  checkMayHelp(run, retried);
  return [retried];
}

function checkRequest(run: Run, { step_id, from_node, ref }: RetryRequest): void {
  const named = step_id === undefined ? undefined : stepOf(run, step_id);
  if (run.phase !== 'failed') {
    throw new Refusal('state.conflict', `The run is ${run.status}.`, 'Only a failed run can be retried.');
  }
  if (run.retries.length >= limits.run_retries.max)
    throw limitExceeded('run_retries', 'The number of retries');
  if (named && named !== run.unrouted) {
    const hint = `Leave step_id out. To go back to that step, pass from_node "${named.node.key}".`;
    throw new Refusal('state.conflict', `${named.id} did not fail the run.`, hint);
  }
  if (ref !== undefined) codeOf(run);
  if (from_node === undefined) return;
  if (!run.harness.nodes.has(from_node)) {
    const message = `The run's harness has no node ${JSON.stringify(from_node)}.`;
    throw new Refusal('input.invalid', message, suggest(from_node, new Set(run.harness.nodes.keys())));
  }
  if (!hasRun(run, from_node)) {
    const ran = [...run.harness.nodes.keys()].filter((key) => hasRun(run, key));
    throw new Refusal(
      'state.conflict',
      `The run cannot go back to "${from_node}", which it has skipped or has yet to reach.`,
      ran.length > 0 ? `Pass from_node ${nodesToOffer(ran)}.` : 'Leave from_node out.',
    );
  }
}

function hasRun({ flow, interrupted, latest }: Run, key: string): boolean {
  return interrupted.has(key) || (flow.hasHadTurn(key) && latest.get(key)?.status !== 'skipped');
}

/** On another base it is other code, which nobody has approved. */
function gatesThatApprovedCode(run: Run): string[] {
  return [...run.latest.values()]
    .filter(({ behaviour, approval }) => behaviour.seesCode && approval?.view.status === 'approved')
    .filter(
      ({ node, heads }) => hasRun(run, node.key) && (heads.length > 0 || releasesCommand(run, node.key)),
    )
    .map(({ node }) => node.key);
}

/** A gate before any change is about the commit itself if a command then runs on that, as a deployment does. */
function releasesCommand(run: Run, gate: string): boolean {
  const writes = (behaviour: Behaviour): boolean =>
    isWorkedByAgents(behaviour) && behaviour.work?.writesCode === true;
  return [...nodesUpTo(run, gate, writes)].some((key) => behaviourOf(run, key).work?.runnerNeeds);
}

/** A rejection is asked about again only once some agent's work in its subject is done anew. */
function checkRejectionsStand(run: Run, anew: string[]): void {
  const again: Step[] = [...latestOf(run, anew), ...(run.unrouted ? [run.unrouted] : [])];
  for (const step of again) {
    if (step.approval?.view.status !== 'rejected') continue;
    const reworkable = workInSubject(run, step).map(({ node }) => node.key);
    // In a loop, the work may have been done anew since.
    const isReworked = (key: string): boolean =>
      anew.includes(key) || (run.interrupted.get(key) ?? run.latest.get(key) ?? step).number > step.number;
    if (reworkable.some(isReworked)) continue;
    const rework =
      reworkable.length > 0
        ? `Pass from_node ${nodesToOffer(reworkable)} to have it reworked, or ask`
        : 'Ask';
    throw new Refusal(
      'auth.forbidden',
      `A person rejected "${step.node.key}", and asking again about the same subject needs the role approver.`,
      `${rework} someone who is both operator and approver to retry the run.`,
      { approval_id: step.approval.view.approval_id, from_nodes: [...new Set(reworkable)] },
    );
  }
}

function rejectedCalls({ approvals }: Run): string[] | undefined {
  const rejected = approvals.filter(({ item, view }) => item && view.status === 'rejected');
  return rejected.length > 0 ? rejected.map(({ view }) => view.approval_id) : undefined;
}
