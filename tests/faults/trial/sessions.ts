import {
  answerQuery,
  claimJob,
  deleteNativeSession,
  deleteSession,
  listenForQueries,
  need,
  openSession,
  type RunnerProfile,
  registerRunner,
  reportSession,
} from '@synod/contracts';
import { pause } from '@synod/eventing';
import { type Journal, spending } from './journal.ts';
import { type Client, type Subject, unless } from './subject.ts';

const runner_id = 'trial';
const CWD = '/work';
const profile: RunnerProfile = {
  runner_id,
  name: runner_id,
  version: 'trial',
  slots: 1,
  capabilities: [],
  executors: [],
  missing_executors: [],
  mcp_servers: [],
  sandbox: 'off',
  sandbox_problem: null,
  contained: false,
  subagents: [{ name: 'talker', adapter: null, description: null, problem: null }],
  default_executor: null,
  projects: [],
  allowed_workspaces: [CWD],
  lease_sec: 3600,
};

/**
 * A caller who opens sessions and deletes them while their agent is talking, and a runner in words only.
 * Resolves with the turns that each is to repeat.
 */
export async function sessionLoad(
  { clock, random }: Subject,
  caller: Client,
  runner: Client,
  journal: Journal,
): Promise<Record<'converse' | 'listen' | 'host', () => Promise<void>>> {
  await runner.call(registerRunner, { runner: profile });
  let opened = 0;

  return {
    async converse() {
      const args = { subagent: 'talker', cwd: CWD, wait_ms: 0, idempotency_key: `open-${opened++}` };
      const answer = await caller.call(openSession, args).catch(unless('runner.unavailable'));
      await pause(clock, random.between(0, 1500));
      if (!answer) return;
      // A repeat finds it deleted by the try whose answer was lost.
      await caller.call(deleteSession, { session: answer.session }).catch(unless('not_found'));
      journal.deletedSessions.push(answer.session);
    },

    async listen() {
      const { errands } = await runner.call(listenForQueries, { runner_id, wait_ms: 2000 });
      for (const { errand_id, name } of errands) {
        const isDelete = name === deleteNativeSession.name;
        await runner.call(answerQuery, {
          errand_id,
          reply: isDelete ? { native: 'deleted' } : { path: CWD, free_slots: 1 },
        });
      }
    },

    async host() {
      const offers = [need.sessions(runner_id)];
      const { job } = await runner.call(claimJob, {
        runner_id,
        runner: runner_id,
        offers,
        lease_sec: 2,
        wait_ms: 2000,
      });
      const reports = random.between(1, 6);
      for (let number = 1; job && number <= reports; number++) {
        const news = {
          native_id: number === 1 ? job.id : undefined,
          items: [{ id: `reply-${number}`, type: 'reply' as const, text: 'A secret.' }],
          settled: [],
          closed: number === reports ? { reason: 'idle' as const } : undefined,
        };
        const told = journal.sessionTokens[job.id] ?? { sent: 0, accepted: 0 };
        journal.sessionTokens[job.id] = told;
        const reported = spending(told, random.between(0, 100), (input_tokens) => {
          const progress = { plan: [], title: null, commands: [], usage: { input_tokens } };
          return runner.call(reportSession, {
            lease_token: job.lease_token,
            number,
            news: { ...news, progress },
          });
        });
        if (!(await reported.catch(unless('lease.lost')))) return;
        await pause(clock, random.between(0, 300));
      }
    },
  };
}
