import { hasRole, leaseRequired, Refusal, runIdOf } from '@synod/contracts';
import type { Orchestrator } from '../../orchestrator.ts';
import { type Holder, hasLease, type Origins } from '../../origins.ts';
import { leaseTarget, runTarget } from '../engine/runs.ts';
import type { Lease, Run } from '../state.ts';
import { contextMentions } from '../work/context.ts';
import { fromLease } from './from-lease.ts';

export function holderOf(run: Run, lease: Lease): Holder {
  const { item, agent } = lease;
  return { run_id: run.id, work_item_id: item.id, agent, isShown: (id) => contextMentions(run, lease, id) };
}

export function runOrigins({ runs, heartbeats }: Pick<Orchestrator, 'runs' | 'heartbeats'>): Origins {
  const look: Origins['look'] = async (call, input, see) => {
    const { lease, answer } = await fromLease({ runs }, call, input, {
      decide(run) {
        if (input.run_id === undefined || input.run_id === run.id) return [];
        const message = `The lease_token is for ${run.id}, not for this run_id.`;
        throw new Refusal('input.invalid', message, 'Leave run_id out.');
      },
      answer: (run, lease) => see(holderOf(run, lease)),
    });
    await heartbeats.renew(call.caller.org, lease);
    return answer;
  };
  return {
    look,
    runOf: ({ caller }, leaseToken) => runIdOf(leaseTarget(caller.org, leaseToken).key),
    async of(call, input, unleased) {
      const { org, principal } = call.caller;
      if (hasLease(input)) {
        return look(call, input, ({ run_id, work_item_id, agent }) => ({
          actor: { principal, agent_id: agent.agent_id },
          run_id,
          work_item_id,
        }));
      }
      if (!unleased.some((role) => hasRole(call.caller, role))) throw leaseRequired(call.operation);
      if (input.work_item_id !== undefined)
        throw new Refusal('input.invalid', 'work_item_id needs a lease_token.', 'Pass both, or neither.');
      if (input.run_id !== undefined) await runs.read(runTarget(org, input.run_id), () => undefined);
      return { actor: { principal }, run_id: input.run_id ?? null };
    },
  };
}
