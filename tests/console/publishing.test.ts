import { expect, test } from 'vitest';
import { LOST, SlowProxy } from './support/proxy.ts';
import { describeInBrowser, follow, headOf, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const CONFLICT = /status of 409/;
const RULES = Array.from({ length: 30 }, (_, line) => `      Rule ${line + 1}.`).join('\n');

const yamlOf = (key) => `# Keep the gate: legal asked for it.
key: ${key}
name: Release notes
input_schema: { type: object, properties: { topic: { type: string } } }
roles:
  writer:
    instructions: |
${RULES}
nodes:
  write: { type: agent_task, role: writer, config: { prompt: "On {{ input.topic }}." } }
  gate: { type: human_gate, config: { message: Publish it? } }
  done: { type: end }
edges:
  - { from: write, to: gate }
  - { from: gate, to: done }
`;

const editorOf = (page) => page.getByLabel('Document');

async function replaceIn(page, before, after) {
  await editorOf(page).fill((await editorOf(page).inputValue()).replace(before, after));
}

async function confirm(page, label, verb) {
  await press(page, label);
  await press(page.getByRole('dialog'), verb);
}

describeInBrowser('publishing', (synod, open) => {
  const call = (name, args) => synod.admin.call(name, args);
  const liveText = async (harness_id) => (await call('harness.export', { harness_id })).document;

  test("the second of two editors sees the first's changes, and loses neither them nor their own", async () => {
    await synod.publish(yamlOf('shared'));
    const { token } = await synod.client({ name: 'bea', roles: ['builder', 'approver'] });
    const [first, second] = [
      await open('/harnesses/shared/edit', { token }),
      await open('/harnesses/shared/edit', { expected: CONFLICT }),
    ];
    await replaceIn(second, 'Publish it?', 'Ship it?');
    await replaceIn(first, 'Rule 3.', 'Cite the ticket.');
    await press(first, 'Publish');
    await shows(headOf(first), 'Live');

    await second.reload();
    expect(await editorOf(second).inputValue()).toContain('Ship it?');
    await press(second, 'Publish');
    await shows(region(second, 'Conflict'), 'version 2 by bea', 'Cite the ticket.');
    await expectUsable(second, 'builder-conflict');
    await press(second, 'Take in these changes');
    await press(second, 'Publish');
    await shows(headOf(second), 'Live');
    expect(await liveText('shared')).toBe(
      yamlOf('shared').replace('Publish it?', 'Ship it?').replace('Rule 3.', 'Cite the ticket.'),
    );
  });

  test('a new key that another took first is replaced only on purpose', async () => {
    const page = await open('/builder', { expected: CONFLICT });
    const mine = yamlOf('taken').replace('Rule 1.', 'Mine.');
    await editorOf(page).fill(mine);
    await synod.publish(yamlOf('taken'));
    await press(page, 'Publish');
    await shows(region(page, 'Conflict'), 'From version 1 to your text');
    expect(await liveText('taken')).toBe(yamlOf('taken'));
    await confirm(page, 'Go on with my text', 'Go on');
    await press(page, 'Publish');
    await shows(headOf(page), 'Live');
    expect(await liveText('taken')).toBe(mine);
  });

  test('what is typed outlives a slow save, a lost answer and a slip onto Discard, but not signing out', async () => {
    await synod.publish(yamlOf('slow'));
    const through = await SlowProxy.before(synod);
    const page = await open('/harnesses/slow/edit', { through, expected: LOST });
    await replaceIn(page, 'Rule 1.', 'First.');
    const save = through.holdAnswer('harness.apply');
    await press(page, 'Publish');
    await save.reached;
    await replaceIn(page, 'Rule 2.', 'Second.');
    save.release();
    await shows(headOf(page), 'Unsaved', 'from version 2');
    await press(page, 'Discard changes');
    await page.getByRole('dialog', { name: 'Discard your changes?' }).waitFor();
    await page.keyboard.press('Escape');

    through.loseAnswer('harness.apply');
    await press(page, 'Publish');
    await shows(page.getByRole('alert'), 'no answer');
    await press(page, 'Publish');
    await shows(headOf(page), 'Live');
    expect(await liveText('slow')).toMatch(/First\.\s+Second\./);

    await follow(page, 'Edit');
    await replaceIn(page, 'Rule 3.', 'A secret.');
    await press(page, 'Sign out');
    await page.getByLabel('Token').fill((await synod.client('builder')).token);
    await press(page, 'Sign in');
    expect(await editorOf(page).inputValue()).toBe(await liveText('slow'));

    await replaceIn(page, 'Rule 4.', 'A slip.');
    await confirm(page, 'Discard changes', 'Discard');
    await expect.poll(() => editorOf(page).inputValue()).toBe(await liveText('slow'));
  });

  test("a slip's own line comes first, and a misspelt field is a warning", async () => {
    const page = await open('/builder');
    for (const [right, wrong, first] of [
      ['}}."', '}}.', /^39:\d+\s+This " is never closed/],
      ['to: gate', 'to: gaet', /^43:\d+\s+There is no node "gaet"/],
      ['input.topic', 'input.topik', /^39:\d+\s+input lists no field "topik"/],
    ]) {
      await editorOf(page).fill(yamlOf('slips').replace(right, wrong));
      await expect
        .poll(() => region(page, 'Problems').getByRole('button').allInnerTexts())
        .toEqual([expect.stringMatching(first)]);
    }
  });

  test('the live version and a draft are marked, and the draft is published only as it was read', async () => {
    await synod.publish(yamlOf('notes'));
    const bot = await synod.client({ name: 'bot', roles: ['builder'] });
    await synod.publish(yamlOf('notes').replace('Release', 'Weekly'));
    const document = (await liveText('notes')).replace('Rule 15.', 'Be kind.');
    const { version_id } = await bot.call('harness.apply', { document, publish: false });

    const page = await open('/harnesses/notes?tab=versions');
    await expect
      .poll(() => rowsOf(page, 'Versions').allInnerTexts())
      .toEqual([/3\s+Draft/, /2\s+Live/, /1\s+Replaced/].map((row) => expect.stringMatching(row)));
    await expectUsable(page, 'harness-versions');
    await follow(page, 'Open version 3');
    await shows(page.locator('.diff'), 'Be kind.', '+1\n', '−1\n');

    await bot.call('harness.add_edge', { version_id, from: 'write', to: 'done' });
    await shows(region(page, 'Draft'), 'edited while you had it open');
    expect(await region(page, 'Draft').getByRole('button', { name: 'Publish' }).count()).toBe(0);
    await page.reload();
    await shows(region(page, 'Draft'), 'bot has edited it.');
    await press(page, 'I have read it');

    await synod.publish(yamlOf('notes').replace('Release', 'Monthly'));
    await shows(region(page, 'Draft'), 'Version 4 by owner has become live since', 'Monthly notes');
    await expectUsable(page, 'harness-draft');
    await confirm(page, 'Publish anyway', 'Publish');
    await shows(headOf(page), 'Live');
  });

  test('a protected harness offers others only drafts, until an admin names them', async () => {
    await synod.publish(yamlOf('guarded'));
    await synod.publish(yamlOf('guarded').replace('legal', 'security'));
    const { token } = await synod.client({ name: 'cal', roles: ['builder', 'operator'] });
    const other = await open('/harnesses/guarded?version=1', { token });
    await shows(other.getByRole('main'), 'Builders who can approve');
    expect(await headOf(other).getByRole('button').allInnerTexts()).toEqual([]);
    await follow(other, 'Edit');
    await shows(other.getByRole('main'), 'This harness is protected.');
    expect(await headOf(other).getByRole('button').allInnerTexts()).toEqual(['Save draft']);

    const admin = await open('/harnesses/guarded?tab=changes');
    await shows(admin.locator('.diff'), 'Comments and layout only', 'security');
    await press(admin, 'Protection');
    await admin.getByLabel('Who may publish').selectOption('named');
    await admin.getByLabel('Publishers').fill(' cal \n\ngroup:platform');
    await press(admin, 'Save');
    await shows(admin.getByRole('main'), 'cal, group:platform');

    await follow(other, 'guarded');
    await press(other, 'Retire');
    await shows(other.getByRole('dialog'), 'Version 1 becomes live.');
    await press(other.getByRole('dialog'), 'Retire');
    await expect.poll(() => liveText('guarded')).toBe(yamlOf('guarded'));
  });
});
