import type { Usage } from './ledger/spend.ts';

export interface EndedAttempt {
  /** Its work item's. */
  kind: string;
  runner?: string;
  usage: Usage;
  /** Whether its holder's last report gave the whole cost so far. */
  priced?: boolean;
  ended: 'completed' | 'failed' | 'released' | 'expired' | 'timed_out' | 'withdrawn';
}

/** Whether an attempt may have cost more than was reported. A run's usage and its trace both go by this. */
export function isUnreported({ kind, runner, usage, priced, ended }: EndedAttempt): boolean {
  if (kind === 'command' || kind === 'join' || kind === 'pull_request') return false;
  // A runner reports each call before it starts the agent, and marks its reports as partial until that has ended.
  if (runner !== undefined) return usage.model_calls > 0 && !priced;
  if (ended === 'released') return usage.tokens + usage.cost_micro_usd + usage.model_calls > 0 && !priced;
  // An agent that was cut off may have gone on after its last report.
  return !priced || (ended !== 'completed' && ended !== 'failed');
}
