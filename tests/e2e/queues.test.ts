import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { chain, claimFrom, startRun, task } from './steps/runs.ts';
import { converse, scriptedAgents } from './steps/sessions.ts';
import { PATIENTLY, queue, run, untilStatus } from './steps/tasks.ts';

const claim = (client, args = {}) => client.call('work.claim', { agent_id: 'ada', ...args });
const complete = (client, { lease_token }, args = {}) =>
  client.call('work.complete', { lease_token, output: {}, ...args });
const listed = async (client, args = {}) =>
  (await client.call('work.list_available', args)).items.map(({ run_id }) => run_id);

describeOnBothBackings('who gets which work', (synod) => {
  const { subagents } = scriptedAgents({ agent: {} });
  const waitsOf = async (run_id) => (await synod.admin.call('council.get_run', { run_id })).waiting_on;
  const putTeam = (key, settings) => synod.admin.call('team.put', { key, ...settings });

  test('a bound token claims only its work: from the queue, by id, and with claim_next', async () => {
    const roles = { investigator: {}, fixer: {} };
    const incident = chain(
      { look: { ...task, role: 'investigator' }, fix: { ...task, role: 'fixer' } },
      { roles },
    );
    const other = await startRun(synod, { ...incident, key: 'another' });
    const run_id = await startRun(synod, incident);
    const work = { harnesses: [incident.key], roles: ['investigator'] };
    const made = await synod.admin.call('admin.create_token', { name: 'probe', roles: ['worker'], work });
    const probe = synod.withToken(made.token);
    expect(await probe.call('auth.whoami', {})).toMatchObject({ work });

    expect(await claim(probe, { run_id: other })).toMatchObject({ claimed: false, reason: 'not_eligible' });
    const look = await claimFrom(probe, undefined);
    expect(look).toMatchObject({ run_id, node: 'look' });
    const { next } = await complete(probe, look, { claim_next: {} });
    expect(next).toMatchObject({ claimed: false, warning: expect.stringContaining('the role investigator') });
    const [{ work_item_id }] = (await synod.admin.call('work.list_available', { run_id })).items;
    expect(await claim(probe, { work_item_id })).toMatchObject({ claimed: false, reason: 'not_eligible' });
    expect([await listed(probe), await listed(probe, { run_id })]).toEqual([[], []]);
    expect(await waitsOf(run_id)).toMatchObject([{ reason: 'no_agent' }]);
  });

  test("teams take turns, and a team's worker sees only its own", async () => {
    const document = chain({ a: task });
    const ids = [];
    for (const team of ['ant', 'ant', 'ant', 'bee', 'bee'])
      ids.push(await startRun(synod, document, { team }));
    const harness = document.key;
    await expect.poll(() => listed(synod.admin, { harness })).toEqual([0, 3, 1, 4, 2].map((at) => ids[at]));

    const [bee, wasp] = [await synod.client('worker@bee'), await synod.client('worker@wasp')];
    expect(await listed(bee)).toEqual(ids.slice(3));
    expect(await claim(wasp)).toMatchObject({ claimed: false, reason: 'no_work' });
    await expectRefusal(claim(wasp, { run_id: ids[0] }), 'not_found');
    expect((await claim(bee)).run_id).toBe(ids[3]);
    expect(await waitsOf(ids[0])).toMatchObject([{ reason: 'no_agent' }]);
  });

  test('a team at its budget gets no more work while another goes on, and resumes when it is raised', async () => {
    await putTeam('red', { budget: { max_cost_usd: 1, period: 'month' } });
    const document = chain({ a: task, b: task });
    const harness = document.key;
    const worker = await synod.client('worker');
    const red = await startRun(synod, document, { team: 'red' });
    const inFlight = await claimFrom(worker, await startRun(synod, document, { team: 'red' }));
    await complete(worker, await claimFrom(worker, red), { usage: { cost_usd: 1.25 } });
    await expect
      .poll(() => waitsOf(red), PATIENTLY)
      .toMatchObject([{ reason: 'team_budget', message: expect.stringContaining('$1.25 of its $1.00') }]);

    const held = { claimed: false, warning: expect.stringContaining('The team red has spent') };
    expect(await claim(worker, { harness })).toMatchObject(held);
    expect(await claim(worker, { run_id: red })).toMatchObject(held);
    expect(
      (await complete(worker, inFlight, { claim_next: { run_id: inFlight.run_id } })).next,
    ).toMatchObject(held);
    const blue = await startRun(synod, document, { team: 'blue' });
    const first = await claimFrom(worker, undefined, { harness });
    const { next } = await complete(worker, first, { claim_next: { harness } });
    expect([first.run_id, next.run_id]).toEqual([blue, blue]);

    const waiting = [claimFrom(worker, red), claimFrom(await synod.client('worker@red'), inFlight.run_id)];
    await putTeam('red', { budget: { max_cost_usd: 5, period: 'month' } });
    expect(await Promise.all(waiting)).toMatchObject([{ node: 'b' }, { node: 'b' }]);
  });

  test('max_leases holds against claims that come at once, and a lease that ends lets one more in', async () => {
    await putTeam('small', { max_leases: 2 });
    const document = chain({ a: task });
    const ids = [];
    for (let count = 0; count < 5; count++) ids.push(await startRun(synod, document, { team: 'small' }));
    const worker = await synod.client('worker@small');
    await expect.poll(() => listed(worker)).toHaveLength(5);
    const answers = await Promise.all(
      [...ids, undefined, undefined].map((run_id) => claim(worker, { run_id })),
    );
    const granted = answers.filter(({ claimed }) => claimed);
    expect(granted.length).toBeLessThanOrEqual(2);
    if (granted.length < 2) granted.push(await claimFrom(worker, undefined));

    const left = ids.find((id) => !granted.some(({ run_id }) => run_id === id));
    expect(await waitsOf(left)).toMatchObject([
      { reason: 'queued', message: expect.stringContaining('max_leases of 2') },
    ]);
    const waiting = claimFrom(worker, left);
    await complete(worker, granted[0]);
    await waiting;
    expect(await claim(worker)).toMatchObject({ claimed: false });
  });

  test("a runner is given no step of a team that the run's project does not serve", async () => {
    const document = chain({ a: task }, { roles: { worker: { executor: { agent: 'rare' } } } });
    const start = (team) => startRun(synod, document, { team, workspace: { project: 'kept' } });
    const [, , own] = [await start('elm'), await start(undefined), await start('oak')];
    const runner = await synod.client('runner');
    const asking = {
      runner: 'r',
      offers: ['executor:rare', 'project:kept'],
      project_teams: { kept: ['oak'] },
    };
    expect(await runner.call('runner.claim_work', { ...asking, wait_ms: 20_000 })).toMatchObject({
      run_id: own,
    });
    expect(await runner.call('runner.claim_work', asking)).toMatchObject({
      claimed: false,
      reason: 'no_work',
    });
  });

  test("a runner serves its token's teams, and each project its own; a spent budget refuses tasks and prompts", async () => {
    const vault = realpathSync(mkdtempSync(join(tmpdir(), 'synod-safe-')));
    onTestFinished(() => rmSync(vault, { recursive: true }));
    const projects = { open: { workspace: 'work/shop' }, vault: { workspace: vault, teams: ['gold'] } };
    await synod.runner({
      roles: ['runner@gold', 'runner@tin'],
      config: { name: 'shared', subagents, projects },
    });
    const [gold, tin, lead] = await Promise.all(
      ['gold', 'tin', 'lead'].map((team) => synod.client(`delegate@${team}`)),
    );
    const projectsOf = async (client) =>
      (await client.call('list_projects', {})).projects.map(({ name }) => name);
    expect(await Promise.all([gold, tin, lead].map(projectsOf))).toEqual([['open', 'vault'], ['open'], []]);
    expect((await lead.call('get_server_status', {})).runners).toEqual([]);

    const [{ runner_id }] = (await gold.call('get_server_status', {})).runners;
    await (await synod.client('runner@tin')).call('runner.deregister', { runner_id });
    expect(await projectsOf(gold)).toHaveLength(2);

    const order = { prompt: 'console.log(1)', agent: 'script' };
    expect(await run(gold, { ...order, project: 'vault' })).toMatchObject({ status: 'COMPLETED' });
    await expectRefusal(queue(tin, { ...order, project: 'vault' }), 'not_found');
    await expectRefusal(queue(tin, { ...order, workspace: vault }), 'workspace.not_allowed');
    await expectRefusal(queue(lead, { ...order, project: 'open' }), 'runner.unavailable');

    await putTeam('gold', { max_leases: 0 });
    const parked = await queue(gold, { ...order, project: 'open' });
    await untilStatus(gold, parked, {
      status: 'QUEUED',
      queue_reason: expect.stringContaining('max_leases'),
    });
    expect((await gold.call('get_server_status', {})).runners).toMatchObject([{ queue: [parked] }]);
    const seen = await tin.call('get_server_status', {});
    expect(seen.runners).toMatchObject([{ responding: true, queue: [] }]);
    expect(JSON.stringify(seen)).not.toMatch(/vault|gold|synod-safe/);
    await putTeam('gold', { max_leases: null });
    await untilStatus(gold, parked, { status: 'COMPLETED' });

    const session = await converse(tin, { subagent: 'agent', project: 'open' });
    await putTeam('tin', { budget: { max_cost_usd: 0, period: 'day' } });
    await expectRefusal(session.prompt(), 'budget.exceeded');
    await expectRefusal(queue(tin, { ...order, project: 'open' }), 'budget.exceeded');
    await putTeam('tin', { budget: null });
    expect(await session.prompt()).toMatchObject({ status: 'done' });
  });
});
