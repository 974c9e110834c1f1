import {
  type Belonging,
  belongingOf,
  type Claimer,
  covers,
  isEquipped,
  isoTime,
  mayClaim,
  type Requirements,
  type RunnerProfile,
  type WaitingOn,
  wantsRole,
} from '@synod/contracts';
import { failingEffects } from '../../effects/state.ts';
import { slotWaits } from '../concurrency.ts';
import type { Approval, Run, Step, WorkItem } from '../state.ts';
import { pauseWaits } from '../tree/pause.ts';
import { isOffered } from '../work/claim.ts';
import { needsOf } from '../work/items.ts';
import { namesOf, runnersFor, shortfallOf } from './runner-shortfall.ts';

const REASONS_SHOWN = 3;

/** A step's work that is open to claimers now. */
export interface Demand {
  node: string;
  count: number;
  areSeats: boolean;
  needs: Requirements & Belonging;
}

/** What a run waits on. Its demands are put in words once it is known who has been asking for work. */
export function waitsOf(run: Run, nowMs: number): { known: WaitingOn[]; demands: Demand[] } {
  const known: WaitingOn[] = [
    ...pauseWaits(run),
    ...[...run.pending].map(approvalWait),
    ...slotWaits(run),
    ...failingEffects(run.effects),
  ];
  if (run.phase === 'held')
    known.push({ reason: 'held', message: 'The run is held until council.advance_run starts it.' });
  const demands: Demand[] = [];
  for (const step of run.running) {
    const open = [...step.live].filter((item) => item.status === 'open');
    const available = open.filter((item) => isOffered(item, nowMs));
    const [first] = available;
    known.push(...(step.behaviour.waitingOn?.(step, run) ?? []), ...releaseWaits(step, open));
    if (run.pause) continue;
    if (first)
      demands.push({
        node: step.node.key,
        count: available.length,
        areSeats: step.behaviour.work?.hasSeats ?? false,
        needs: { ...needsOf(first), ...belongingOf(run.created) },
      });
    else if (step.held.size > 0) known.push(budgetWait(step));
    else if (open.length > 0)
      known.push(backoffWait(step, Math.min(...open.map((item) => item.available_at_ms ?? nowMs))));
  }
  return { known, demands };
}

function approvalWait({ view }: Approval): WaitingOn {
  const missing = view.min_approvals - view.decisions.length;
  const who = view.approvers.map((name) => name.replace(/^group:/, 'group ')).join(' or ') || 'any approver';
  const what = missing === 1 ? 'a decision' : `${missing} more approvals`;
  return {
    reason: 'approval',
    message: `"${view.node}" has waited since ${view.requested_at} for ${what} from ${who}.`,
  };
}

function releaseWaits({ node }: Step, open: WorkItem[]): WaitingOn[] {
  const reasons = new Set(open.flatMap(({ leases }) => leases.at(-1)?.release_reason ?? []));
  return [...reasons]
    .slice(0, REASONS_SHOWN)
    .map((reason) => ({ reason: 'released', message: `"${node.key}" was given back: ${reason}` }));
}

function budgetWait({ node }: Step): WaitingOn {
  return {
    reason: 'budget',
    message: `"${node.key}" waits until the leases and children that are out leave room in the budget for its reserve.`,
  };
}

function backoffWait(step: Step, untilMs: number): WaitingOn {
  return { reason: 'backoff', message: `"${step.node.key}" will be offered again at ${isoTime(untilMs)}.` };
}

/** `claimers` is undefined when the lease manager could not be asked. */
export function demandWait(
  { node, count, areSeats, needs }: Demand,
  claimers: Claimer[] | undefined,
  runners: RunnerProfile[] = [],
): WaitingOn {
  const subject = `"${node}" has ${count === 1 ? 'a work item' : `${count} work items`} for role ${needs.role}`;
  if (!claimers)
    return { reason: 'no_agent', message: `${subject}, but the leases service is not answering.` };

  const able = needs.runner ? runnersFor(needs, runners).map(({ name }) => name) : [];
  // A runner that asked lately may have gone since, and one whose slots are all taken does not ask.
  const present = claimers.filter(
    ({ runner, remit }) => covers(remit, needs) && (!runner || able.includes(runner.name)),
  );
  const equipped = present.filter((claimer) => wantsRole(claimer, needs) && isEquipped(claimer, needs));
  if (equipped.length === 0 && able.length > 0)
    return { reason: 'queued', message: `${subject}, queued for a free slot on ${namesOf(able)}.` };
  if (equipped.some((claimer) => mayClaim(claimer, needs))) {
    return { reason: 'queued', message: `${subject}, queued for agents that have asked for work lately.` };
  }
  if (areSeats && (equipped.length > 0 || (needs.excluded.length > 0 && !needs.runner))) {
    const more =
      count === 1 ? `one more distinct ${needs.distinct_by}` : `${count} more distinct ${needs.distinct_by}s`;
    return { reason: 'no_eligible_agent', message: `${subject}, and needs ${more}: each may hold one seat.` };
  }
  if (equipped.length > 0) {
    return {
      reason: 'no_eligible_agent',
      message: `${subject}, and needs another ${needs.distinct_by}: those that have asked for work may not judge their own.${barredFrom(needs)}`,
    };
  }
  const lack = needs.runner
    ? (shortfallOf(needs, runners) ?? `there is no runner${having(needs)}.`)
    : `nobody${having(needs)} has asked for such work lately.`;
  return { reason: 'no_agent', message: `${subject}, and ${lack}${areSeats ? '' : barredFrom(needs)}` };
}

/** A runner takes a new agent_id for each item, so only its principal can be barred. */
function barredFrom({ excluded, distinct_by, runner }: Requirements): string {
  if (excluded.length === 0 || (runner && distinct_by === 'agent')) return '';
  const field = distinct_by === 'agent' ? 'agent_id' : 'principal';
  const names = namesOf(excluded.map((agent) => agent[field]));
  return ` It sees the work of ${names}, so it takes a claim with another ${field}.`;
}

function having({ capabilities, models, runner }: Requirements): string {
  const noun = capabilities.length === 1 ? 'capability' : 'capabilities';
  const wants = [
    ...(runner?.needs ?? []).map((need) =>
      need
        .replace(/^commands:/, 'allow_commands in project:')
        .replace(/^forge:/, 'a connection in project:')
        .replace(':', ' '),
    ),
    capabilities.length > 0 && `${noun} ${capabilities.join(', ')}`,
    models && `a model that matches ${models.join(' or ')}`,
  ].filter(Boolean);
  return wants.length > 0 ? ` with ${wants.join(' and ')}` : '';
}
