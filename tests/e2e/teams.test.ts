import { findOperation, need, noFindings, offersOf } from '@synod/contracts';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { profile } from '../fuzz/mock-runner.ts';
import { describeOnBothBackings, expectRefusal, runCli, type TestClient } from '../support/index.ts';
import { callsOf, furnish, SECRET } from './steps/access.ts';
import { cliOf } from './steps/cli.ts';
import { chain, claimFrom, oneStep, task, workOn } from './steps/runs.ts';
import { PATIENTLY } from './steps/tasks.ts';
import { catalogue, expectShutOut, outcomeOf } from './steps/walk.ts';

/**
 * The operations that a team's member may call and that take no id which `furnish` knows. Each is still called in
 * the walk. A new operation must take such an id, or be entered here with the reason why that is enough.
 */
const WITHOUT_IDS = {
  'answers with a list, in which the walk looks for the secret': [
    'connection.list',
    'get_server_status',
    'list_agent_models',
    'list_projects',
    'reconcile_tasks',
    'session.subagents',
    'team.list',
  ],
  'has a test of its own here': [
    'changes.wait',
    'harness.apply',
    'runner.answer',
    'runner.claim_work',
    'runner.register',
  ],
  'reads nothing that is stored': ['auth.whoami', 'trigger.preview'],
};

const apply = (client, document, args = {}) =>
  client.call('harness.apply', { document: JSON.stringify(document), ...args });
const start = async (client, { key }, args = {}) =>
  (await client.call('council.start_run', { harness_id: key, ...args })).run_id;
const teamOf = async (client, run_id) => (await client.call('council.get_run', { run_id })).team;
const gate = { type: 'human_gate' };

