import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { harnessOf, reads, roleExecutor } from './steps/coding.ts';
import { startRun } from './steps/runs.ts';

const step = { type: 'agent_task', role: 'role' };
const twoSteps = () =>
  harnessOf({ role: reads('return {}') }, { first: step, second: step }, 'first>second second>done');

describeOnBothBackings('synod runner --once', (synod) => {
  const start = async (...flags) =>
    synod.runner({
      config: { name: undefined, slots: 4, executors: { role: roleExecutor } },
      flags: ['--once', ...flags],
    });
  const ended = ({ process }) => expect.poll(() => process.pid).toBeUndefined();
  async function waiting() {
    const pages = await Promise.all(
      synod.processUrls.map(async (url) => (await fetch(`${url}/metrics`)).text()),
    );
    return Number(/^synod_runner_work_waiting (\d+)/m.exec(pages.join(''))[1]);
  }

  test('shows its health, takes no task, finishes one item of two, and leaves nothing', async () => {
    const runner = await start('--port', '0');
    expect(runner.process.stdout).toContain('The runner once (');
    const get = (path) => fetch(/metrics are at (\S+)/.exec(runner.process.stdout)[1] + path);
    const statuses = ['/healthz', '/readyz', '/v1/auth.whoami'].map(async (path) => (await get(path)).status);
    expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
    const page = await (await get('/metrics')).text();
    expect(page).toContain('synod_runner_slots{state="free"} 4');
    expect(page).toMatch(/^synod_runner_calls_total\{.*result="ok"\} 1$/m);
    expect((await synod.admin.call('get_server_status')).runners).toEqual([]);

    const run_id = await startRun(synod, twoSteps());
    await ended(runner);
    const { steps } = await synod.admin.call('council.get_run', { run_id });
    expect(steps.map(({ status }) => status === 'completed')).toEqual([true, false]);
    expect([runner.process.log(), readdirSync(join(runner.home, '.synod/runners'))]).toEqual(['', []]);
    await expect.poll(waiting).toBeGreaterThan(0);

    await ended(await start());
    expect(await synod.admin.call('council.get_run', { run_id })).toMatchObject({ status: 'completed' });
  });

  test.runIf(synod.backing === 'embedded')(
    'exits when no item comes in time, and at once without the role',
    async () => {
      const idle = await start('--wait', '1s');
      await ended(idle);
      await expect.poll(() => idle.process.stdout).toContain('No work came.');
      const variables = { SYNOD_TOKEN: (await synod.client('viewer')).token };
      await expect(synod.runner({ variables, flags: ['--once'] })).rejects.toThrow('the role runner');
    },
  );
});
