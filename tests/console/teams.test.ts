import { expect, test } from 'vitest';
import { chain, task } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, operate, press, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('teams and tokens', (synod, open) => {
  test('an admin puts a team, makes a token for it, and revokes that', async () => {
    const page = await open('/teams');
    await press(page, 'New team');
    await page.getByLabel('Key', { exact: true }).fill('payments');
    await page.getByLabel('Budget in US dollars').fill('12.5');
    await press(page, 'Save');
    await shows(rowsOf(page, 'Teams'), 'payments', '$12.50 a month', '$0.00');
    await expectUsable(page, 'teams');
    await operate(rowsOf(page, 'Teams').getByRole('link'));
    await page.getByLabel('Budget in US dollars').fill('20');
    await press(page, 'Save');
    await shows(rowsOf(page, 'Teams'), '$20.00 a month');

    await press(page, 'New team');
    await page.getByLabel('Key', { exact: true }).fill('payments');
    await shows(page.getByRole('dialog'), 'A team has this key already.');
    expect(await page.getByRole('button', { name: 'Save' }).isDisabled()).toBe(true);
    await press(page, 'Close');

    await follow(page, 'Tokens');
    await press(page, 'New token');
    await page.getByLabel('Name', { exact: true }).fill('deploy-bot');
    await operate(page.getByLabel('operator', { exact: true }), 'Space');
    await page.getByRole('dialog').getByLabel('Teams').fill('paymnets');
    await shows(page.getByRole('dialog'), 'Did you mean "payments"?');
    await page.getByRole('dialog').getByLabel('Teams').fill('payments');
    await press(page, 'Create token');
    const secret = await page.getByRole('dialog', { name: 'Token created' }).locator('code').innerText();
    expect(await synod.withToken(secret).call('auth.whoami', {})).toMatchObject({
      roles: ['operator@payments'],
    });
    await press(page, 'Close');
    await operate(page.getByRole('link', { name: /^deploy-bot/ }));
    await press(page, 'Revoke');
    await press(page, 'Revoke token');
    await shows(rowsOf(page, 'Tokens').first(), 'deploy-bot', 'Revoked');
    await expectUsable(page, 'tokens');
    expect(await page.content()).not.toContain(secret);
  });

  test('a member of two teams says which a run is for, and filters by it', async () => {
    const { key } = await synod.publish(chain({ task }));
    const member = await synod.client(['operator@a', 'operator@b']);
    await member.call('council.start_run', { harness_id: key, team: 'a', title: 'Of the first' });
    const page = await open(`/harnesses/${key}`, { token: member.token });
    await press(page, 'Start a run');
    await page.getByLabel('Title of the run').fill('Of the second');
    await page.getByRole('dialog').getByLabel('Team').selectOption('b');
    await press(page, 'Start');
    await page.getByRole('heading', { name: 'Of the second' }).waitFor();

    await follow(page.getByRole('navigation', { name: 'Sections' }), 'Runs');
    await expect.poll(() => rowsOf(page, 'Runs').count()).toBe(2);
    await expectUsable(page, 'runs-of-teams');
    await page.getByLabel('Team', { exact: true }).selectOption('b');
    await expect
      .poll(() => rowsOf(page, 'Runs').allInnerTexts())
      .toEqual([expect.stringContaining('Of the second')]);
    expect(await page.getByRole('link', { name: 'Tokens' }).count()).toBe(0);
  });
});