describeOnBothBackings("another team's member, of the same name", (synod) => {
  let ids: Record<string, unknown>;
  let owner: TestClient;
  let stranger: TestClient;
  let cursor: string;

  beforeAll(async () => {
    owner = await synod.client({ name: 'lead', roles: ['admin@payments'] });
    stranger = await synod.client({ name: 'lead', roles: ['admin@sales'] });
    ({ cursor } = await stranger.call('changes.wait', {}));
    await synod.admin.call('team.put', { key: 'payments', name: SECRET });
    await synod.admin.call('connection.put', {
      key: SECRET,
      type: 'slack',
      secret: 'chat',
      team: 'payments',
    });
    const call = (name, args) =>
      (findOperation(name).scope === 'team' ? owner : synod.admin).call(name, args);
    const publish = (document) => apply(owner, { ...document, team: 'payments' });
    const made = await furnish({ admin: { ...owner, call }, publish });
    ids = {
      ...made,
      team: 'payments',
      run_ids: [made.run_id],
      parent_run_id: made.run_id,
      root_run_id: made.run_id,
      'runs:filter': { root_run_id: made.run_id },
      approvals: [{ approval_id: made.approval_id, digest: 'a'.repeat(64) }],
      depends_on: [made.node_id],
      sessions: [made.session],
      harness: made.harness_id,
      project: 'our-project',
      runner_id: 'our-runner',
    };
    // The walk would show nothing about a list whose rows have not arrived.
    for (const list of catalogue.filter(
      ({ service, name }) => service === 'projector' && /\blist/.test(name),
    ))
      if (list.toolset !== 'governance')
        await vi.waitFor(
          async () => expect(JSON.stringify(await owner.call(list.name, {}))).toContain('"payments"'),
          PATIENTLY,
        );
  });

  test('hears of no change, and its cursor does not move', async () => {
    await owner.call('changes.wait', { cursor, wait_ms: 20_000 });
    expect(await stranger.call('changes.wait', { cursor })).toEqual({ changed: [], cursor });
  });

  test('the walk has an id for every operation, or a reason why none is needed', () => {
    const unexercised = catalogue
      .filter((op) => op.scope === 'team' && callsOf(op, ids).every((call) => call.required.length === 0))
      .filter((op) => callsOf(op, ids).length === 1)
      .map(({ name }) => name);
    expect(unexercised.sort()).toEqual(Object.values(WITHOUT_IDS).flat().sort());
  });

  test('finds nothing and changes nothing through any operation', () => expectShutOut(stranger, owner, ids));

  test("cannot call what is the organisation's", async () => {
    for (const { name } of catalogue.filter(({ scope }) => scope === 'organisation'))
      await expectRefusal(owner.call(name, {}), 'auth.forbidden');
  });

  test("cannot register in the place of the team's runner", async () => {
    const [{ args }] = callsOf(findOperation('runner.register'), ids);
    const runner = { ...args.runner, runner_id: ids.runner_id };
    await expectRefusal(stranger.call('runner.register', { runner }), 'auth.forbidden');
  });

  test("can neither hear nor answer what the team's runner is asked, nor take its work", async () => {
    const { runner_id, project } = ids;
    const opening = outcomeOf(owner.call('session.open', { subagent: 'our-subagent', project, wait_ms: 0 }));
    const eavesdropping = stranger.call('runner.listen', { runner_id, wait_ms: 300 });
    const [{ errand_id }] = (await owner.call('runner.listen', { runner_id, wait_ms: 20_000 })).errands;
    await outcomeOf(stranger.call('runner.answer', { errand_id, reply: { path: '/forged', free_slots: 1 } }));
    await owner.call('runner.answer', { errand_id, reply: { path: '/true', free_slots: 1 } });
    expect([(await eavesdropping).errands, (await opening).result.cwd]).toEqual([[], '/true']);

    const coding = chain(
      { task },
      { team: 'payments', roles: { worker: { executor: { agent: 'script' } } } },
    );
    await apply(owner, coding);
    await start(owner, coding);
    const claim = { runner: 'r', offers: [need.executor('script')] };
    expect(await stranger.call('runner.claim_work', { ...claim, wait_ms: 300 })).toMatchObject({
      claimed: false,
    });
    expect(await owner.call('runner.claim_work', { ...claim, wait_ms: 20_000 })).toMatchObject({
      claimed: true,
    });
  });

  test("cannot follow a run's events or download an artifact", async () => {
    for (const path of [`runs/${ids.run_id}/events`, `artifacts/${ids.artifact_id}/content`]) {
      const statusFor = async ({ token }) => {
        const response = await fetch(`${synod.urls[0]}/v1/${path}`, {
          headers: { authorization: `Bearer ${token}` },
        });
        await response.body?.cancel();
        return response.status;
      };
      expect([await statusFor(owner), await statusFor(stranger)], path).toEqual([200, 404]);
    }
  });

  test('is given no hint of a name that it nearly guessed', async () => {
    const { key } = await owner.call('harness.get', { harness_id: ids.harness_id });
    const { key: shared } = await synod.publish(chain({ task }));
    const slip = key.slice(0, -1);
    const guesses = [
      ['council.list_runs', { harness_id: slip }, key],
      ['council.list_runs', { team: 'paymentz' }, 'payments'],
      ['work.claim', { agent_id: 'a', harness: slip }, key],
      ['work.list_available', { harness: slip }, key],
      [
        'council.start_run',
        { harness_id: shared, workspace: { project: 'our-projekt' }, hold: true },
        'our-project',
      ],
      ['list_subagent_runs', { project: 'our-projekt' }, 'our-project'],
      ['run_subagent', { prompt: 'Go.', project: 'our-projekt' }, 'our-project'],
    ];
    for (const [name, args, meant] of guesses) {
      const toldTo = async (client) => JSON.stringify(await outcomeOf(client.call(name, args)));
      expect(await toldTo(owner), name).toContain(meant);
      expect(await toldTo(stranger), name).not.toContain(meant);
    }
  });

  test('cannot take over a harness by its key, start it as a child, or have an agent read an artifact', async () => {
    const { key } = await owner.call('harness.get', { harness_id: ids.harness_id });
    await expectRefusal(apply(stranger, chain({ task }, { key, team: 'sales' })), 'state.conflict');

    const parent = chain({ child: { type: 'child_run', config: { harness: key } } }, { team: 'sales' });
    await apply(stranger, parent);
    for (const starter of [stranger, synod.admin]) await expectRefusal(start(starter, parent), 'not_found');

    const own = chain({ task }, { team: 'sales' });
    await apply(stranger, own);
    const { artifact_id } = ids;
    const { lease_token } = await claimFrom(stranger, await start(stranger, own, { input: { artifact_id } }));
    await expectRefusal(stranger.call('artifact.get', { artifact_id, lease_token }), 'not_found');
    const flow_nodes = [{ title: 'Ours', parent: ids.node_id }];
    await expectRefusal(stranger.call('task_plan.create', { flow_nodes }), 'task_plan.invalid');
  });
});

