import {
  type Call,
  type heartbeatWork,
  type Input,
  isoTime,
  type Output,
  reaches,
  reachOf,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { budgetLeft } from '../budget/limits.ts';
import { newsIn, reportUsage } from '../budget/usage.ts';
import { leaseTarget } from '../engine/runs.ts';
import { budgetLeftAt } from '../work/held-leases.ts';
import { isTimedOut } from '../work/lease-token.ts';
import { fromLease } from './from-lease.ts';

export async function heartbeat(
  orchestrator: Orchestrator,
  input: Input<typeof heartbeatWork>,
  call: Call,
): Promise<Output<typeof heartbeatWork>> {
  const { env, heartbeats, heldLeases } = orchestrator;
  const { lease_token, work_item_id, progress, usage } = input;
  const target = leaseTarget(reachOf(call), lease_token);
  const { org, key } = target;

  // Whatever is to be recorded or refused needs the run itself.
  const held = await heldLeases.of(org, key);
  const known = held?.byTokenHash.get(sha256(lease_token));
  const isCurrent =
    known &&
    (work_item_id ?? known.work_item_id) === known.work_item_id &&
    !isTimedOut(known, env.clock.now());
  if (held && reaches(target, held.team) && isCurrent && !newsIn(known, usage)) {
    const lease_expires_at = isoTime(await heartbeats.renew(org, known, { progress }));
    return { lease_expires_at, budget_left: budgetLeftAt(held, env.clock.now()), run_status: held.status };
  }

  const { lease, answer } = await fromLease(orchestrator, call, input, {
    decide: (_run, lease) => reportUsage(lease, usage),
    answer: (run) => ({ budget_left: budgetLeft(run, env.clock.now()), run_status: run.status }),
  });
  const untilMs = lease.ended ? env.clock.now() : await heartbeats.renew(org, lease, { progress });
  return { lease_expires_at: isoTime(untilMs), ...answer };
}
