import { expect, test } from 'vitest';
import { chain, claimFrom, settled, task } from '../e2e/steps/runs.ts';
import {
  describeInBrowser,
  follow,
  headOf,
  nodeOf,
  operate,
  press,
  region,
  rowsOf,
  shows,
} from './support/suite.ts';
import { DESK } from './support/usable.ts';

const DOCUMENT = `key: notes
input_schema:
  type: object
  required: [topic]
  properties:
    topic: { type: string }
    words: { type: integer, default: 50, maximum: 100 }
    tone: { enum: [dry, warm] }
roles:
  writer: {}
nodes:
  write: { type: agent_task, role: writer, config: { prompt: "On {{ input.topic }}." } }
  gate: { type: human_gate, config: { message: Publish it? } }
  finish: { type: end, config: { output: steps.write.output } }
edges:
  - { from: write, to: gate }
  - { from: gate, to: finish }
`;

describeInBrowser('harnesses', (synod, open) => {
  test('one is written, published, started, watched and approved without a reload', async () => {
    const page = await open('/harnesses', { expected: /status of 422/, viewport: DESK });
    await shows(page.getByRole('main'), 'No harnesses yet.');
    let loads = 0;
    page.on('load', () => loads++);

    await follow(page, 'New harness');
    const editor = page.getByLabel('Document');
    await editor.fill(DOCUMENT.replace('role: writer', 'role: writter'));
    await nodeOf(page, 'write', 'Error').waitFor();
    await operate(page.getByRole('button', { name: /^12:\d+ .*"writter"/ }));
    expect(await editor.evaluate((area) => area.value.slice(area.selectionStart))).toMatch(/^role: writter/);
    expect(await page.getByRole('button', { name: 'Publish' }).isDisabled()).toBe(true);
    await editor.fill(DOCUMENT);
    await shows(page.getByRole('main'), 'The worst case of a run: 1 work item, and any cost.');
    await press(page, 'Publish');

    await press(page, 'Start a run');
    await page.getByLabel('topic').fill('tides');
    await page.getByLabel('tone').selectOption('warm');
    await page.getByLabel('words').fill('101');
    await press(page, 'Start');
    await shows(page.getByRole('dialog').getByRole('alert'), 'words');
    await page.getByLabel('words').fill('80');
    await press(page, 'Start');
    await nodeOf(page, 'write', 'Waiting for agent').waitFor();
    await shows(page.getByRole('main'), 'Why it is waiting');

    const run_id = new URL(page.url()).pathname.split('/').at(-1);
    const { lease_token } = await claimFrom(synod.admin, run_id, { agent_id: 'quill' });
    await nodeOf(page, 'write', 'Running').waitFor();
    await shows(rowsOf(page, 'Steps').first(), 'quill');
    const usage = { tokens: 1234, cost_usd: 0.25 };
    await synod.admin.call('work.complete', { lease_token, output: { text: 'They turn.' }, usage });
    await nodeOf(page, 'gate', 'Waiting for user').waitFor();
    await shows(region(page, 'Budget used'), '$0.25', '1,234');
    await operate(nodeOf(page, 'write', 'Completed'));
    await shows(region(page, 'write'), 'On tides.', 'They turn.');

    await operate(page.getByRole('link', { name: /^Approvals/ }));
    await operate(page.getByRole('link', { name: /Publish it\?/ }));
    await shows(region(page, 'Subject'), 'They turn.');
    await page.getByLabel('Comment').fill('Reads well.');
    await press(page, 'Approve');
    await shows(region(page, 'Decision'), 'Approved', 'owner', 'Reads well.');
    await operate(page.getByRole('link', { name: /^notes / }));
    await nodeOf(page, 'finish', 'Completed').waitFor();

    expect(loads).toBe(0);
    const { input, output } = await settled(synod, run_id);
    expect([input, output]).toEqual([{ topic: 'tides', words: 80, tone: 'warm' }, { text: 'They turn.' }]);
  });

  test('an edit outlives a reload, and its draft is compared, published, archived and restored', async () => {
    const document = chain({ work: { ...task, config: { prompt: 'Be brief.' } } });
    await synod.publish(document);
    const page = await open(`/harnesses/${document.key}/edit`);
    const editor = page.getByLabel('Document');
    await editor.fill((await editor.inputValue()).replace('Be brief.', 'Be thorough.'));
    await page.reload();
    await press(page, 'Save draft');

    await shows(headOf(page), 'Draft');
    await follow(page, 'Changes');
    await shows(page.locator('.line.removed'), 'Be brief.');
    await shows(page.locator('.line.added'), 'Be thorough.');
    await press(page, 'Publish');
    await shows(headOf(page), 'Live');
    expect(await synod.admin.call('harness.get', { harness_id: document.key })).toMatchObject({
      published_version: 2,
    });

    await press(page, 'Archive');
    await shows(headOf(page), 'Archived');
    await press(page, 'Restore');
    await shows(headOf(page), 'Live');
  });
});
