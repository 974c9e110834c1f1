import { expect, test } from 'vitest';
import { chain, startRun, task } from '../e2e/steps/runs.ts';
import { LOST, SlowProxy } from './support/proxy.ts';
import { describeInBrowser, follow, headOf, press, region, shows } from './support/suite.ts';

describeInBrowser('sending a change', (synod, open) => {
  const titled = async (title) =>
    (await synod.admin.call('board.list_nodes')).nodes.filter((node) => node.title === title);

  test('a blank title is asked for at its field, and a node whose answer was lost is added once', async () => {
    const through = await SlowProxy.before(synod);
    const page = await open('/board', { through, expected: LOST });
    await press(page, 'New node');
    await page.getByLabel('Title').fill('  ');
    await press(page, 'Add');
    await shows(page.locator('.field', { hasText: 'Title' }), 'Enter a title');

    await page.getByLabel('Title').fill('Once');
    through.loseAnswer('board.create_node');
    await press(page, 'Add');
    await shows(page.getByRole('dialog').getByRole('alert'), 'It may have been done.');
    await page.reload();
    await press(page, 'New node');
    await press(page, 'Add');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    await synod.admin.call('board.create_node', { title: 'Later' });
    await expect.poll(() => titled('Later')).toHaveLength(1);
    expect(await titled('Once')).toHaveLength(1);
  });

  test('a server that hangs is given up on, and that is said until it is dismissed, on any page', async () => {
    const through = await SlowProxy.before(synod);
    const page = await open(`/runs/${await startRun(synod, chain({ work: task }))}`, { through });
    await page.clock.install();
    const { reached } = through.holdRequest('council.cancel_run');
    await press(page, 'Cancel');
    await press(page, 'Cancel run');
    await reached;
    await page.keyboard.press('Escape');
    await follow(page, 'Board');
    await page.clock.fastForward(3000);
    await shows(region(page, 'Notices'), 'Waiting for Synod to cancel the run');
    await page.clock.fastForward(20_000);
    await shows(region(page, 'Notices'), 'Asked to cancel the run, with no answer.');
    await press(page, 'Dismiss');
    await region(page, 'Notices').getByRole('alert').waitFor({ state: 'hidden' });
  });

  test('a viewer is offered no change, and stays signed in after a link with a revoked token', async () => {
    const run_id = await startRun(synod, chain({ work: task }));
    await synod.admin.call('task_plan.create', { flow_nodes: [{ title: 'Dig' }] });
    const { token } = await synod.client('viewer');
    const page = await open(`/runs/${run_id}`, { token, expected: /status of 401/ });
    await shows(headOf(page), 'Waiting for agent');
    expect(await headOf(page).getByRole('button').count()).toBe(0);

    const old = await synod.admin.call('admin.create_token', { name: 'old', roles: ['operator'] });
    await synod.admin.call('admin.revoke_token', { token_id: old.token_id });
    await page.goto(`${synod.urls[0]}/board#token=${old.token}`);
    await shows(page.getByRole('alert'), 'You are signed in as before.');
    await press(page, 'Review');
    await shows(page.getByRole('dialog'), 'Dig');
    expect(await page.getByRole('button', { name: /Confirm|Discard|New node/ }).count()).toBe(0);
  });

  test('unsent text outlives an expired token, but not a sign-out or a change of person', async () => {
    const tokenFor = (name) => synod.admin.call('admin.create_token', { name, roles: ['operator'] });
    const [first, second, other] = [await tokenFor('ann'), await tokenFor('ann'), await tokenFor('bo')];
    const page = await open('/board', { token: first.token, expected: /status of 401/ });
    async function retype(text) {
      await press(page, 'New node');
      const found = await page.getByLabel('Title').inputValue();
      await page.getByLabel('Title').fill(text);
      await page.keyboard.press('Escape');
      return found;
    }
    async function signIn({ token }) {
      await page.getByLabel('Token').fill(token);
      await press(page, 'Sign in');
    }
    await retype('Mine');
    await synod.admin.call('admin.revoke_token', { token_id: first.token_id });
    await expect.poll(() => page.reload().then(() => page.locator('h1').innerText())).toMatch(/^Sign in/);
    await signIn(second);
    expect(await retype('Still mine')).toBe('Mine');

    await page.goto(`${synod.urls[0]}/board#token=${other.token}`);
    await page.locator('.caller', { hasText: 'bo' }).waitFor({ state: 'attached' });
    expect(await retype('Secret')).toBe('');
    await press(page, 'Sign out');
    expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain('Secret');
  });
});
