import { expect, test } from 'vitest';
import { chain, startRun, task } from '../e2e/steps/runs.ts';
import { SlowProxy } from './support/proxy.ts';
import { describeInBrowser, operate, press, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const cardOf = (page, title) => page.getByRole('link', { name: new RegExp(`^${title} task`) });

async function move(page, title, status) {
  await operate(cardOf(page, title));
  await page.getByLabel('Status').selectOption(status);
  await press(page, 'Move');
}

describeInBrowser('the board', (synod, open) => {
  test('a plan names its run and is confirmed onto the board, where a node is edited and frees the next', async () => {
    const flow_nodes = [
      { key: 'dig', title: 'Dig', description: 'Two spades deep.' },
      { title: 'Plant', depends_on: ['dig'] },
    ];
    const run_id = await startRun(synod, chain({ work: task }), { title: 'Plan the garden' });
    await synod.admin.call('task_plan.create', { flow_nodes, run_id });
    const page = await open('/board');
    await press(page, 'Review');
    await shows(page.getByRole('dialog'), 'From the run Plan the garden', 'Follows “Dig”.');
    await press(page, 'Confirm');
    await press(page.getByRole('status').filter({ hasText: 'waits to be applied' }), 'Review');
    await press(page, 'Put on the board');
    await shows(cardOf(page, 'Plant'), 'Follows 1 node');

    await move(page, 'Dig', 'done');
    await press(page, 'Edit');
    await page.getByLabel('Title').fill('Dig deep');
    await page.getByLabel('Description').fill('');
    await press(page, 'Save');
    await page.getByRole('dialog', { name: 'Dig deep' }).waitFor();
    expect(await page.getByRole('dialog').innerText()).not.toContain('Two spades');
    await page.keyboard.press('Escape');
    await shows(region(page, 'Done'), 'Dig deep');
    await shows(cardOf(page, 'Plant'), 'Ready');
    await expectUsable(page, 'board');
  });

  test('discarding a plan asks first, and a move that fails after its dialog has closed is told', async () => {
    const { task_plan_id } = await synod.admin.call('task_plan.create', { flow_nodes: [{ title: 'Weed' }] });
    await synod.admin.call('board.create_node', { title: 'Water' });
    const through = await SlowProxy.before(synod);
    const page = await open('/board', { through, expected: /status of 502/ });
    await press(page, 'Review');
    await press(page, 'Discard');
    await shows(page.getByRole('dialog', { name: 'Discard this plan?' }), 'cannot be brought back');
    expect((await synod.admin.call('task_plan.get', { task_plan_id })).status).toBe('draft');
    await press(page, 'Discard plan');
    await page.getByRole('button', { name: 'Review' }).waitFor({ state: 'detached' });

    const held = through.holdRequest('board.update_node');
    await move(page, 'Water', 'done');
    await held.reached;
    await page.keyboard.press('Escape');
    held.lose();
    await shows(region(page, 'Notices').getByRole('alert'), 'move “Water”');
  });

  test('a node that is added to a long column, or moved to one, is in view', async () => {
    await synod.admin.call('board.create_node', { title: 'Old', status: 'in_progress' });
    await Promise.all(
      Array.from({ length: 55 }, (_, n) => synod.admin.call('board.create_node', { title: `Row ${n}` })),
    );
    const page = await open('/board');
    await press(page, 'New node');
    await page.getByLabel('Title').fill('Fresh');
    await press(page, 'Add');
    await shows(region(page, 'Todo').getByRole('link').first(), 'Fresh');
    await expect.poll(() => page.locator(':focus').allInnerTexts()).toEqual(['New node']);
    await move(page, 'Old', 'todo');
    await shows(region(page, 'Todo').locator('a').first(), 'Old');
  });
});
