import { beforeAll, expect, test } from 'vitest';
import { chain, claimFrom, startRun, task } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const AGENT = '<b>bold</b>';

describeInBrowser('usage and audit', (synod, open) => {
  let run_id: string;

  beforeAll(async () => {
    for (const [team, agent_id, cost_usd] of [
      ['search', 'bob', 1.5],
      ['payments', AGENT, 3],
    ]) {
      run_id = await startRun(synod, { ...chain({ work: task }), key: 'triage' }, { team });
      const { lease_token } = await claimFrom(synod.admin, run_id, { agent_id });
      await synod.admin.call('work.complete', { lease_token, usage: { cost_usd, tokens: 1200 } });
    }
  });

  test('spend is drawn by day, and split as chosen', async () => {
    const page = await open('/usage');
    await page
      .getByRole('img', { name: /^\d{4}-\d\d-\d\d: \$/ })
      .first()
      .waitFor();
    await shows(region(page, 'By harness'), 'triage', '$4.50', '2,400');
    await follow(page, 'Agent');
    await shows(region(page, 'By agent'), AGENT, '$3.00', '$1.50');
    await expectUsable(page, 'usage');
    await page.getByLabel('Team').selectOption('search');
    await expect.poll(() => region(page, 'By agent').getByRole('rowheader').allInnerTexts()).toEqual(['bob']);
  });

  test('the log is filtered, and an entry leads to its thing', async () => {
    const page = await open('/audit');
    await page.getByLabel('Action').fill('council.start_run');
    await press(page, 'Filter');
    await expect.poll(() => rowsOf(page, 'Audit entries').count()).toBe(2);
    await operate(rowsOf(page, 'Audit entries').getByRole('link').first());
    await shows(region(page, 'council.start_run'), 'payments', 'Version id');
    await expectUsable(page, 'audit');
    await follow(page, run_id);
    await page.waitForURL(`**/runs/${run_id}`);
  });
});
