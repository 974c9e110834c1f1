import { expect, test } from 'vitest';
import { cliOf } from '../e2e/steps/cli.ts';
import { commit, harnessOf, nodeCommand, roleExecutor, scratchSpace, writes } from '../e2e/steps/coding.ts';
import { chain, claimFrom, settled, startRun, task, workOn } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, headOf, nodeOf, press, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const scratch = scratchSpace();

describeInBrowser('a run that did not complete', (synod, open) => {
  test('a failed command is red with the end of its output, and is retried on another ref', async () => {
    const shop = scratch.repository({ 'tax.txt': 'wrong' });
    await synod.runner({
      config: {
        projects: { shop: { workspace: shop, allow_commands: true } },
        executors: { role: roleExecutor },
      },
    });
    const tests = nodeCommand(`
      for (let n = 1; n <= 60; n++) console.log('ok ' + n + ' - cart adds up');
      if (fs.readFileSync('tax.txt', 'utf8') === 'wrong') { console.log('not ok 61 - tax is 19%'); process.exitCode = 1 }`);
    const document = harnessOf(
      { implement: writes("fs.writeFileSync('cart.txt', 'new')") },
      { tests },
      'implement>tests tests>done',
    );
    const run_id = await startRun(synod, document, { workspace: { project: 'shop' }, title: 'Add the cart' });
    await settled(synod, run_id);

    expect((await cliOf(synod).run(['runs', 'get', run_id])).stdout).toContain('not ok 61');
    const page = await open(`/runs/${run_id}`);
    const notice = page.getByRole('alert').first();
    await shows(notice, 'Failed at tests', 'not ok 61');
    expect(await notice.innerText()).not.toContain('ok 1 -');
    await follow(page, 'See the step');
    const panel = page.locator('.beside');
    await shows(panel, 'It exited with 1.', 'not ok 61');
    expect(await panel.getByRole('img', { name: 'Completed' }).count()).toBe(0);
    await expectUsable(page, 'failed-command');
    await press(notice, 'Show earlier output');
    await shows(notice, 'ok 1 -');

    const mended = commit(shop, { 'tax.txt': 'right' });
    await press(page, 'Retry');
    await page.getByLabel('Move to').fill(mended);
    await page.keyboard.press('Escape');
    await press(page, 'Retry');
    expect(await page.getByLabel('Move to').inputValue()).toBe(mended);
    await press(page, 'Retry run');
    await shows(headOf(page), 'Completed');
    await shows(page.getByRole('main'), `shop at ${mended.slice(0, 8)}`);
  });

  test('a rejection and a cancel say who and why, and an operator has the work done anew', async () => {
    const run_id = await startRun(synod, chain({ draft: task, sign_off: { type: 'human_gate' } }));
    await workOn(synod.admin, run_id);
    const [{ approval_id }] = (await settled(synod, run_id)).approvals;
    await synod.admin.call('approval.decide', { approval_id, decision: 'reject', comment: 'Too long.' });
    const { token } = await synod.client('operator');
    const page = await open(`/runs/${run_id}`, { token, expected: /403/ });
    await shows(page.getByRole('alert'), 'owner rejected sign_off: Too long.');
    await nodeOf(page, 'sign_off', 'Rejected').waitFor();

    await press(page, 'Retry');
    await press(page, 'Retry run');
    await shows(page.getByRole('dialog'), 'needs the role approver', 'Starting from draft could help.');
    await page.getByLabel('Start from').selectOption('draft');
    await press(page, 'Retry run');
    await nodeOf(page, 'draft', 'Waiting for agent').waitFor();
    expect(await nodeOf(page, 'sign_off').getByRole('img').count()).toBe(0);

    await synod.admin.call('council.cancel_run', { run_id, reason: 'The launch is off.' });
    await shows(page.getByRole('main'), 'Cancelled by owner', 'The launch is off.');
  });

  test('an exhausted loop is the red node, and a long traceback keeps its last line', async () => {
    const again = { type: 'loop', config: { until: 'false', max_iterations: 1 } };
    const document = chain({ plan: task, draft: task, again });
    document.edges.push({ from: 'again', to: 'draft', on: 'repeat' });
    const run_id = await startRun(synod, document);
    await workOn(synod.admin, run_id);
    await workOn(synod.admin, run_id);
    const page = await open(`/runs/${run_id}`);
    await nodeOf(page, 'again', 'Failed').waitFor();

    await press(page, 'Retry');
    await press(page, 'Retry run');
    const { lease_token } = await claimFrom(synod.admin, run_id);
    const frames = '  File "app/orders/totals.py", line 88, in total\n    return total(order)\n'.repeat(90);
    const error = `Traceback (most recent call last):\n${frames}KeyError: 'currency'`;
    await synod.admin.call('work.fail', { lease_token, error, retryable: false });
    await shows(page.getByRole('alert'), 'Failed at draft', 'Traceback', "KeyError: 'currency'");
    await expectUsable(page, 'traceback');
  });
});
