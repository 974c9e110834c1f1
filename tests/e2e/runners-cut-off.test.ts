import { heartbeatWork, openSession, renewSession, renewTask } from '@synod/contracts';
import { expect, onTestFinished, test } from 'vitest';
import { describeOnBothBackings, scriptExecutor } from '../support/index.ts';
import { startIngress } from '../support/ingress.ts';
import { harnessOf, heldIn, holdIn, letGo, reads, roleExecutor, scratchSpace } from './steps/coding.ts';
import { historyOf, settled, startRun } from './steps/runs.ts';
import { converse, noneLeft, scriptedAgents } from './steps/sessions.ts';
import { ended, LINGER, lingering, PATIENTLY, queue, run, SHORT_SEC, untilStatus } from './steps/tasks.ts';

const scratch = scratchSpace();

/** The way from a runner to a gateway. A call that `swallows` picks is neither passed on nor answered. */
async function lineTo(gatewayUrl: string) {
  const line = { passed: [] as string[], swallows: (_operation: string): boolean => false };
  const { url, route, hangUp, close } = await startIngress((path) => {
    const operation = path.replace('/v1/', '');
    if (line.swallows(operation)) return false;
    line.passed.push(operation);
    return true;
  });
  onTestFinished(close);
  route([gatewayUrl]);
  return Object.assign(line, { url, hangUp });
}

describeOnBothBackings('a runner', (synod) => {
  const { agents, subagents } = scriptedAgents({ agent: {} });

  async function runnerOnALine(config, org?) {
    const line = await lineTo(synod.urls[0]);
    const variables = { SYNOD_URL: line.url };
    return { line, runner: await synod.runner({ org, config: { subagents, ...config }, variables }) };
  }

  test('keeps its task, session and work item when a renewal of each is never answered', async () => {
    const executors = { script: scriptExecutor, role: roleExecutor };
    const { line } = await runnerOnALine({ executors, lease_sec: 18 });
    const hold = scratch.folder();
    const chat = await converse(synod.admin, { subagent: 'agent', project: 'shop' });
    const task = await queue(synod.admin, { prompt: holdIn(hold), project: 'shop' });
    const run_id = await startRun(synod, harnessOf({ step: reads(holdIn(hold)) }, {}, 'step>done'));
    await heldIn(hold, 2);

    const renewals = [renewTask.name, renewSession.name, heartbeatWork.name];
    const doomed = new Set<string>(renewals);
    line.swallows = (operation) => {
      if (doomed.has(operation)) line.passed = line.passed.filter((other) => other !== operation);
      return doomed.delete(operation);
    };
    await expect.poll(() => doomed.size, PATIENTLY).toBe(0);
    await expect.poll(() => line.passed, PATIENTLY).toEqual(expect.arrayContaining(renewals));

    letGo(hold);
    expect((await ended(synod.admin, task)).status).toBe('COMPLETED');
    expect((await chat.prompt({ say: 'Still here.' })).output).toBe('Still here.');
    expect((await settled(synod, run_id)).status).toBe('completed');
    expect(JSON.stringify(await historyOf(synod, run_id))).not.toMatch(/LeaseExpired|LeaseReleased/);
  });

  test('that is cut off for longer than its lease ends its agents, and serves again when it is back', async () => {
    const org = `${synod.org}-cut-off`;
    const { line } = await runnerOnALine({ lease_sec: SHORT_SEC }, org);
    const delegate = await synod.client({ roles: ['delegate'], org });
    const chat = await converse(delegate, { subagent: 'agent', project: 'shop' });
    await chat.prompt({ say: 'Before.' });
    const task = await queue(delegate, {
      prompt: `fs.writeFileSync('half', ''); ${LINGER}`,
      project: 'shop',
      mode: 'workspace-write',
    });
    const pids = await lingering(delegate, task);

    line.swallows = () => true;
    await noneLeft([...pids, ...agents.agent.pids.slice(-1)]);
    expect((await ended(delegate, task)).status).toBe('INTERRUPTED');
    await chat.until({ state: 'CLOSED', close_reason: 'runner_lost' });

    line.swallows = () => false;
    line.hangUp();
    await untilStatus(delegate, task, { changed_files_available: true });
    expect(await ended(delegate, task)).toMatchObject({ status: 'INTERRUPTED', changed_files: ['half'] });
    await expect.poll(() => chat.call(openSession), PATIENTLY).toMatchObject({ state: 'IDLE' });
    expect((await chat.prompt({ tell: 'prompts' })).output).toContain('Before.');
    expect((await run(delegate, { prompt: 'console.log("Back.")', project: 'shop' })).summary).toBe('Back.');
  });
});
