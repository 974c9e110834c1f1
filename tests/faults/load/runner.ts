import {
  type Arguments,
  answerQuery,
  claimJob,
  deleteNativeSession,
  type Job,
  type JsonObject,
  listenForQueries,
  registerRunner,
} from '@synod/contracts';
import type { Scene } from '../trial/activity.ts';
import type { Client } from '../trial/subject.ts';

export const FOLDER = '/srv/books';

type Offers = Partial<Arguments<typeof registerRunner>['runner']>;

/** A runner in words only: it makes a runner's calls, and starts no program. */
export class ScriptedRunner {
  private constructor(
    readonly id: string,
    readonly client: Client,
  ) {}

  static async register(scene: Scene, id: string, offers: Offers): Promise<ScriptedRunner> {
    const client = await scene.clientOf('runner');
    const nothing = {
      capabilities: [],
      executors: [],
      missing_executors: [],
      default_executor: null,
      projects: [],
    };
    const own = { runner_id: id, name: id, version: 'trial', slots: 2, lease_sec: 3600 };
    await client.call(registerRunner, {
      runner: { ...own, ...nothing, allowed_workspaces: [FOLDER], ...offers },
    });
    return new ScriptedRunner(id, client);
  }

  async claim(offers: string[]): Promise<Job | null> {
    const request = { runner_id: this.id, runner: this.id, offers, lease_sec: 2, wait_ms: 2000 };
    return (await this.client.call(claimJob, request)).job;
  }

  /** Answers the queries of one wait. */
  async listen(): Promise<void> {
    const { errands } = await this.client.call(listenForQueries, { runner_id: this.id, wait_ms: 2000 });
    for (const { errand_id, name } of errands) {
      const reply: JsonObject =
        name === deleteNativeSession.name ? { native: 'deleted' } : { path: FOLDER, free_slots: 1 };
      await this.client.call(answerQuery, { errand_id, reply });
    }
  }
}
