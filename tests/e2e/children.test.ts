import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, claimFrom, historyOf, listAll, settled, startRun, task, workOn } from './steps/runs.ts';

const over = (harness, config = {}) => ({ each: { type: 'child_run', config: { harness, ...config } } });
const saying = (text) => ({ say: { type: 'transform', config: { expression: `"${text}"` } } });

describeOnBothBackings('child runs', (synod) => {
  const call = (...args) => synod.admin.call(...args);
  const get = (run_id) => call('council.get_run', { run_id });

  async function published(document) {
    await synod.publish(document);
    return document.key;
  }

  async function childrenOf(run_id, count) {
    const started = async () =>
      (await get(run_id)).steps.findLast(({ children }) => children)?.children.started;
    await expect.poll(started).toBe(count);
    return (await historyOf(synod, run_id))
      .filter(({ type }) => type === 'ChildRequested')
      .map(({ data }) => data.run_id);
  }

  test('a tree keeps the versions that it started with, whatever is published or retired since', async () => {
    const leaf = chain(saying('first'));
    const { version_id } = await synod.publish(leaf);
    const branch = await published(chain(over(leaf.key)));
    const run_id = await startRun(synod, chain(over(`${branch}@1`)), { hold: true });
    await synod.publish({ ...leaf, nodes: { ...leaf.nodes, ...saying('second') } });
    await call('harness.retire_version', { version_id });
    await call('council.advance_run', { run_id });
    expect((await settled(synod, run_id)).output).toMatchObject({ output: { output: 'first' } });
    await expectRefusal(startRun(synod, chain(over(`${leaf.key}@1`))), 'version.not_published');
  });

  test('a missing harness, a cycle and too deep a tree are reported at publishing, and refuse the start', async () => {
    async function expectUnstartable(document, warning, code) {
      expect((await synod.publish({ ...document, roles: {} })).warnings).toMatchObject([
        { code: warning, path: 'nodes.each.config.harness' },
      ]);
      return expectRefusal(call('council.start_run', { harness_id: document.key }), code);
    }
    const [ping, pong] = [chain(over('pong'), { key: 'ping' }), chain(over('ping'), { key: 'pong' })];
    expect((await expectUnstartable(ping, 'child.unstartable', 'not_found')).message).toContain(
      '"each" in ping@1 cannot start pong',
    );
    expect((await expectUnstartable(pong, 'child.cycle', 'child.cycle')).details.path).toEqual([
      'pong@1',
      'ping@1',
      'pong@1',
    ]);

    let key = await published(chain(saying('deep')));
    for (let depth = 1; depth <= 5; depth++) key = await published(chain(over(key)));
    await expectUnstartable(chain(over(key), { key: 'too-deep' }), 'child.unstartable', 'limit.exceeded');
    const { run_id } = await call('council.start_run', { harness_id: key });
    expect((await settled(synod, run_id)).status).toBe('completed');
    await expect
      .poll(() => listAll(synod.admin, 'council.list_runs', 'runs', { harness_id: key }))
      .toHaveLength(1);
    for (const harness_id of ['ping', 'pong', 'too-deep'])
      expect((await call('council.list_runs', { harness_id })).runs).toEqual([]);
  });

  test('a parent is no way to start an old version of a protected harness', async () => {
    const guarded = chain(saying('ungated'));
    await synod.publish(guarded);
    await synod.publish(chain({ gate: { type: 'human_gate' } }, { key: guarded.key }));
    const harness_id = await published(chain(over(`${guarded.key}@1`)));
    await expectRefusal(
      (await synod.client('operator')).call('council.start_run', { harness_id }),
      'auth.forbidden',
    );
  });

  test('a child that needs the slot of its own parent fails, and does not wait for ever', async () => {
    const first = chain(saying('alone'), { concurrency: { key: 'one' } });
    await synod.publish(first);
    const run_id = await startRun(
      synod,
      chain(over(`${first.key}@1`), { key: first.key, concurrency: first.concurrency }),
    );
    expect((await settled(synod, run_id)).error.details.failures).toMatchObject([
      { error: { code: 'concurrency.deadlock' } },
    ]);
  });

  test('a pause, a resumption and a cancel have reached the whole tree when they are answered', async () => {
    const branch = await published(chain(over(await published(chain({ one: task, two: task })))));
    const run_id = await startRun(synod, chain(over(branch)));
    const [leaf] = await childrenOf((await childrenOf(run_id, 1))[0], 1);
    const { lease_token } = await claimFrom(synod.admin, leaf);

    expect(await cliOf(synod).ok(['runs', 'pause', run_id, '--reason', 'Freeze'])).toBe(
      `${run_id} is paused.\n`,
    );
    const { next } = await call('work.complete', { lease_token, claim_next: { run_id: leaf } });
    expect([next, await call('work.claim', { agent_id: 'ada' })]).toMatchObject([
      { claimed: false },
      { claimed: false },
    ]);
    expect(await get(leaf)).toMatchObject({
      paused: { run_id, reason: 'Freeze' },
      waiting_on: [{ reason: 'paused' }],
    });

    await call('council.advance_run', { run_id });
    expect(await call('work.claim', { agent_id: 'ada', run_id: leaf })).toMatchObject({
      claimed: true,
      node: 'two',
    });
    await call('council.cancel_run', { run_id });
    expect((await get(leaf)).status).toBe('cancelled');
    await expectRefusal(call('council.pause_run', { run_id }), 'state.conflict');
  });

  test('the example takes five canaries, a gate and the rest, and the CLI and the list tell of failures and cost', async () => {
    await synod.publish(chain({ work: task }, { key: 'bump-one' }));
    const example = readFileSync(new URL('../../examples/fleet-upgrade.yaml', import.meta.url), 'utf8');
    // Without a workspace, the children need no runner.
    await synod.publish(example.replace(/^ *project: .*\n/m, ''));
    const input = { package: 'zod@4', repos: ['a', 'b', 'c', 'd', 'e', 'f', 'g'] };
    const { run_id } = await call('council.start_run', { harness_id: 'fleet-upgrade', input });
    const watching = cliOf(synod).start(['runs', 'watch', run_id]);
    for (const canary of await childrenOf(run_id, 5)) {
      const { lease_token } = await claimFrom(synod.admin, canary);
      await call('work.complete', { lease_token, usage: { cost_usd: 0.5 } });
    }
    const [{ approval_id }] = (await settled(synod, run_id)).approvals;
    await (await synod.client('approver')).call('approval.decide', { approval_id, decision: 'approve' });
    const [broken, last] = (await childrenOf(run_id, 2)).slice(5);
    const { lease_token } = await claimFrom(synod.admin, broken);
    await call('work.fail', { lease_token, error: 'No lockfile.', retryable: false });
    await workOn(synod.admin, last);

    const { stdout } = await watching.ended;
    expect(stdout).toMatch(new RegExp(`rest zod@4 in f \\(${broken}\\) failed: .*No lockfile`));
    expect((await get(run_id)).output.failures).toMatchObject([{ index: 0, run_id: broken }]);
    const row = async () => (await call('council.list_runs', { harness_id: 'fleet-upgrade' })).runs[0];
    await expect.poll(row).toMatchObject({ status: 'completed', cost_usd: 2.5 });
    const shown = await cliOf(synod).ok(['runs', 'get', run_id]);
    expect(shown).toContain('canaries: 5 of 5 completed, $2.50');
    expect(shown).toContain('rest: 1 of 2 completed, 1 failed');
  });
});
