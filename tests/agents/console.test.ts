import { afterAll, expect, test } from 'vitest';
import { describeInBrowser, press, region, shows } from '../console/support/suite.ts';
import { expectUsable } from '../console/support/usable.ts';
import { createAgentHome, ScriptedModel } from './support/index.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);

afterAll(async () => {
  await model.stop();
  home.remove();
});

describeInBrowser('a real agent', (synod, open) => {
  test("Claude's question with several choices is answered in the console", async () => {
    await synod.runner({ config: { allowed_workspaces: [home.workspaces] }, variables: home.variables });
    const options = ['Lint', 'Test', 'Build'].map((label) => ({
      label,
      description: `${label} each package`,
    }));
    const questions = [{ question: 'Which checks?', header: 'Checks', multiSelect: true, options }];
    const { marker, requests } = model.script([
      { tool: 'AskUserQuestion', input: { questions } },
      { text: 'I will **lint** and **build**.' },
    ]);

    const page = await open('/sessions');
    await press(page, 'New session');
    await page.getByLabel('Agent').selectOption('claude');
    await page.getByLabel('Folder').fill(home.folder());
    await press(page, 'Open session');
    await page.getByLabel('Message').fill(`Follow ${marker}.`);
    await press(page, 'Send');

    await shows(region(page, 'Question'), 'Which checks?', 'Test each package');
    for (const name of ['Lint', 'Build']) await page.getByRole('checkbox', { name }).check();
    await expectUsable(page, 'claude-question');
    await press(page, 'Answer');
    await shows(region(page, 'Transcript'), 'I will lint and build.');
    expect(requests[1].conversation).toContain(String.raw`\"Which checks?\"=\"Lint, Build\"`);
  });
});
