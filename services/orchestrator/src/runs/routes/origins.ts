import {
  type Call,
  everyTeamOf,
  hasRoleSomewhere,
  leaseRequired,
  partsOf,
  Refusal,
  type Role,
  reachOf,
  runIdOf,
  teamFor,
} from '@synod/contracts';
import type { Orchestrator } from '../../orchestrator.ts';
import { type Holder, hasLease, type Origins } from '../../origins.ts';
import { leaseTarget, runTarget } from '../engine/runs.ts';
import type { Lease, Run } from '../state.ts';
import { contextMentions } from '../work/context.ts';
import { fromLease } from './from-lease.ts';

export function holderOf(run: Run, lease: Lease): Holder {
  const { item, agent } = lease;
  const { team, by: started_by } = run.created;
  return {
    run_id: run.id,
    work_item_id: item.id,
    agent,
    team,
    started_by,
    isShown: (id) => contextMentions(run, lease, id),
  };
}

/** What is made for a run has the run's team. */
function checkTeam({ id, created: { team } }: Run, named: string | undefined): string | undefined {
  if (named === undefined || named === team) return team;
  throw new Refusal('input.invalid', `${id} is not of the team ${named}.`, 'Leave team out.');
}

/** A runner may serve many teams. What it uploads for a task joins the task's team when it is handed in. */
function teamWithoutRun(
  call: Call,
  named: string | undefined,
  unleased: readonly Role[],
): string | undefined {
  const isRunner =
    unleased.includes('runner') && call.caller.roles.some((held) => partsOf(held).role === 'runner');
  return isRunner && named === undefined ? undefined : teamFor(call, named, unleased);
}

export function runOrigins({ runs, heartbeats }: Pick<Orchestrator, 'runs' | 'heartbeats'>): Origins {
  const look: Origins['look'] = async (call, input, see) => {
    const { lease, answer } = await fromLease({ runs }, call, input, {
      decide(run) {
        checkTeam(run, input.team);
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
    checkRun: (org, runId) => runs.read(runTarget(everyTeamOf(org), runId), () => undefined),
    runOf: (call, leaseToken) => runIdOf(leaseTarget(reachOf(call), leaseToken).key),
    async of(call, input, unleased) {
      const { principal } = call.caller;
      if (hasLease(input)) {
        return look(call, input, ({ run_id, work_item_id, agent, team }) => ({
          team,
          actor: { principal, agent_id: agent.agent_id },
          run_id,
          work_item_id,
        }));
      }
      if (!unleased.some((role) => hasRoleSomewhere(call.caller, role))) throw leaseRequired(call.operation);
      if (input.work_item_id !== undefined)
        throw new Refusal('input.invalid', 'work_item_id needs a lease_token.', 'Pass both, or neither.');
      const { run_id = null, team: named } = input;
      const team =
        run_id === null
          ? teamWithoutRun(call, named, unleased)
          : await runs.read(runTarget(reachOf(call, unleased), run_id), (run) => checkTeam(run, named));
      return { actor: { principal }, run_id, team };
    },
  };
}
