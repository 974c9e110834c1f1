import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ScriptedAgent, script } from '../acp-agent/index.ts';
import { letGo, scratchSpace } from '../e2e/steps/coding.ts';
import { expectOnlyText, MARKUP } from './support/markup.ts';
import { LOST, SlowProxy } from './support/proxy.ts';
import { describeInBrowser, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const scratch = scratchSpace();

describeInBrowser('sessions', (synod, open) => {
  let runner: Awaited<ReturnType<typeof synod.runner>>;

  beforeAll(async () => {
    runner = await synod.runner({
      config: { subagents: { scripted: new ScriptedAgent(scratch.folder()).config } },
    });
  });

  async function begin(files = {}) {
    const cwd = runner.workspace(files);
    const { session } = await synod.admin.call('session.open', { subagent: 'scripted', cwd });
    const call = (name, args) => synod.admin.call(`session.${name}`, { session, ...args });
    return { cwd, path: `/sessions/${session}`, call };
  }

  test('a double click approves one request, and a question with several choices has checkboxes', async () => {
    const { cwd, call } = await begin({ 'a.txt': 'old\n' });
    const anyOf = ['Lint', 'Test', 'Build'].map((title) => ({
      const: title.toLowerCase(),
      title,
      description: `${title} each package`,
    }));
    const properties = {
      checks: { type: 'array', title: 'Checks', items: { anyOf } },
      systems: { type: 'array', items: { type: 'string', enum: ['linux', 'mac'] } },
    };
    const ask = { ask: 'What should CI do?', schema: { type: 'object', properties } };
    await call('prompt', {
      text: script({ say: MARKUP }, { write: 'a.txt', content: 'new\n' }, { run: 'rm -r docs' }, ask, {
        ask: 'Anything else?',
        schema: { type: 'object', properties: {} },
      }),
    });
    const page = await open('/sessions');
    await shows(rowsOf(page, 'Sessions'), 'Needs approval');
    await expectUsable(page, 'sessions');
    await operate(rowsOf(page, 'Sessions').getByRole('link'));
    await expectOnlyText(region(page, 'Transcript'));
    await shows(region(page, 'Approval').locator('.diff'), 'old', 'new');

    // The second click of the pair meets the next request's button in the moment that it appears.
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        const next = [...document.querySelectorAll('[aria-label=Approval]')].find((one) =>
          one.textContent.includes('rm -r'),
        );
        next?.querySelector('button.primary').click();
        if (next) observer.disconnect();
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    await page.getByRole('button', { name: 'Approve' }).dblclick();
    const next = region(page, 'Approval').filter({ hasText: 'rm -r docs' });
    await press(next, 'Reject');
    await shows(next, 'Rejected');
    expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('new\n');

    await shows(region(page, 'Question'), 'Lint each package');
    for (const name of ['Build', 'Lint', 'mac']) await operate(page.getByRole('checkbox', { name }), 'Space');
    await page.reload();
    await region(page, 'Question').waitFor();
    await expectUsable(page, 'session');
    await press(page, 'Answer');
    await shows(region(page, 'Transcript'), '"checks":["lint","build"],"systems":["mac"]');
    const last = region(page, 'Question').filter({ hasText: 'Anything else?' });
    await press(last, 'Decline');
    await shows(last, 'Declined');
  });

  test('one is opened here, a message whose answer was lost is said once, and closing asks and can be undone', async () => {
    const through = await SlowProxy.before(synod);
    const page = await open('/sessions', { through, expected: LOST });
    await press(page, 'New session');
    await page.getByLabel('Project').selectOption('shop');
    await press(page, 'Open session');
    await page.getByLabel('Message').fill('Hello.');
    through.loseAnswer('session.prompt');
    await press(page, 'Send');
    await shows(page.getByRole('alert'), 'It may have been done.');
    await shows(region(page, 'Transcript'), 'You said: Hello.');
    await press(page, 'Send');
    await expect.poll(() => page.getByLabel('Message').inputValue()).toBe('');

    await press(page, 'Close session');
    await press(page, 'Close it');
    await shows(headOf(page), 'Closed');
    await press(page, 'Reopen');
    await page.getByLabel('Message').fill(script({ tell: 'prompts' }));
    await press(page, 'Send');
    await shows(region(page, 'Transcript'), '["Hello.","[');
  });

  test('turns that were cut off, refused, stopped or failed stay marked after later ones', async () => {
    const { path, call } = await begin();
    await call('prompt', { text: script({ say: 'First' }, { stop: 'max_tokens' }) });
    await call('prompt', { text: script({ stop: 'refusal' }) });
    await call('prompt', { text: script({ error: { code: -32603, message: 'Overloaded' } }) });
    await call('prompt', { text: script({ say: 'Waiting' }, { wait: 'cancel' }), wait_ms: 0 });
    const page = await open(path);
    await shows(region(page, 'Transcript'), 'Overloaded');
    await press(page, 'Stop the turn');
    await shows(region(page, 'Transcript'), 'The turn was stopped.');
    await call('prompt', { text: 'Go on.' });
    await page.reload();
    await expect
      .poll(() => region(page, 'Transcript').innerText())
      .toMatch(
        /First\s+The turn was cut off.*refused to go on.*The turn failed.*Overloaded.*was stopped.*You said: Go on/s,
      );
    await expectUsable(page, 'session-breaks');
  });

  test('a long reply that is shown whole goes on growing, and a request stays in view behind 110 later items', async () => {
    const [{ path, call }, signals] = [await begin(), scratch.folder()];
    const growing = [
      { say: 'word '.repeat(7000) },
      { waitForFile: join(signals, 'go') },
      { say: 'The end.' },
    ];
    await call('prompt', { text: script(...growing), wait_ms: 0 });
    const page = await open(path);
    const reply = region(page, 'Transcript').locator('> div:not(:has(.prompt))').last();
    await press(reply, 'Show all of it');
    await expect.poll(async () => (await reply.innerText()).length).toBeGreaterThan(34_000);
    letGo(signals);
    await shows(reply, 'The end.');

    await call('status', { wait_ms: 30_000 });
    await call('prompt', { text: script({ together: [{ run: 'make deploy' }, { calls: 110 }] }) });
    await page.getByRole('button', { name: /^Show earlier/ }).waitFor();
    await press(page, 'Allow for this session');
    await shows(headOf(page), 'Idle');
  });
});
