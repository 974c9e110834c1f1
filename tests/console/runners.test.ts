import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ScriptedAgent, script } from '../acp-agent/index.ts';
import { harnessOf, letGo, roleExecutor, scratchSpace, writes } from '../e2e/steps/coding.ts';
import { queue, until } from '../e2e/steps/tasks.ts';
import { scriptExecutor } from '../support/index.ts';
import { expectOnlyText, MARKUP } from './support/markup.ts';
import { describeInBrowser, follow, headOf, press, region, rowsOf, shows } from './support/suite.ts';

const scratch = scratchSpace();

describeInBrowser('work on a runner', (synod, open) => {
  let runner: Awaited<ReturnType<typeof synod.runner>>;

  beforeAll(async () => {
    runner = await synod.runner({
      config: {
        projects: { shop: { workspace: scratch.repository({ 'a.txt': 'old\n' }) } },
        executors: { script: scriptExecutor, role: roleExecutor },
        subagents: { scripted: new ScriptedAgent(scratch.folder()).config },
      },
    });
  });

  test("a task's output shows as it comes, and its diff is read and reverted", async () => {
    const [workspace, signals] = [runner.workspace({ 'a.txt': 'old\n' }), scratch.folder()];
    const commit =
      'git init -qb main && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m Begin';
    const prompt = `child_process.execSync('${commit}'); fs.writeFileSync('a.txt', 'new\\n'); console.log(${JSON.stringify(MARKUP)}); ${until(signals)}`;
    const run_id = await queue(synod.admin, {
      prompt,
      workspace,
      mode: 'workspace-write',
      task_name: 'Renew',
    });
    const page = await open('/runners');
    await follow(region(page, 'test-runner'), run_id);
    await expectOnlyText(page.getByRole('log'));

    letGo(signals);
    await shows(page.locator('.line.added'), 'new');
    await press(page, 'Revert');
    await shows(page.getByRole('dialog'), 'Begin', 'branch main made at');
    await press(page, 'Revert changes');
    await shows(headOf(page), 'Reverted');
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('old\n');
    await follow(headOf(page), 'Tasks');
    await shows(rowsOf(page, 'Tasks'), 'Renew', 'Reverted');
  });

  test("a run is started on a project, and its gate shows the code's diff", async () => {
    const roles = { write: writes(`fs.writeFileSync('a.txt', 'new\\n'); return 'Done.';`) };
    const gate = { type: 'human_gate', config: { message: 'Merge?' } };
    const { key } = await synod.publish(harnessOf(roles, { gate }, 'write>gate gate>done'));
    const page = await open(`/harnesses/${key}`);
    await press(page, 'Start a run');
    await page.getByLabel('Project').fill('shop');
    await press(page, 'Start');

    await follow(page, 'Review');
    await shows(page.locator('.diff'), 'a.txt', 'old', 'new');
    const downloaded = page.waitForEvent('download');
    await press(page, 'Download');
    expect(readFileSync(await (await downloaded).path(), 'utf8')).toContain('\n-old\n+new\n');
    await page.goBack();
    await follow(page, 'Changes');
    await shows(page.locator('.line.added'), 'new');
  });

  test("a person answers the approval and the question of an agent's session, and speaks in it", async () => {
    const [agent, cwd] = [await synod.client('delegate'), runner.workspace({ 'a.txt': 'old\n' })];
    const { session } = await agent.call('session.open', { subagent: 'scripted', cwd });
    const text = script({ say: MARKUP }, { write: 'a.txt', content: 'new\n' }, { ask: 'Which colour?' });
    await agent.call('session.prompt', { session, text });
    const page = await open('/sessions');
    await shows(rowsOf(page, 'Sessions'), 'Needs approval');
    await rowsOf(page, 'Sessions').click();
    const transcript = region(page, 'Transcript');
    await expectOnlyText(transcript);

    await shows(region(page, 'Approval').locator('.diff'), 'old', 'new');
    await press(page, 'Approve');
    await region(page, 'Question').getByLabel('colour').selectOption('blue');
    expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('new\n');
    await press(page, 'Answer');
    await shows(transcript, '"colour":"blue"');

    await page.getByLabel('Message').fill('Thanks.');
    await press(page, 'Send');
    await shows(transcript, 'You said: Thanks.');
    await press(page, 'Close session');
    await press(page, 'Close it');
    await shows(headOf(page), 'Closed');
  });
});
