import {
  answerQuery,
  claimJob,
  deleteNativeSession,
  describeRunner,
  isRefusal,
  type Json,
  type JsonObject,
  listenForQueries,
  listModels,
  locateWorkspace,
  need,
  type RunnerProfile,
  renewSession,
  reportSession,
  revertChanges,
} from '@synod/contracts';
import type { TestClient } from '../support/index.ts';

export const profile: RunnerProfile = {
  runner_id: 'mock',
  name: 'mock',
  version: '1',
  slots: 4,
  capabilities: [],
  executors: ['mock'],
  missing_executors: [],
  mcp_servers: [],
  sandbox: 'off',
  sandbox_problem: null,
  contained: false,
  subagents: [{ name: 'mock', adapter: null, description: null, problem: null }],
  default_executor: 'mock',
  projects: [
    {
      name: 'shop',
      workspace: '/shop',
      repo: null,
      default_executor: null,
      allow_commands: false,
      sandbox: 'off',
    },
  ],
  allowed_workspaces: ['/shop'],
  lease_sec: 600,
};

const replies: Record<string, JsonObject> = {
  [locateWorkspace.name]: { path: '/shop', free_slots: 1 },
  [describeRunner.name]: {
    config_path: null,
    config_file_changed_since_start: false,
    settings: {},
    slots: { total: 4, busy: 0, free: 4 },
    jobs: [],
    workspaces: [],
  },
  [listModels.name]: { models: [{ id: 'small', label: 'Small' }], price_references: [] },
  [revertChanges.name]: { reverted_files: ['a.txt'], backup_artifact_id: null },
  [deleteNativeSession.name]: { native: 'deleted' },
};

/** A runner in words only: it answers queries from a table, and never starts a program or opens a path. */
export class MockRunner {
  /** What becomes of an answer before it is sent. */
  distort = (answer: JsonObject): Json => answer;
  private isStopped = false;
  private readonly loops: Promise<void>[];

  constructor(private readonly client: TestClient) {
    this.loops = [this.listen()];
  }

  /** Confirms each of a session's orders from now on, without carrying it out. */
  keepSession(lease_token: string, reportsMade: number): void {
    const ended = (error: unknown): void => {
      if (!isRefusal(error, 'lease.lost')) throw error;
    };
    this.loops.push(this.confirmOrders(lease_token, reportsMade).catch(ended));
  }

  /** From now on it takes each session that opens. */
  takeSessions(): void {
    this.loops.push(this.claimSessions());
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.loops);
  }

  private async claimSessions(): Promise<void> {
    const { runner_id, name: runner, lease_sec } = profile;
    const claim = { runner_id, runner, lease_sec, offers: [need.sessions(runner_id)], wait_ms: 1000 };
    while (!this.isStopped) {
      const { job } = await this.client.call(claimJob, claim);
      if (job) this.keepSession(job.lease_token, 0);
    }
  }

  private async confirmOrders(lease_token: string, reportsMade: number): Promise<void> {
    for (let [after, number] = [0, reportsMade]; !this.isStopped; ) {
      const { orders } = await this.client.call(renewSession, { lease_token, after, wait_ms: 1000 });
      if (orders.length === 0 && number > 0) continue;
      after = Math.max(after, ...orders.map((order) => order.number));
      const settled = orders.map((order) => ({ order: order.number }));
      const closed = orders.some(({ kind }) => kind === 'close')
        ? { reason: 'requested' as const }
        : undefined;
      const news = { native_id: 'native', items: [], settled, closed };
      await this.client.call(reportSession, { lease_token, number: ++number, news });
    }
  }

  private async listen(): Promise<void> {
    while (!this.isStopped) {
      const { errands } = await this.client.call(listenForQueries, {
        runner_id: profile.runner_id,
        wait_ms: 1000,
      });
      for (const { errand_id, name } of errands) await this.answer(errand_id, { reply: replies[name] ?? {} });
    }
  }

  private async answer(errand_id: string, sound: JsonObject): Promise<void> {
    try {
      await this.client.call(answerQuery.name, { errand_id, ...(this.distort(sound) as JsonObject) });
    } catch (error) {
      if (!isRefusal(error, 'input.invalid', 'limit.exceeded')) throw error;
      await this.client.call(answerQuery.name, { errand_id, ...sound });
    }
  }
}
