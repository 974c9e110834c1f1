import { expect, test } from 'vitest';
import { chain, claimFrom, task } from '../e2e/steps/runs.ts';
import { describeInBrowser, operate, press, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('many runs', (synod, open) => {
  const call = (name, args) => synod.admin.call(name, args);
  const statusOf = async (run_id) => (await call('council.get_run', { run_id })).status;

  test('runs are found by words and labels, show why they failed, and are steered as they were seen', async () => {
    const { harness_id } = await synod.publish(chain({ bump: task }, { key: 'bump-one' }));
    const start = async (repo, fleet = 'may') =>
      (
        await call('council.start_run', {
          harness_id,
          title: `Bump lodash in ${repo}`,
          labels: { fleet, repo },
        })
      ).run_id;
    const [shop, billing, search, other] = [
      await start('shop'),
      await start('billing'),
      await start('search'),
      await start('wiki', 'june'),
    ];
    const { lease_token } = await claimFrom(synod.admin, shop);
    await call('work.fail', {
      lease_token,
      error: '3 tests failed in cart.test.ts',
      retryable: false,
      usage: { cost_usd: 1.25 },
    });

    const page = await open('/runs');
    const rows = rowsOf(page, 'Runs');
    await page.getByLabel('Search runs').fill('SHOP lodash');
    await page.keyboard.press('Enter');
    await expect.poll(() => rows.count()).toBe(1);
    await shows(rows, '3 tests failed in cart.test.ts', 'repo=shop', '$1.25');

    await page.getByLabel('Search runs').fill('');
    await press(page, 'More filters');
    await page.getByLabel('Label', { exact: true }).fill('fleet=may');
    await press(page, 'Apply');
    await operate(page.getByLabel('Select all 3 listed'), 'Space');
    await expectUsable(page, 'runs');

    await press(page, 'Cancel 2 live');
    await shows(page.getByRole('dialog'), 'Bump lodash in billing', 'cannot be resumed');
    const late = await start('late');
    await call('work.complete', { lease_token: (await claimFrom(synod.admin, search)).lease_token });
    await press(page, 'Cancel 2 runs');
    await shows(
      page.getByRole('alert'),
      'Cancelled 1 of 2 runs.',
      'Bump lodash in search: The run has already completed.',
    );

    await press(page, 'Retry 1 failed');
    await press(page, 'Retry 1 run');
    await shows(page.getByRole('main'), 'Retried 1 of 1 run.', 'Cancelled 1 of 2 runs.');
    expect(await Promise.all([billing, shop, late, other].map(statusOf))).toEqual([
      'cancelled',
      ...Array(3).fill('waiting_for_agent'),
    ]);
  });

  test('a viewer is offered no ticks, and is told of a harness that does not exist', async () => {
    const { token } = await synod.client('viewer');
    const page = await open('/runs?harness=bump-on', { token });
    await shows(page.getByRole('main'), 'No runs match.', 'Did you mean "bump-one"?');
    await page.getByLabel('Harness').selectOption('');
    await rowsOf(page, 'Runs').first().waitFor();
    expect(await rowsOf(page, 'Runs').getByRole('checkbox').count()).toBe(0);
  });
});
