import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { claimFrom, settled } from '../e2e/steps/runs.ts';
import { repositoryRoot } from '../support/cli.ts';
import { describeInBrowser, follow, headOf, nodeOf, press, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const EXAMPLE = readFileSync(join(repositoryRoot, 'examples/review-with-rework.yaml'), 'utf8');
const NOTE = '## Version 2.4\n\n- Interrupted uploads **resume**.\n- `upload.retries` is gone.';

/** Presses Tab until the focus is on what has this name, and then Enter. */
async function reach(page, role, name) {
  const target = page.getByRole(role, { name, exact: true, disabled: false }).last();
  await target.waitFor();
  for (let tabs = 0; !(await target.evaluate((one) => one === document.activeElement)); tabs++) {
    expect(tabs, `Tab does not reach ${name}`).toBeLessThan(60);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}

// The other pages are checked by the tests that fill them.
describeInBrowser('every page', (synod, open) => {
  let run_id: string;

  beforeAll(async () => {
    await synod.publish(EXAMPLE.replace('short, plain', 'plain'));
    const { version_id } = await synod.publish(EXAMPLE);
    const start = { version_id, title: 'Release note for 2.4', input: { topic: 'version 2.4' } };
    ({ run_id } = await synod.admin.call('council.start_run', start));
    const approval = { verdict: 'approved', findings: [] };
    for (const [agent_id, output] of [
      ['writer', { text: NOTE }],
      ['reviewer-1', approval],
      ['reviewer-2', approval],
    ]) {
      const { lease_token } = await claimFrom(synod.admin, run_id, { agent_id });
      await synod.admin.call('artifact.put', { lease_token, name: `${agent_id}.md`, text: NOTE });
      await synod.admin.call('work.complete', {
        lease_token,
        output,
        usage: { tokens: 4200, cost_usd: 0.03 },
      });
    }
    await settled(synod, run_id);
  });

  test('passes axe in both themes, and fits a phone', async () => {
    const page = await open(`/runs/${run_id}`);
    const main = page.getByRole('main');
    async function check(name, text) {
      await shows(main, text);
      await expectUsable(page, name);
    }
    await nodeOf(page, 'draft').click();
    await region(page, 'Output').getByRole('heading', { name: 'Version 2.4' }).waitFor();
    await check('run', 'reviewer-2');
    await follow(page, 'Events');
    await check('run-events', 'RunCreated');
    await follow(page, 'Review');
    await check('approval', 'Interrupted uploads resume.');
    await follow(headOf(page), 'Approvals');
    await check('approvals', 'Publish the note');
    await follow(page, 'Harnesses');
    await check('harnesses', 'review-with-rework');
    await main.getByRole('link', { name: /^Review with rework/ }).click();
    await follow(page, 'Changes');
    await check('harness', 'short, plain');
    await follow(page, 'Edit');
    await nodeOf(page, 'draft').waitFor();
    await check('builder', 'Source');
    await press(page, 'Sign out');
    await check('sign-in', 'Sign in to Synod');
  });

  test('a dialog is opened, filled, sent and confirmed by keyboard, and gives the focus back', async () => {
    const page = await open('/board');
    await reach(page, 'button', 'New node');
    await page.keyboard.type('Typed\n');
    await shows(region(page, 'Todo'), 'Typed');
    expect(await page.locator(':focus').innerText()).toBe('New node');

    await reach(page, 'link', 'Typed task Ready');
    await page.getByLabel('Status').waitFor();
    await page.getByLabel('Status').press('ArrowDown');
    await reach(page, 'button', 'Move');
    await shows(region(page, 'In progress'), 'Typed');
    await page.keyboard.press('Escape');

    await page.goto(`${synod.urls[0]}/runs/${run_id}`);
    await reach(page, 'button', 'Cancel');
    await reach(page, 'button', 'Cancel run');
    await shows(headOf(page), 'Cancelled');
  });
});
