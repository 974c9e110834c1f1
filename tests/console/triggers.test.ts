import { expect, test } from 'vitest';
import { chain } from '../e2e/steps/runs.ts';
import { BEARER, deliver, firingsOf, putWebhook } from '../e2e/steps/triggers.ts';
import { describeInBrowser, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('triggers', (synod, open) => {
  test('a trigger shows why a firing failed, and is fired, disabled and deleted', async () => {
    const settings = { input: '{"id": event.body.id}', labels: { source: 'tracker' } };
    const { key, url } = await putWebhook(synod, chain({ gate: { type: 'human_gate' } }), settings);
    await deliver(url, {}, BEARER);
    // A refresh of its page may cross the deletion.
    const page = await open('/triggers', { expected: /status of 404/ });
    await shows(rowsOf(page, 'Triggers'), key, 'Failed');
    await expectUsable(page, 'triggers');
    await operate(rowsOf(page, 'Triggers').getByRole('link'));
    await shows(region(page, 'Firings'), 'There is no key "id"');
    await shows(region(page, 'Settings'), new URL(url).pathname);

    await press(page, 'Fire now');
    await page.getByLabel('Event').fill('{"body": {"id": 9007199254740993}}');
    await press(page.getByRole('dialog'), 'Fire');
    await shows(region(page, 'Firings'), 'Started');
    const [{ run_id }] = await firingsOf(synod, key);
    expect((await synod.admin.call('council.get_run', { run_id })).input).toEqual({ id: '9007199254740993' });
    await expectUsable(page, 'trigger');

    await press(page, 'Disable');
    await shows(headOf(page), 'Disabled');
    expect(await synod.admin.call('trigger.get', { key })).toMatchObject({ enabled: false, ...settings });
    await press(page, 'Delete');
    await press(page, 'Delete trigger');
    await shows(page.getByRole('main'), 'No triggers yet.');
  });
});
