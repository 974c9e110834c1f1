import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { harnessOf, roleExecutor, scratchSpace, writes } from '../e2e/steps/coding.ts';
import { settled, startRun } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, operate, shows } from './support/suite.ts';

const scratch = scratchSpace();

describeInBrowser("a run's code", (synod, open) => {
  test('its page names the uncommitted work, what was not handed on, and why not to take the patch', async () => {
    const workspace = scratch.repository({ '.gitignore': '.env\n' });
    writeFileSync(join(workspace, 'mine.test.js'), '');
    const projects = { shop: { workspace, uncommitted: 'include' } };
    await synod.runner({ config: { projects, executors: { role: roleExecutor } } });
    const write = writes("for (const name of ['a.txt', '.env']) fs.writeFileSync(name, 'new')");
    const document = harnessOf({ write }, { gate: { type: 'human_gate' } }, 'write>gate gate>done');
    const { run_id } = await settled(
      synod,
      await startRun(synod, document, { workspace: { project: 'shop' } }),
    );

    const page = await open(`/runs/${run_id}`);
    await operate(page.getByText('Started from 1 uncommitted file'));
    await shows(page.getByRole('main'), 'mine.test.js');
    await follow(page, 'Changes');
    await shows(page.getByRole('main'), 'The run has not ended', 'not handed on', 'write: .env');
  });
});
