import {
  applyHarness,
  type Claim,
  claimWork,
  completeWork,
  getRun,
  type HeldRole,
  putTeam,
  startRun,
} from '@synod/contracts';
import type { Caller } from '../caller.ts';
import type { Stage } from '../stage.ts';

export type Mode = 'claim + complete' | 'claim_next';

type Outputs = () => Record<string, string>;

export const WAIT_MS = 50_000;
export const HARNESS_KEY = 'chain';

/** A harness of empty agent steps, one after another. */
export function chainOf(steps: number): object {
  const keys = Array.from({ length: steps }, (_, index) => `step_${index + 1}`);
  return {
    key: HARNESS_KEY,
    roles: { agent: {} },
    nodes: {
      ...Object.fromEntries(keys.map((key) => [key, { type: 'agent_task', role: 'agent' }])),
      done: { type: 'end' },
    },
    edges: keys.map((from, index) => ({ from, to: keys[index + 1] ?? 'done' })),
  };
}

/** Does a task `count` times, `lanes` at once. */
export async function inLanes(count: number, lanes: number, task: () => Promise<unknown>): Promise<void> {
  let left = count;
  const lane = async (): Promise<void> => {
    while (left-- > 0) await task();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

/** The milliseconds from one step's reaching its agent to the next one's. */
export function handoffsOf(arrivals: number[], steps: number): number[] {
  if (arrivals.length !== steps) throw new Error(`A workflow took ${arrivals.length} steps, not ${steps}.`);
  return arrivals.slice(1).map((time, index) => time - (arrivals[index] as number));
}

/** Agents that do each step at once, and the operator who starts workflows and waits for their ends. */
export class Load {
  /** When each step of a run reached its agent. */
  private readonly arrivals = new Map<string, number[]>();

  constructor(
    private readonly operator: Caller,
    private readonly worker: Caller,
    private readonly steps: number,
  ) {}

  /** The agents work until a call fails, as each does when its caller is closed. */
  runAgents(count: number, mode: Mode, outputs?: Outputs): Promise<never> {
    return Promise.race(
      Array.from({ length: count }, (_, index) => this.agent(`agent-${index}`, mode, outputs)),
    );
  }

  /** Resolves to its hand-offs. */
  async runWorkflow(): Promise<number[]> {
    const { run_id } = await this.operator.call(startRun, { harness_id: HARNESS_KEY });
    const { status } = await this.operator.call(getRun, { run_id, wait_ms: WAIT_MS });
    const times = this.arrivals.get(run_id) ?? [];
    this.arrivals.delete(run_id);
    if (status !== 'completed') throw new Error(`${run_id} is ${status}.`);
    return handoffsOf(times, this.steps);
  }

  private async agent(agent_id: string, mode: Mode, outputs?: Outputs): Promise<never> {
    const request = { agent_id, wait_ms: WAIT_MS };
    const claim_next = mode === 'claim_next' ? request : undefined;
    for (;;) {
      let answer = await this.worker.call(claimWork, request);
      while (answer.claimed) {
        const { run_id, lease_token } = answer as Claim;
        this.arrivals.set(run_id, [...(this.arrivals.get(run_id) ?? []), performance.now()]);
        const { next } = await this.worker.call(completeWork, {
          lease_token,
          output: outputs?.(),
          claim_next,
        });
        answer = next ?? { claimed: false };
      }
    }
  }
}

/** An organisation of its own, whose callers hold their roles for a team with a budget and a cap, or else bare. */
export async function loadIn(
  { callerIn }: Stage,
  { org, team, steps }: { org: string; team?: string; steps: number },
): Promise<Load> {
  const admin = await callerIn(org, 'admin');
  await admin.call(applyHarness, { document: JSON.stringify(chainOf(steps)) });
  if (team)
    await admin.call(putTeam, {
      key: team,
      budget: { max_cost_usd: 1000, period: 'month' },
      max_leases: 10_000,
    });
  const callerAs = (role: string) => callerIn(org, (team ? `${role}@${team}` : role) as HeldRole);
  return new Load(await callerAs('operator'), await callerAs('worker'), steps);
}
