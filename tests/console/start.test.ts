import { expect, test } from 'vitest';
import { chain, task } from '../e2e/steps/runs.ts';
import { describeInBrowser, operate, press, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('the form that starts a run', (synod, open) => {
  async function openForm(document) {
    await synod.publish(document);
    const page = await open(`/harnesses/${document.key}`);
    await press(page, 'Start a run');
    return page;
  }

  async function started(page) {
    await press(page, 'Start');
    await page.waitForURL(/\/runs\//);
    return synod.admin.call('council.get_run', { run_id: page.url().split('/').at(-1) });
  }

  test('keeps what was typed through Escape and a new version, and starts the version that it shows', async () => {
    const topic = { type: 'string' };
    const document = chain({ work: task }, { input_schema: { properties: { topic } } });
    const page = await openForm(document);
    await page.getByLabel('topic').fill('Tides');
    await page.getByLabel('Title of the run').fill('For the newsletter');
    await page.keyboard.press('Escape');
    await press(page, 'Start a run');

    await synod.publish({
      ...document,
      input_schema: { properties: { words: { type: 'integer', default: 300 }, topic } },
    });
    await shows(page.getByRole('dialog'), `Start ${document.key} v1`, 'v2 is now the live version.');
    await press(page, 'Use v2');
    await page.getByLabel('words').waitFor();
    expect(await started(page)).toMatchObject({
      version: 2,
      title: 'For the newsletter',
      input: { topic: 'Tides', words: 300 },
    });

    await page.goBack();
    await press(page, 'Start a run');
    expect(await page.getByLabel('topic').inputValue()).toBe('');
  });

  const input_schema = {
    required: ['order', 'note', 'reason', 'tags', 'extra'],
    properties: {
      order: { type: 'integer', description: 'The number on the invoice.' },
      note: { type: ['string', 'null'] },
      reason: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      tags: { type: 'array', items: { type: 'string' } },
    },
  };

  test('sends a long integer, null, an empty list and a field that is only required', async () => {
    const page = await openForm(chain({ work: task }, { input_schema }));
    await page.getByLabel('order').fill('1234567890123456789');
    await page.getByLabel('note').fill('Left at the door');
    await page.getByLabel('extra').fill('{"a":');
    await page.keyboard.press('Escape');
    await press(page, 'Start a run');
    await press(page, 'Start');
    await page.locator('textarea[aria-invalid=true]').waitFor();
    await expectUsable(page, 'start-fields');
    await page.getByLabel('extra').fill('{"a": 9007199254740993}');
    expect((await started(page)).input).toEqual({
      order: '1234567890123456789',
      note: 'Left at the door',
      reason: null,
      tags: [],
      extra: { a: '9007199254740993' },
    });
  });

  test('takes as JSON what its fields cannot say', async () => {
    const page = await openForm(chain({ work: task }, { input_schema }));
    await page.getByLabel('order').fill('7');
    await operate(page.getByLabel('Enter as JSON'), 'Space');
    const whole = page.getByLabel('Input');
    expect(JSON.parse(await whole.inputValue())).toMatchObject({ order: 7 });
    const input = { order: 7, note: '', reason: ' ', tags: ['two\nlines'], extra: null, unlisted: true };
    await whole.fill(JSON.stringify(input));
    expect((await started(page)).input).toEqual(input);
  });
});
