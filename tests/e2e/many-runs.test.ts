import { beforeAll, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf, fieldsIn } from './steps/cli.ts';
import { chain, claimFrom, settled, task, workOn } from './steps/runs.ts';

describeOnBothBackings('many runs', (synod) => {
  const call = (name, args = {}) => synod.admin.call(name, args);
  const start = async (harness_id, args = {}) =>
    (await call('council.start_run', { harness_id, ...args })).run_id;
  const listed = async (filter) => (await call('council.list_runs', filter)).runs.map(({ run_id }) => run_id);
  const statusOf = async (run_id) => (await call('council.get_run', { run_id })).status;
  const done = (...runIds) => runIds.map((run_id) => ({ run_id, ok: true }));

  async function fail(run_id, error = 'No.', usage = undefined) {
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await call('work.fail', { lease_token, error, retryable: false, usage });
    return run_id;
  }

  beforeAll(async () => {
    await synod.publish(chain({ a: task, b: task }, { key: 'bump', labels: { kind: 'upgrade' } }));
    await synod.publish(chain({ gate: { type: 'human_gate' } }, { key: 'gated' }));
  });

  test('one list says which failed, why, and at what cost', async () => {
    const labels = { fleet: 'may' };
    const run_id = await start('bump', { labels });
    await start('bump', { labels });
    const first = await claimFrom(synod.admin, run_id);
    await call('work.heartbeat', { lease_token: first.lease_token, usage: { cost_usd: 0.05 } });
    await call('work.fail', { lease_token: first.lease_token, error: 'Flaky.', usage: { cost_usd: 0.1 } });
    await fail(run_id, `Traceback ${'.'.repeat(5000)}`, { cost_usd: 0.2 });

    const rows = async (filter) => (await call('council.list_runs', filter)).runs;
    await expect
      .poll(() => rows({ labels, status: 'failed' }))
      .toMatchObject([
        {
          run_id,
          labels: { kind: 'upgrade', fleet: 'may' },
          project: null,
          cost_usd: 0.3,
          parent_run_id: null,
          error: { code: 'work.failed', message: expect.stringMatching(/^Traceback \.{490}…\.{500}$/) },
        },
      ]);
    await call('council.retry_step', { run_id });
    await expect.poll(() => rows({ search: run_id })).toMatchObject([{ error: null, cost_usd: 0.3 }]);
  });

  test("a run must pass every filter, and users' text is only text", async () => {
    const ada = await synod.client('operator');
    const odd = { 'a.b': `$x' "%`, $where: '' };
    const one = await start('bump', { title: 'Bump Résumé-api', labels: { ...odd, set: 'a=b' } });
    const { run_id: two } = await ada.call('council.start_run', {
      harness_id: 'bump',
      title: 'bump the shop',
      labels: { 'set=a': 'b' },
      workspace: { project: 'storefront' },
    });
    await expect.poll(async () => (await listed({ search: 'BUMP' })).sort()).toEqual([one, two].sort());
    const { created_at, steps } = await call('council.get_run', { run_id: two });
    const justBefore = new Date(Date.parse(created_at) - 1).toISOString();
    for (const [filter, runIds] of [
      [{ labels: odd }, [one]],
      [{ labels: { set: 'a=b' } }, [one]],
      [{ labels: { ...odd, set: 'other' } }, []],
      [{ search: 'api, resume', roots_only: true }, [one]],
      [{ search: ` ${steps[0].step_id} ` }, [two]],
      [{ search: '.*' }, []],
      [{ started_by: ada.name }, [two]],
      [{ project: 'storefront', harness_id: 'bump' }, [two]],
      [{ project: 'storefront', created_after: justBefore, created_before: '2999-01-01' }, [two]],
      [{ project: 'storefront', created_after: '1969-01-01 10:00+0100' }, [two]],
      [{ project: 'storefront', created_after: created_at }, []],
      [{ project: 'storefront', created_before: created_at }, []],
      [{ parent_run_id: one }, []],
      [{ root_run_id: one }, [one]],
    ]) {
      expect(await listed(filter), JSON.stringify(filter)).toEqual(runIds);
    }
    await expectRefusal(listed({ created_after: '2030-02-31' }), 'input.invalid');
    await expectRefusal(listed({ labels: JSON.parse('{"__proto__": "x"}') }), 'input.invalid');

    const warningOf = async (filter) => (await call('council.list_runs', filter)).warning;
    expect(await warningOf({ harness_id: 'bmup' })).toBe(
      'No harness has the key "bmup". Did you mean "bump"?',
    );
    expect(await warningOf({ project: 'storfront' })).toMatch(/Did you mean "storefront"/);
    expect(await warningOf({ harness_id: 'bump', search: 'nothing' })).toBeUndefined();
  });

  test("an approval's row tells of its run", async () => {
    const about = { labels: { repo: 'shop' }, workspace: { project: 'shop' } };
    const run_id = await start('gated', { title: 'Ship it', ...about });
    const { approvals } = await call('approval.list', { run_id });
    expect(approvals).toMatchObject([
      {
        run_title: 'Ship it',
        harness_key: 'gated',
        project: 'shop',
        labels: about.labels,
        started_by: synod.admin.name,
      },
    ]);
    await expect.poll(async () => (await call('approval.list')).approvals).toEqual(approvals);
  });

  test('one decision on many requests takes only those that are open and as they were read', async () => {
    const gate = { type: 'human_gate', config: { options: ['now', 'later'] } };
    const { key } = await synod.publish(chain({ gate }));
    const ask = async () => (await settled(synod, await start(key))).approvals[0];
    const asked = [await ask(), await ask(), await ask()];
    const [open, stale, closed] = asked.map(({ approval_id, digest }) => ({ approval_id, digest }));
    await call('council.cancel_run', { run_id: asked[2].run_id });
    const { results } = await call('approval.decide_many', {
      approvals: [{ ...stale, digest: '0'.repeat(64) }, closed, { ...open, approval_id: 'none' }, open],
      decision: 'approve',
      option: 'later',
      comment: 'After the freeze.',
    });
    expect(results.map(({ status, error }) => error?.code ?? status)).toEqual([
      'approval.stale',
      'state.conflict',
      'not_found',
      'approved',
    ]);
    expect((await settled(synod, asked[0].run_id)).output).toMatchObject({
      option: 'later',
      comment: 'After the freeze.',
    });
    expect(await statusOf(asked[1].run_id)).toBe('waiting_for_user');
    const late = { ...open, decision: 'approve', option: 'later', comment: 'Only on a weekday.' };
    await expectRefusal((await synod.client('approver')).call('approval.decide', late), 'state.conflict');

    const rejected = await cliOf(synod).run(['approvals', 'reject', closed.approval_id, asked[1].run_id]);
    expect(rejected).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`${stale.approval_id} is rejected.`),
    });
  });

  test('an escalation lets others decide the same request', async () => {
    const config = { approvers: ['kim'], escalate: { after_sec: 1, add: [synod.admin.name] } };
    const run_id = await start((await synod.publish(chain({ gate: { type: 'human_gate', config } }))).key);
    const [{ approval_id }] = (await settled(synod, run_id)).approvals;
    await expect
      .poll(async () => (await call('approval.get', { approval_id })).approvers)
      .toEqual(['kim', synod.admin.name]);
    await call('approval.decide', { approval_id, decision: 'approve' });
    expect((await settled(synod, run_id)).status).toBe('completed');
  });

  test('a filter cancels the live runs that it finds, even those just started, and a dry run none', async () => {
    const filter = { labels: { fleet: 'june' } };
    const failed = await fail(await start('bump', filter));
    const spared = await start('bump');
    const live = [await start('bump', filter), await start('bump', { ...filter, hold: true })];
    const answer = { matched: 2, results: expect.arrayContaining(done(...live)), next_cursor: null };
    expect(await call('council.cancel_runs', { filter, dry_run: true })).toEqual(answer);
    expect(await statusOf(live[0])).toBe('waiting_for_agent');
    expect(await call('council.cancel_runs', { filter, reason: 'Wrong version.' })).toEqual(answer);
    expect(await Promise.all([...live, failed, spared].map(statusOf))).toEqual([
      'cancelled',
      'cancelled',
      'failed',
      'waiting_for_agent',
    ]);
    expect(await call('council.cancel_runs', { filter })).toMatchObject({ matched: 0 });

    const { results } = await call('council.cancel_runs', { run_ids: [failed, 'run_none', spared, spared] });
    expect(results).toMatchObject([
      { error: { code: 'state.conflict' } },
      { error: { code: 'not_found' } },
      ...done(spared),
    ]);
  });

  test('a retry of many goes back to a node, skips rejections, and retries none twice for one key', async () => {
    const filter = { labels: { fleet: 'july' } };
    const failed = await start('bump', filter);
    await workOn(synod.admin, failed);
    await fail(failed);
    const rejected = await start('gated', filter);
    const [{ approval_id }] = (await settled(synod, rejected)).approvals;
    await (await synod.client('approver')).call('approval.decide', { approval_id, decision: 'reject' });

    const request = { filter, from_node: 'a', idempotency_key: 'once' };
    expect(await call('council.retry_runs', request)).toMatchObject({
      matched: 2,
      results: [...done(failed), { run_id: rejected, ok: false, error: { details: { rejected: true } } }],
    });
    expect((await call('work.list_available', { run_id: failed })).items).toMatchObject([{ node: 'a' }]);
    await fail(failed);
    await call('council.retry_runs', request);
    expect(await Promise.all([failed, rejected].map(statusOf))).toEqual(['failed', 'failed']);
  });

  test("a tree's rows have its lineage and its children's cost, and one retry by label finishes it", async () => {
    await synod.publish(chain({ a: task }, { key: 'leaf' }));
    await synod.publish(
      chain(
        { each: { type: 'child_run', config: { harness: 'leaf', for_each: '[1, 2]' } } },
        { key: 'tree' },
      ),
    );
    const labels = { fleet: 'tree' };
    const root = await start('tree', { labels });
    await expect.poll(() => listed({ parent_run_id: root })).toHaveLength(2);
    const children = await listed({ parent_run_id: root });
    for (const child of children) await fail(child, 'No.', { cost_usd: 0.25 });
    await expect
      .poll(async () => (await call('council.list_runs', { labels, roots_only: true })).runs)
      .toMatchObject([{ run_id: root, cost_usd: 0.5, error: { code: 'child.failed' } }]);
    expect(await listed({ root_run_id: root })).toEqual([...children, root]);

    const { results } = await call('council.retry_runs', { filter: { labels } });
    expect(results.filter(({ ok }) => !ok)).toEqual([]);
    for (const child of children) await workOn(synod.admin, child);
    expect(await settled(synod, root)).toMatchObject({ status: 'completed' });
  });

  test('the CLI labels, lists, retries and cancels by one filter', async () => {
    const cli = cliOf(synod);
    const label = ['--label', 'fleet=a=b c'];
    const run_id = await fail((await cli.ok(['runs', 'start', 'bump', ...label])).trim(), 'Red.', {
      cost_usd: 1.5,
    });
    expect(await cli.ok(['runs', 'retry', ...label, '--dry-run'])).toBe(`${run_id} would be retried.\n`);
    const [list, typo, blank, none] = await Promise.all([
      cli.ok(['runs', 'list', ...label, '--after', '1h']),
      cli.run(['runs', 'list', '--harness', 'bumb']),
      cli.run(['runs', 'cancel', '--project', '', '--roots-only']),
      cli.run(['runs', 'cancel', '--label', 'fleet=none']),
    ]);
    expect(fieldsIn(list).map((fields) => fields.slice(5))).toEqual([
      ['1.5', 'work.failed: Red.', 'kind=upgrade fleet=a=b c'],
    ]);
    expect(typo).toEqual({ code: 0, stdout: '', stderr: expect.stringContaining('Did you mean "bump"?') });
    expect(blank.code).toBe(2);
    expect(none).toEqual({ code: 0, stdout: '', stderr: 'synod: No run passes the filter.\n' });
    expect(await cli.json(['runs', 'retry', ...label])).toMatchObject({ results: done(run_id) });
    expect(await cli.run(['runs', 'cancel', run_id, 'run_none'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`${run_id} was cancelled.\nrun_none was not cancelled.`),
    });
  });

  test('a filter that would take every run is refused, and changes nothing', async () => {
    const run_id = await start('bump');
    const blank = { labels: {}, search: ' ', roots_only: false, project: '' };
    for (const name of ['council.cancel_runs', 'council.retry_runs']) {
      for (const args of [
        {},
        { filter: {} },
        { filter: blank },
        { filter: { labels: {}, roots_only: false } },
        { filter: { status: 'failed', team: '' } },
        { run_ids: [] },
        { run_ids: [run_id], filter: { status: 'failed' } },
      ])
        await expectRefusal(call(name, args), 'input.invalid');
    }
    expect(await call('council.cancel_runs', { filter: { search: '*' } })).toMatchObject({ matched: 0 });
    expect(await statusOf(run_id)).toBe('waiting_for_agent');
  });
});