describeOnBothBackings('teams', (synod) => {
  const shared = chain({ task });
  let [a, b, both]: TestClient[] = [];

  beforeAll(async () => {
    await synod.publish(shared);
    a = await synod.client({ name: 'ci', roles: ['builder@a', 'operator@a', 'worker@a', 'approver@a'] });
    b = await synod.client({ name: 'ci', roles: ['builder@b', 'operator@b'] });
    both = await synod.client(['builder@a', 'operator@a', 'builder@b', 'operator@b']);
  });

  describe("a run's team", () => {
    test("is the call's, else the harness's, else its starter's only one", async () => {
      const own = chain({ task }, { team: 'b' });
      await apply(b, own);
      const starts = [
        [both, shared, { team: 'a' }, 'a'],
        [both, own, { team: 'a' }, 'a'],
        [both, own, {}, 'b'],
        [synod.admin, own, {}, 'b'],
        [a, shared, {}, 'a'],
        [synod.admin, shared, {}, undefined],
      ];
      for (const [client, harness, args, team] of starts)
        expect(await teamOf(client, await start(client, harness, args))).toBe(team);
      expect((await expectRefusal(start(both, shared), 'input.invalid')).details).toEqual({
        teams: ['a', 'b'],
      });
      await expectRefusal(start(a, shared, { team: 'b' }), 'auth.forbidden');
      const reader = await synod.client(['operator@a', 'viewer@b']);
      await expectRefusal(start(reader, own, { team: 'a' }), 'auth.forbidden');
    });

    test('passes to its children, approvals, artifacts, plans and nodes', async () => {
      const child = chain({ task, gate, tickets: { type: 'create_flow_nodes' } });
      const parent = chain({ child: { type: 'child_run', config: { harness: child.key } } });
      for (const document of [child, parent]) await synod.publish(document);
      const parent_run_id = await start(a, parent);
      const [{ run_id }] = await vi.waitFor(async () => {
        const { runs } = await a.call('council.list_runs', { parent_run_id });
        expect(runs).toMatchObject([{ team: 'a' }]);
        return runs;
      }, PATIENTLY);
      const { lease_token } = await claimFrom(a, run_id);
      expect(await a.call('artifact.put', { name: 'notes', text: 'x', lease_token })).toMatchObject({
        team: 'a',
      });
      await a.call('work.complete', { lease_token, output: { flow_nodes: [{ title: 'Do it' }] } });
      const { approvals } = await a.call('approval.list', { run_id });
      expect(approvals).toMatchObject([{ team: 'a' }]);
      const approver = await synod.client('approver@a');
      await approver.call('approval.decide', { approval_id: approvals[0].approval_id, decision: 'approve' });
      await a.call('council.get_run', { run_id, wait_ms: 20_000 });
      expect((await a.call('board.list_nodes', { run_id })).nodes).toMatchObject([{ team: 'a' }]);
      expect((await a.call('task_plan.list', { run_id })).task_plans).toMatchObject([{ team: 'a' }]);
    });

    test('left out, only a bare role sees the run', async () => {
      const run_id = await start(synod.admin, shared);
      await vi.waitFor(
        async () =>
          expect((await synod.admin.call('council.list_runs', { search: run_id })).runs).toHaveLength(1),
        PATIENTLY,
      );
      expect((await a.call('council.list_runs', { search: run_id })).runs).toEqual([]);
      await expectRefusal(a.call('council.get_run', { run_id }), 'not_found');
      await expectRefusal(a.call('work.claim', { agent_id: 'x', run_id }), 'not_found');
    });
  });

  test('a role for one team lends nothing to a role for another', async () => {
    const run_id = await start(a, shared);
    const mixed = await synod.client(['viewer@a', 'operator@b', 'approver@b']);
    expect(await teamOf(mixed, run_id)).toBe('a');
    const refusal = await expectRefusal(mixed.call('council.cancel_run', { run_id }), 'auth.forbidden');
    expect(refusal.details).toEqual({ needs: ['operator@a'] });
    expect(await mixed.call('council.cancel_runs', { filter: { search: run_id } })).toMatchObject({
      matched: 0,
    });
    await workOn(await synod.client('worker'), run_id);
  });

  test('every team reads a shared harness, and only a bare builder changes it', async () => {
    const harness_id = shared.key;
    expect(await a.call('harness.get', { harness_id })).toMatchObject({ may_publish: false });
    await vi.waitFor(
      async () => expect(JSON.stringify(await a.call('harness.list', {}))).toContain(harness_id),
      PATIENTLY,
    );
    await expectRefusal(a.call('harness.archive', { harness_id }), 'auth.forbidden');
    await expectRefusal(apply(a, { ...shared, team: 'a' }), 'auth.forbidden');
    expect((await expectRefusal(apply(a, chain({ task })), 'auth.forbidden')).hint).toContain('team: a');
  });

  test('only a builder of both teams moves a harness, and its runs stay', async () => {
    const document = chain({ task }, { team: 'a' });
    const { harness_id } = await apply(a, document);
    const run_id = await start(a, document);
    const moved = { ...document, team: 'b' };
    await expectRefusal(apply(a, moved), 'auth.forbidden');
    const { version_id } = await apply(both, moved, { publish: false });
    await expectRefusal(a.call('harness.publish', { version_id }), 'auth.forbidden');
    await both.call('harness.publish', { version_id });
    expect(await b.call('harness.get', { harness_id })).toMatchObject({ team: 'b' });
    await expectRefusal(a.call('harness.get', { harness_id }), 'not_found');
    expect(await teamOf(a, run_id)).toBe('a');
  });

  test("a harness that is built step by step is its builder's team's", async () => {
    const { harness_id } = await a.call('harness.create', { name: 'By hand' });
    const { version_id } = await a.call('harness.create_version', { harness_id });
    expect((await a.call('harness.get_version', { version_id })).document.team).toBe('a');
    expect((await b.call('harness.create', { name: 'By hand' })).harness_id).not.toBe(harness_id);
  });

  test('concurrency keys and idempotency keys are apart for each team', async () => {
    const waits = { type: 'wait', config: { signal: 'go' } };
    const single = chain({ waits }, { concurrency: { key: 'shop', when_full: 'join' } });
    await synod.publish(single);
    const [ofA, ofB] = [await start(a, single), await start(b, single)];
    expect([ofB === ofA, await start(a, single), await start(b, single)]).toEqual([false, ofA, ofB]);
    const signal = { harness_id: single.key, concurrency_key: 'shop', signal: 'go' };
    expect(await b.call('council.signal_run', signal)).toMatchObject({ run_id: ofB });

    const once = { idempotency_key: 'deploy-7' };
    const [first, other] = [await start(a, shared, once), await start(b, shared, once)];
    expect([other === first, await start(a, shared, once)]).toEqual([false, first]);
    await expectRefusal(start(b, shared, { ...once, team: 'a' }), 'idempotency.conflict');
  });

  test("a team's admin sees all of its tasks, and a runner's upload joins the task's team", async () => {
    const runner = await synod.client(['runner@a', 'runner@b']);
    const { runner_id, name, lease_sec } = profile;
    await runner.call('runner.register', { runner: profile });
    const [ada, bob] = [await synod.client('delegate@a'), await synod.client(['admin@a', 'delegate@b'])];
    const order = { prompt: 'Tidy up.', project: 'shop' };
    const { run_id } = await ada.call('run_subagent', order);
    const claim = { runner_id, runner: name, lease_sec, offers: offersOf(profile), wait_ms: 20_000 };
    const { lease_token } = (await runner.call('runner.claim', claim)).job;
    const { artifact_id } = await runner.call('artifact.put', { name: 'changes', text: 'A patch.' });
    await runner.call('runner.finish_task', {
      ...{ lease_token, status: 'failed', changes_known: true },
      findings: { ...noFindings(), change_set: artifact_id },
      logs: { stdout: '', stderr: '', executor_log: '' },
    });
    for (const reader of [ada, a])
      expect(await reader.call('artifact.get', { artifact_id })).toMatchObject({ team: 'a' });
    await expectRefusal(b.call('artifact.get', { artifact_id }), 'not_found');

    const hidden = await (await synod.client('delegate@b')).call('run_subagent', order);
    const own = await bob.call('run_subagent', { ...order, team: 'b' });
    const listed = async (client) =>
      (await client.call('list_subagent_runs', {})).runs.map((one) => one.run_id);
    await expect.poll(() => listed(synod.admin)).toHaveLength(3);
    expect(await listed(bob)).toEqual([own.run_id, run_id]);
    await expectRefusal(bob.call('get_task_status', { run_id: hidden.run_id }), 'not_found');
  });

  test('the CLI puts a team, makes a token for it, and picks its runs', async () => {
    const cli = async ({ token }, ...args) => {
      const { code, stdout, stderr } = await runCli(args, { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: token });
      expect(code, stderr).toBe(0);
      return stdout.trim();
    };
    await cli(synod.admin, 'teams', 'put', 'c', '--budget', '5', '--period', 'day', '--max-leases', '3');
    await cli(synod.admin, 'teams', 'put', 'c', '--budget', '12.5');
    await synod.admin.call('team.put', { key: 'c', name: 'Cards' });
    await synod.admin.call('team.put', { key: 'e' });
    const member = {
      token: await cli(synod.admin, 'tokens', 'create', 'x', '--role', 'operator@c,operator@d'),
    };
    expect(await cli(member, 'teams', 'list')).toBe('c\tCards\t$12.5 a day\t3\t$0.00\nd');
    const run_id = await cli(member, 'runs', 'start', shared.key, '--team', 'd');
    await vi.waitFor(
      async () => expect((await synod.admin.call('council.list_runs', { team: 'd' })).runs).toHaveLength(1),
      PATIENTLY,
    );
    expect(await cli(synod.admin, 'runs', 'list', '--team', 'd')).toMatch(new RegExp(`^${run_id}\t.*\td$`));
  });

  test('the CLI warns of a slip in a team or an action', async () => {
    await synod.admin.call('team.put', { key: 'legal' });
    const { run } = cliOf(synod);
    const warned = (meant) => ({ code: 0, stderr: expect.stringContaining(`Did you mean "${meant}"?`) });
    expect(
      await Promise.all([
        run(['tokens', 'create', 'x', '--role', 'viewer@leagl']),
        run(['retention', 'set', '--team', 'leagl', '--for-ever']),
        run(['audit', 'list', '--action', 'council.erase']),
      ]),
    ).toMatchObject([warned('legal'), warned('legal'), warned('council.erase_run')]);
  });

  test("a team's viewers see how much of its budget is spent", async () => {
    for (const key of ['idle', 'spender'])
      await synod.admin.call('team.put', { key, budget: { max_cost_usd: 5, period: 'month' } });
    const { run_id } = await synod.admin.call('council.start_run', {
      harness_id: (await synod.publish(oneStep)).key,
      team: 'spender',
    });
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('work.complete', { lease_token, usage: { cost_usd: 1.25 } });
    const spentFor = async ({ call }) =>
      (await call('team.list', {})).teams.map(({ spent_usd }) => spent_usd);
    const viewer = await synod.client(['viewer@idle', 'viewer@spender']);
    await expect.poll(() => spentFor(viewer)).toEqual([0, 1.25]);
    expect(await spentFor(await synod.client('worker@spender'))).toEqual([undefined]);
  });
});
