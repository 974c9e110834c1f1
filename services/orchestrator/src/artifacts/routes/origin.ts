import { type Actor, type Call, hasRole, leaseRequired, Refusal, type Role } from '@synod/contracts';
import type { Orchestrator } from '../../orchestrator.ts';
import { runTarget } from '../../runs/engine/runs.ts';
import { fromLease } from '../../runs/routes/from-lease.ts';
import type { Lease, Run } from '../../runs/state.ts';
import type { LeaseRef } from '../../runs/work/lease-token.ts';

type Scope = Partial<LeaseRef> & { run_id?: string };

/** Who makes an artifact or a plan, and for what. */
export interface Origin {
  actor: Actor;
  run_id: string | null;
  work_item_id?: string;
}

export function hasLease<Input extends Scope>(input: Input): input is Input & LeaseRef {
  return input.lease_token !== undefined;
}

/** Lets in a call from a lease that changes nothing in its run, and renews the lease. */
export async function lookFromLease<Answer>(
  orchestrator: Orchestrator,
  call: Call,
  input: Scope & LeaseRef,
  look: (run: Run, lease: Lease) => Answer,
): Promise<Answer> {
  const { lease, answer } = await fromLease(orchestrator, call, input, {
    decide(run) {
      if (input.run_id === undefined || input.run_id === run.id) return [];
      const message = `The lease_token is for ${run.id}, not for this run_id.`;
      throw new Refusal('input.invalid', message, 'Leave run_id out.');
    },
    answer: look,
  });
  await orchestrator.heartbeats.renew(call.caller.org, lease);
  return answer;
}

/** Only the roles in `unleased` may make the thing without a lease. */
export async function artifactOriginOf(
  orchestrator: Orchestrator,
  call: Call,
  input: Scope,
  unleased: readonly Role[],
): Promise<Origin> {
  const { org, principal } = call.caller;
  if (hasLease(input)) {
    return lookFromLease(orchestrator, call, input, (run, { agent, item }) => ({
      actor: { principal, agent_id: agent.agent_id },
      run_id: run.id,
      work_item_id: item.id,
    }));
  }
  if (!unleased.some((role) => hasRole(call.caller, role))) throw leaseRequired(call.operation);
  if (input.work_item_id !== undefined)
    throw new Refusal('input.invalid', 'work_item_id needs a lease_token.', 'Pass both, or neither.');
  if (input.run_id !== undefined) await orchestrator.runs.read(runTarget(org, input.run_id), () => undefined);
  return { actor: { principal }, run_id: input.run_id ?? null };
}
