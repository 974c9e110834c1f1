import {
  dayOf,
  type RunEvent,
  type SpendGroup,
  type SpendLine,
  spendDimension,
  type Usage,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';

export const SPEND_AMOUNTS = ['cost_micro_usd', 'tokens', 'model_calls'] as const;
export const NOTHING: Usage = { tokens: 0, cost_micro_usd: 0, model_calls: 0 };

export function plus<Sum extends Usage>(sum: Sum, added: Usage): Sum {
  return {
    ...sum,
    tokens: sum.tokens + added.tokens,
    cost_micro_usd: sum.cost_micro_usd + added.cost_micro_usd,
    model_calls: sum.model_calls + added.model_calls,
  };
}

/** What a total so far adds to the one before. None takes anything back. */
export function riseOf(before: Usage, total: Usage): Usage {
  return {
    tokens: Math.max(0, total.tokens - before.tokens),
    cost_micro_usd: Math.max(0, total.cost_micro_usd - before.cost_micro_usd),
    model_calls: Math.max(0, total.model_calls - before.model_calls),
  };
}

export function isNothing({ tokens, cost_micro_usd, model_calls }: Usage): boolean {
  return tokens + cost_micro_usd + model_calls === 0;
}

/** It starts with the day, so that a period is a range of them. */
export function groupIdOf(group: SpendGroup): string {
  const names = JSON.stringify(spendDimension.options.map((dimension) => group[dimension]));
  return `${group.day}.${sha256(names).slice(0, 32)}`;
}

/** Tells what each event of a run has spent. A child's spend is in the child's stream, so its reports add nothing. */
export class RunSpending {
  private run: Pick<SpendGroup, 'team' | 'harness' | 'project'> = {
    team: null,
    harness: null,
    project: null,
  };
  /** By work item, the last lease and what it has reported. */
  private readonly leases = new Map<string, Pick<SpendGroup, 'agent' | 'model'> & { total: Usage }>();

  spentBy(event: RunEvent, atMs: number): SpendLine | undefined {
    if (event.type === 'RunCreated') {
      const { team = null, harness_key: harness, workspace } = event;
      this.run = { team, harness, project: workspace?.project ?? null };
    } else if (event.type === 'LeaseGranted') {
      const { agent, model = null } = event;
      this.leases.set(event.work_item_id, { agent: agent.agent_id, model, total: NOTHING });
    } else if (event.type === 'WorkItemCompleted') {
      this.leases.delete(event.work_item_id);
    } else if (event.type === 'UsageReported') {
      const lease = this.leases.get(event.work_item_id);
      if (!lease) return undefined;
      const rise = riseOf(lease.total, event.usage);
      lease.total = event.usage;
      const { agent, model } = lease;
      return isNothing(rise) ? undefined : { ...this.run, agent, model, day: dayOf(atMs), ...rise };
    }
    return undefined;
  }
}
