import { expect, test } from 'vitest';
import { chain, settled, startRun } from '../e2e/steps/runs.ts';
import { sendJson, startReceiver } from '../support/index.ts';
import { describeInBrowser, press, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('connections', (synod, open) => {
  test('a connection is made, tested, reached from the step that failed on it, and deleted', async () => {
    const { url } = await startReceiver((response, { method }) =>
      sendJson(response, { problem: 'No such issue' }, method === 'GET' ? 200 : 404),
    );
    const page = await open('/connections');
    await press(page, 'New connection');
    await page.getByLabel('Key').fill('tracker');
    await page.getByLabel('Address').fill(url);
    await page.getByLabel("Secret's name").fill('token');
    await expectUsable(page, 'new-connection');
    await press(page, 'Save');
    await press(page, 'Test');
    await shows(page.getByRole('alert'), 'The secret "token" is not set.');
    synod.setSecret('token', 'dummy-value');
    await press(page, 'Test');
    await shows(page.getByRole('main'), 'It answered with the status 200.');
    await expectUsable(page, 'connection');

    const call = { type: 'http', config: { connection: 'tracker', method: 'DELETE', path: '/issues/7' } };
    const { run_id, steps } = await settled(synod, await startRun(synod, chain({ close: call })));
    const run = await open(`/runs/${run_id}?step=${steps[0].step_id}`);
    await shows(region(run, 'close'), 'DELETE /issues/7', 'http.failed', 'No such issue');
    await region(run, 'close').getByRole('link', { name: 'tracker' }).click();
    await press(run, 'Delete');
    await press(run, 'Delete connection');
    await shows(run.getByRole('main'), 'No connections yet.');
    expect((await synod.admin.call('connection.list', {})).connections).toEqual([]);
  });
});
