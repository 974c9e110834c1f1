import { expect, test } from 'vitest';
import { chain, settled, startRun, task, workOn } from '../e2e/steps/runs.ts';
import { SlowProxy } from './support/proxy.ts';
import { describeInBrowser, follow, operate, press, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const REFUSED = /status of 409/;
const gate = (config = {}) => ({ type: 'human_gate', config });

describeInBrowser('approvals', (synod, open) => {
  const pendingOf = async (run_id) => (await settled(synod, run_id)).approvals[0];
  const pathOf = async (run_id) => `/approvals/${(await pendingOf(run_id)).approval_id}`;

  test('the inbox tells runs at one gate apart, and decides many, but for one that was decided meanwhile', async () => {
    const document = chain({ remedy: gate({ message: 'What now?', options: ['rollback', 'scale'] }) });
    const runs = [];
    for (const project of ['shop', 'cart', 'mail'])
      runs.push(await startRun(synod, document, { title: `Alert in ${project}`, workspace: { project } }));
    const page = await open('/approvals');
    await shows(page.getByRole('link', { name: /Alert in mail/ }), document.key, '\nmail\n');
    await operate(page.getByLabel('Select all 3 listed'), 'Space');
    await expectUsable(page, 'inbox');
    await press(page, 'Approve selected');
    await press(page, 'Approve 3');
    await shows(page.getByRole('dialog'), 'Choose an option');
    await page.getByLabel('Option').selectOption('scale');
    await synod.admin.call('approval.decide', {
      approval_id: (await pendingOf(runs[0])).approval_id,
      decision: 'reject',
    });
    await press(page, 'Approve 3');
    await shows(page.getByRole('alert'), 'Alert in shop', 'already chose to reject');
    for (const run_id of runs.slice(1)) expect((await settled(synod, run_id)).output.option).toBe('scale');

    await press(page, 'Dismiss');
    const last = await startRun(synod, document, { title: 'False alarm' });
    await operate(page.getByLabel('Select False alarm'), 'Space');
    await press(page, 'Reject selected');
    await press(page, 'Reject 1');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    expect((await settled(synod, last)).error.code).toBe('approval.rejected');
  });

  test('a reworked request shows the earlier comment, and offers nothing to whoever cannot decide or has', async () => {
    const again = { type: 'loop', config: { until: 'steps.sign.outcome == "approved"', max_iterations: 3 } };
    const document = chain({
      draft: task,
      sign: gate({ approvers: ['kim', 'lee'], min_approvals: 2 }),
      again,
    });
    document.edges.push(
      { from: 'sign', to: 'again', on: 'rejected' },
      { from: 'again', to: 'draft', on: 'repeat' },
    );
    const run_id = await startRun(synod, document);
    const kim = await synod.client({ name: 'kim', roles: ['approver'] });
    await workOn(synod.admin, run_id, { text: 'A first draft.' });
    const { approval_id } = await pendingOf(run_id);
    await kim.call('approval.decide', { approval_id, decision: 'reject', comment: 'Name the version.' });
    await workOn(synod.admin, run_id, { text: 'A draft of version 2.' });

    const page = await open(await pathOf(run_id), { token: kim.token });
    await shows(region(page, 'Earlier decisions'), 'Name the version.');
    await expectUsable(page, 'approval');
    await press(page, 'Approve');
    await shows(region(page, 'Decision'), 'You have approved.');
    const other = await open(await pathOf(run_id));
    await shows(region(other, 'Decision'), 'Only kim or lee can decide this.');
    for (const each of [page, other])
      expect(await region(each, 'Decision').getByRole('button').count()).toBe(0);
  });

  test('a run without a title has the same short id on the home page, in the inbox and among the runs', async () => {
    const document = chain({ sign: gate() });
    const id = (await startRun(synod, document)).slice(-8);
    const page = await open('/');
    await shows(region(page, 'Needs you'), `${document.key} ${id}`);
    for (const list of ['Approvals', 'Runs']) {
      await operate(page.getByRole('navigation').getByRole('link', { name: list }));
      await shows(page.getByRole('list', { name: list, exact: true }), id);
    }
  });

  test('a comment outlives leaving the page, and one that comes second is shown as not stored', async () => {
    const path = await pathOf(await startRun(synod, chain({ sign: gate() })));
    const through = await SlowProxy.before(synod);
    const page = await open(path, {
      through,
      expected: REFUSED,
      token: (await synod.client('approver')).token,
    });
    await page.getByLabel('Comment').fill('Not before Friday.');
    await follow(page, 'Board');
    await page.goBack();
    expect(await page.getByLabel('Comment').inputValue()).toBe('Not before Friday.');
    const held = through.holdRequest('approval.decide');
    await press(page, 'Approve');
    await held.reached;

    const first = await open(path);
    await press(first, 'Approve');
    await shows(region(first, 'Decision'), 'Back to the inbox');
    held.release();
    await shows(region(page, 'Decision'), 'already approved by owner', 'Not before Friday.');
  });
});
