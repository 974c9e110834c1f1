import { expect, test } from 'vitest';
import { chain, settled, startRun } from '../e2e/steps/runs.ts';
import { sendJson, startReceiver } from '../support/index.ts';
import { describeInBrowser, follow, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('connections', (synod, open) => {
  test('a connection is made, edited, tested, reached from the step that failed on it, and deleted', async () => {
    const { url } = await startReceiver((response, { method }) =>
      sendJson(response, { problem: 'No such issue' }, method === 'GET' ? 200 : 404),
    );
    const page = await open('/connections');
    await press(page, 'New connection');
    await page.getByLabel('Key').fill('tracker');
    await page.getByLabel('Address').fill(url);
    await page.getByLabel("Secret's name").fill('token');
    await press(page, 'Save');
    await shows(region(page, 'Notices'), 'The secret "token" is not set.');
    await press(page, 'Edit');
    await page.getByLabel('Calls a minute').fill('600');
    await press(page, 'Save');
    await shows(region(page, 'Settings'), '600');
    await press(page, 'Test');
    await shows(page.getByRole('alert'), 'The secret "token" is not set.');
    synod.setSecret('token', 'dummy-value');
    await press(page, 'Test');
    await shows(page.getByRole('main'), 'It answered with the status 200.');
    await expectUsable(page, 'connection');
    await follow(headOf(page), 'Connections');
    await shows(rowsOf(page, 'Connections'), 'tracker');
    await expectUsable(page, 'connections');

    const call = { type: 'http', config: { connection: 'tracker', method: 'DELETE', path: '/issues/7' } };
    const { run_id, steps } = await settled(synod, await startRun(synod, chain({ close: call })));
    await page.goto(`${synod.urls[0]}/runs/${run_id}?step=${steps[0].step_id}`);
    await shows(region(page, 'close'), 'DELETE /issues/7', 'http.failed', 'No such issue');
    await operate(region(page, 'close').getByRole('link', { name: 'tracker' }));
    await press(page, 'Delete');
    await press(page, 'Delete connection');
    await shows(page.getByRole('main'), 'No connections yet.');
    expect((await synod.admin.call('connection.list', {})).connections).toEqual([]);
  });
});
