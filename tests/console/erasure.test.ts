import { expect, test } from 'vitest';
import { oneStep, startRun, workOn } from '../e2e/steps/runs.ts';
import { describeInBrowser, press, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('erasure', (synod, open) => {
  test('an ended run is erased from its page, which then says so', async () => {
    const run_id = await startRun(synod, oneStep, { title: 'Has a password' });
    await workOn(synod.admin, run_id);
    const page = await open(`/runs/${run_id}`, { expected: /status of 404/ });
    await press(page, 'Erase');
    await press(page, 'Erase run');
    await shows(page.getByRole('main'), 'This run has been erased.');
    expect(await page.getByText('Has a password').count()).toBe(0);
    await expectUsable(page, 'erased');
  });

  test('retention is set for the organisation, and apart for a team', async () => {
    const page = await open('/retention');
    await press(page, 'Change');
    await page.getByLabel('Runs', { exact: true }).fill('90');
    await press(page, 'Set retention');
    await shows(page.getByRole('region', { name: 'Organisation' }), '90 days', 'For ever');

    await press(page, 'Set a team apart');
    await page.getByLabel('Team', { exact: true }).fill('legal');
    await page.getByLabel('Runs', { exact: true }).fill('');
    await press(page, 'Set retention');
    await shows(page.getByRole('region', { name: 'Team legal' }), 'For ever');
    await expectUsable(page, 'retention');
    expect(await synod.admin.call('admin.get_retention', {})).toMatchObject({
      runs_days: 90,
      teams: [{ team: 'legal', runs_days: null }],
    });

    await press(page, 'Follow the organisation');
    await press(page, 'Set retention');
    await page.getByRole('region', { name: 'Team legal' }).waitFor({ state: 'detached' });
  });
});
