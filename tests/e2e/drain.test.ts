import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded, isRefusal, serviceNames } from '@synod/contracts';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, settled, task } from './steps/runs.ts';
import { ended } from './steps/tasks.ts';

const AGENTS = 8;
const RETRY_MS = 50;

/** What a careful client does: it repeats a call that was answered with `unavailable`, or not at all. */
function retrying(client, testOver) {
  return async (name, args) => {
    for (;;) {
      testOver.throwIfAborted();
      try {
        return await client.call(name, args);
      } catch (error) {
        if (!isRefusal(error, 'unavailable')) throw error;
        await sleep(RETRY_MS);
      }
    }
  };
}

/** Starts runs and tasks one after another, and works on the runs with more agents than they can keep busy. */
function startLoad(call, version_id) {
  const load = { runIds: [], taskIds: [], isStarting: true, isWorking: true };
  async function startRuns() {
    while (load.isStarting) {
      const { run_id } = await call('council.start_run', { version_id, idempotency_key: randomUUID() });
      load.runIds.push(run_id);
      while (!hasEnded((await call('council.get_run', { run_id, wait_ms: 5000 })).status));
      await call('council.list_runs', { limit: 1 });
    }
  }
  async function startTasks() {
    while (load.isStarting) {
      const order = { agent: 'quick', project: 'shop', prompt: 'Go.', idempotency_key: randomUUID() };
      const { run_id } = await call('run_subagent', order);
      load.taskIds.push(run_id);
      while (!(await call('get_task_status', { run_id, wait_ms: 5000 })).is_terminal);
    }
  }
  /** Half of the agents take their next item with their completion. */
  async function work(number) {
    const wish = { agent_id: `agent-${number}`, lease_sec: 3600, wait_ms: 1000 };
    for (let claim = null; load.isWorking; ) {
      if (!claim?.claimed) claim = await call('work.claim', wish);
      else {
        const claim_next = number % 2 ? wish : undefined;
        claim = (await call('work.complete', { lease_token: claim.lease_token, claim_next })).next;
      }
    }
  }
  const starting = Promise.all([startRuns(), startRuns(), startTasks()]);
  const working = Promise.all(Array.from({ length: AGENTS }, (_element, number) => work(number)));
  return Object.assign(load, { starting, working });
}

describeOnBothBackings(
  'SIGTERM',
  (synod) => {
    test('restarting each process in turn under load fails no call for good, and drops no lease', {
      timeout: 300_000,
    }, async ({ signal }) => {
      const config = { lease_sec: 300, executors: { quick: { command: ['sh', '-c', 'echo done'] } } };
      const runner = await synod.runner({ config });
      const { version_id } = await synod.publish(chain({ a: task, b: task, c: task }));
      const load = startLoad(retrying(synod.admin, signal), version_id);
      const progress = async () => {
        const before = load.runIds.length;
        await expect.poll(() => load.runIds.length).toBeGreaterThan(before + 1);
      };

      const inTurn = new Set(serviceNames.flatMap((service) => synod.processes(service)));
      for (const server of inTurn) {
        await progress();
        expect(await server.stop('SIGTERM')).toBe(0);
        await server.start();
      }
      // With no runner at all, a task is refused. So the next comes before the last goes.
      await synod.runner({ config: { ...config, name: 'next-runner' } });
      expect(await runner.process.stop('SIGTERM')).toBe(0);
      await progress();
      load.isStarting = false;
      // The leases outlast the test, so one that was granted and never delivered would hold this up for good.
      await load.starting;

      for (const run_id of load.runIds)
        expect(await settled(synod, run_id)).toMatchObject({ status: 'completed' });
      for (const run_id of load.taskIds)
        expect(await ended(synod.admin, run_id)).toMatchObject({ status: 'COMPLETED' });
      load.isWorking = false;
      await load.working;
    });

    test.runIf(synod.backing === 'cluster')(
      'a gateway is not ready for a while before it stops serving',
      async () => {
        const [gateway] = synod.processes('gateway');
        await gateway.stop('SIGTERM');
        gateway.command.variables = { ...gateway.command.variables, SYNOD_DRAIN_DELAY_MS: '60000' };
        await gateway.start();

        void gateway.stop('SIGTERM');
        await expect
          .poll(async () => (await fetch(`${gateway.url}/readyz`)).json())
          .toEqual({ status: 'draining' });
        const headers = { authorization: `Bearer ${synod.admin.token}` };
        const answer = await fetch(`${gateway.url}/v1/harness.list`, { method: 'POST', headers });
        expect([answer.status, answer.headers.get('connection')]).toEqual([200, 'close']);
      },
    );
  },
  { apart: true },
);
