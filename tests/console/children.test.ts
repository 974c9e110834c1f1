import { expect, test } from 'vitest';
import { chain, startRun, task } from '../e2e/steps/runs.ts';
import {
  describeInBrowser,
  follow,
  headOf,
  nodeOf,
  operate,
  press,
  region,
  rowsOf,
  shows,
} from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('child runs', (synod, open) => {
  test('a parent shows its children’s progress, failures and cost, and is paused and resumed with them', async () => {
    const call = (...args) => synod.admin.call(...args);
    await synod.publish(chain({ work: task }, { key: 'bump' }));
    const repos = ['billing', 'search', 'checkout', 'mailer', 'ledger', 'docs'];
    const config = {
      harness: 'bump',
      for_each: JSON.stringify(repos),
      title: 'Bump {{ item }}',
      max_concurrency: 2,
      max_failures: 3,
    };
    const run_id = await startRun(synod, chain({ each: { type: 'child_run', config } }), {
      title: 'Upgrade zod',
    });
    const claim = async () => (await call('work.claim', { agent_id: 'ada', wait_ms: 30_000 })).lease_token;
    await call('work.complete', { lease_token: await claim(), usage: { cost_usd: 1.25 } });
    await call('work.fail', {
      lease_token: await claim(),
      error: 'The lockfile is <b>broken</b>.',
      retryable: false,
    });

    const page = await open(`/runs/${run_id}`);
    await shows(
      region(page, 'Children'),
      '1 completed',
      '1 failed',
      '2 under way',
      '2 not started',
      '$1.25',
      'is <b>broken</b>',
    );
    await shows(nodeOf(page, 'each'), 'bump', '1/6');
    expect(await rowsOf(page, 'Child runs').count()).toBe(1);
    await press(page, 'Pause');
    await page.getByLabel('Reason').fill('Release freeze');
    await press(page, 'Pause run');
    await shows(page.getByRole('main'), 'Paused by', 'Release freeze');
    await page.getByLabel('Children shown').selectOption('all');
    await expect.poll(() => rowsOf(page, 'Child runs').count()).toBe(4);
    await expectUsable(page, 'children');

    // The styles of a page that is loaded on demand stay, and must not move the bar's parts.
    await follow(page, 'Usage');
    await shows(headOf(page), 'Usage');
    await page.goBack();
    const bar = region(page, 'Children').locator('.meter');
    const heights = await bar.evaluate((whole) =>
      [whole, ...whole.children].map((part) => part.getBoundingClientRect().height),
    );
    expect(heights).toEqual([8, 8, 8, 8, 8]);

    await operate(rowsOf(page, 'Child runs').getByRole('link', { name: 'Bump mailer' }));
    await shows(page.getByRole('main'), 'It goes on when Upgrade zod is resumed.');
    await follow(page.locator('.facts.strip'), 'Upgrade zod');
    await shows(headOf(page), 'Upgrade zod');
    await press(page, 'Resume');
    expect(await claim()).toEqual(expect.any(String));
  });
});
