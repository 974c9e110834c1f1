import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { claimFrom, settled } from '../e2e/steps/runs.ts';
import { repositoryRoot } from '../support/cli.ts';
import { describeInBrowser, follow, nodeOf, operate, press, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const EXAMPLE = readFileSync(join(repositoryRoot, 'examples/review-with-rework.yaml'), 'utf8');
const NOTE = '## Version 2.4\n\n- Interrupted uploads **resume**.\n- `upload.retries` is gone.';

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
    await nodeOf(page, 'draft').press('Enter');
    await region(page, 'Output').getByRole('heading', { name: 'Version 2.4' }).waitFor();
    await check('run', 'Attempts');
    await follow(page, 'Events');
    await check('run-events', 'RunCreated');
    await follow(page, 'Artifacts');
    await check('run-artifacts', 'writer.md');
    await page.keyboard.press('?');
    await press(page, 'Close');
    await follow(page, 'Review');
    await check('approval', 'Interrupted uploads resume.');
    await follow(page, 'Harnesses');
    await check('harnesses', 'review-with-rework');
    await operate(main.getByRole('link', { name: /^Review with rework/ }));
    await follow(page, 'Changes');
    await check('harness', 'short, plain');
    await follow(page, 'Edit');
    await nodeOf(page, 'draft').waitFor();
    await check('builder', 'Source');
    await press(page, 'Sign out');
    await check('sign-in', 'Sign in to Synod');
  });
});
