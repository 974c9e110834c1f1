import { expect, test } from 'vitest';
import { chain, settled, startRun } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, headOf, press, shows } from './support/suite.ts';

const gated = () => chain({ gate: { type: 'human_gate', config: { message: 'Go on?' } } });

describeInBrowser('the shell', (synod, open) => {
  test('any page is served under a strict policy, and a mistyped route is still refused as JSON', async () => {
    const get = (path, accept) => fetch(`${synod.urls[0]}${path}`, { headers: { accept } });
    const page = await get('/runs/run_1', 'text/html');
    expect(await page.text()).toContain('<div id="root">');
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'(?!.*(unsafe|\*|http))/);

    const others = [get('/runs', '*/*'), get('/v1/a/b', 'text/html'), get('/assets/gone.js', 'text/html')];
    for (const response of await Promise.all(others)) {
      expect([response.status, (await response.json()).error.code]).toEqual([404, 'not_found']);
    }
  });

  test('a token is asked for, leads on to the page that was wanted, and is dropped once revoked', async () => {
    const page = await open('/board', { token: null, expected: /status of 401/ });
    await page.getByLabel('Token').fill('not-a-token');
    await press(page, 'Sign in');
    await shows(page.getByRole('alert'), 'That token was not accepted.');

    const { token, token_id } = await synod.admin.call('admin.create_token', {
      name: 'kim',
      roles: ['viewer'],
    });
    await page.getByLabel('Token').fill(` Bearer ${token} `);
    await press(page, 'Sign in');
    await shows(headOf(page), 'Board');
    await synod.admin.call('admin.revoke_token', { token_id });
    await synod.admin.call('board.create_node', { title: 'News' });
    await shows(page.getByRole('alert'), 'That token was not accepted.');
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(token);
  });

  test('a gate is reached and approved by keyboard alone', async () => {
    const run_id = await startRun(synod, gated());
    const page = await open('/runs');
    await shows(headOf(page), 'Runs');
    await page.keyboard.type('ga');
    await page.getByRole('link', { name: /Go on\?/ }).waitFor();
    await page.keyboard.type('j\n');
    const approve = page.getByRole('button', { name: 'Approve', disabled: false });
    await approve.waitFor();
    await expect
      .poll(async () => page.keyboard.press('Tab').then(() => page.locator(':focus').allInnerTexts()))
      .toEqual(['Approve']);
    await page.keyboard.press('Enter');
    await shows(headOf(page), 'Approved');
    expect((await settled(synod, run_id)).status).toBe('completed');
  });

  test('a missing thing, a slow read and a lost connection are each said, and the page recovers', async () => {
    const page = await open('/runs/run_none', { expected: /status of 404|ERR_INTERNET_DISCONNECTED/ });
    await shows(page.getByRole('main'), 'Not found', 'run_none');

    const held = [];
    await page.route('**/harness.list', (route) => held.push(route), { times: 1 });
    await page.keyboard.type('gh');
    await page.getByRole('status', { name: 'Loading' }).waitFor();
    await expect.poll(() => held.length).toBe(1);
    await held[0].continue();
    await page.getByRole('status', { name: 'Loading' }).waitFor({ state: 'hidden' });

    const stale = page.getByText('This page may be out of date.');
    await page.context().setOffline(true);
    await stale.waitFor();
    await page.context().setOffline(false);
    await stale.waitFor({ state: 'hidden' });
  });

  test("on a phone no page is wider than the screen, and the theme is the system's until one is chosen", async () => {
    const long = { ...gated(), name: 'long'.repeat(40) };
    const run_id = await startRun(synod, long, { title: 'wide'.repeat(60) });
    const page = await open(`/runs/${run_id}`, { colorScheme: 'dark' });
    const isDark = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).background)) < 128);
    await page.getByRole('button', { name: 'Theme: system' }).waitFor();
    expect(await isDark()).toBe(true);
    await press(page, 'Theme: system');

    const harness = `/harnesses/${long.key}`;
    const landmarks = {
      [`/runs/${run_id}`]: '.node',
      [harness]: '.node',
      [`${harness}/edit`]: '.node',
      '/runs': 'li',
    };
    for (const [path, landmark] of Object.entries(landmarks)) {
      await page.goto(`${synod.urls[0]}${path}`);
      await page.locator(landmark).first().waitFor();
      expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(360);
    }
    expect(await isDark()).toBe(false);
  });

  test('on a phone that is turned, a run is listed by its whole title and every tool can be reached', async () => {
    await startRun(synod, gated(), { title: 'A title of an ordinary length' });
    const page = await open('/runs', { viewport: { width: 780, height: 360 } });
    const title = page.getByText('A title of an ordinary length');
    expect(await title.evaluate((cell) => cell.scrollWidth - cell.clientWidth)).toBe(0);

    await follow(page, 'Harnesses');
    await press(page, 'Sign out');
    await page.getByLabel('Token').waitFor();
  });
});
