import { expect, test } from 'vitest';
import { chain, startRun, task } from '../e2e/steps/runs.ts';
import { sendJson, startReceiver } from '../support/index.ts';
import { describeInBrowser, follow, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('notifications', (synod, open) => {
  test('a subscription is made, shows why a delivery failed, and is edited and deleted', async () => {
    const { url } = await startReceiver((response) => sendJson(response, {}, 410));
    await synod.admin.call('connection.put', { key: 'hook', type: 'http', url });
    // A refresh of its page may cross the deletion.
    const page = await open('/notifications', { expected: /status of 404/ });
    await press(page, 'New subscription');
    await page.getByLabel('Key').fill('starts');
    await page.getByRole('dialog').getByLabel('Connection').selectOption('hook');
    await operate(page.getByLabel('Run started'), 'Space');
    await press(page, 'Save');
    await shows(region(page, 'Settings'), 'run.started, approval.requested');

    await startRun(synod, chain({ a: task }));
    await shows(region(page, 'Deliveries'), 'run.started', 'The receiver answered with the status 410.');
    await expectUsable(page, 'subscription');
    await follow(headOf(page), 'Notifications');
    await shows(rowsOf(page, 'Subscriptions'), '1 failed');
    await expectUsable(page, 'subscriptions');

    await operate(rowsOf(page, 'Subscriptions').getByRole('link'));
    await press(page, 'Edit');
    await operate(page.getByLabel('Run failed'), 'Space');
    await press(page, 'Save');
    await shows(region(page, 'Settings'), 'run.failed');
    await press(page, 'Delete');
    await press(page, 'Delete subscription');
    await shows(page.getByRole('main'), 'No subscriptions yet.');
    expect((await synod.admin.call('subscription.list', {})).subscriptions).toEqual([]);
  });

  test('a signing secret that cannot be used yet is warned of, until that is dismissed', async () => {
    const { url } = await startReceiver((response) => sendJson(response, {}));
    await synod.admin.call('connection.put', { key: 'signed', type: 'http', url });
    const page = await open('/notifications');
    await press(page, 'New subscription');
    await page.getByLabel('Key').fill('early');
    await page.getByRole('dialog').getByLabel('Connection').selectOption('signed');
    await page.getByLabel("Signing secret's name").fill('later');
    await press(page, 'Save');
    await shows(region(page, 'Settings'), 'later');
    await shows(region(page, 'Notices'), 'It is done, with 1 warning.', 'The secret "later" is not set.');
    await expectUsable(page, 'subscription-warning');
    await press(page, 'Dismiss');
    await region(page, 'Notices').getByRole('status').waitFor({ state: 'detached' });
  });
});
