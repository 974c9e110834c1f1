import {
  type Claimer,
  isOfHarness,
  isoTime,
  isRefusal,
  type RunView,
  recentClaimers,
} from '@synod/contracts';
import { callMethod } from '@synod/eventing';
import { expiryOf, leaseEndOf } from '../../liveness/heartbeats.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { runnersServing } from '../../runners/sight.ts';
import { holdOn } from '../../teams/budgets.ts';
import { leaseOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';
import { nextActionFor } from '../views/guidance.ts';
import { recordedView } from '../views/run-view.ts';
import { demandWait, waitsOf } from '../views/waiting-on.ts';

const LEASES_SHOWN = 100;
/** The run's view is worth more than its explanation, so a slow lease manager does not hold it up. */
const CLAIMERS_TIMEOUT_MS = 2000;

/** What the run view needs of the state, taken while it is certain not to change. */
export interface Snapshot extends ReturnType<typeof waitsOf> {
  view: ReturnType<typeof recordedView>;
  leases: Lease[];
}

export function snapshotOf(run: Run, nowMs: number): Snapshot {
  return {
    view: recordedView(run, nowMs),
    ...waitsOf(run, nowMs),
    leases: [...run.leased].slice(0, LEASES_SHOWN).map(leaseOf),
  };
}

/** Adds what is not in the events: heartbeats, the live runners, and who has been asking for work. */
export async function runViewOf(
  orchestrator: Orchestrator,
  org: string,
  snapshot: Snapshot,
): Promise<RunView> {
  const { view, known, demands, leases } = snapshot;
  const [heard, claimers, runners, hold] = await Promise.all([
    orchestrator.heartbeats.lastOfEach(org, leases),
    demands.length > 0 ? askForClaimers(orchestrator, org, view) : [],
    demands.some(({ needs }) => needs.runner) ? orchestrator.runners.roll(org) : { live: [] },
    holdOn(orchestrator.env, org, demands[0]?.needs.team),
  ]);
  const wanted = hold
    ? [hold]
    : demands.map((demand) => demandWait(demand, claimers, runnersServing(runners.live, demand.needs)));
  const standing = {
    ...view,
    leases: heard.map(({ lease, heartbeat }) => ({
      work_item_id: lease.item.id,
      node: lease.item.step.node.key,
      ...lease.agent,
      attempt: lease.attempt,
      lease_expires_at: isoTime(leaseEndOf(lease, expiryOf(lease, heartbeat.at_ms))),
      progress: heartbeat.progress ?? null,
    })),
    waiting_on: [...wanted, ...known],
  };
  return { ...standing, next_action: nextActionFor(standing) };
}

async function askForClaimers(
  { env }: Orchestrator,
  org: string,
  view: Snapshot['view'],
): Promise<Claimer[] | undefined> {
  try {
    const { claimers } = await callMethod(
      env.bus,
      recentClaimers,
      { org, run_id: view.run_id },
      org,
      CLAIMERS_TIMEOUT_MS,
    );
    return claimers.filter(({ harness }) => isOfHarness(harness, view));
  } catch (error) {
    if (isRefusal(error, 'unavailable')) return undefined;
    throw error;
  }
}
