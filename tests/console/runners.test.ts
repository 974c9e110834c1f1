import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { harnessOf, letGo, nodeCommand, roleExecutor, scratchSpace, writes } from '../e2e/steps/coding.ts';
import { startRun } from '../e2e/steps/runs.ts';
import { queue, run, SHORT_SEC, until, untilStatus } from '../e2e/steps/tasks.ts';
import { scriptExecutor } from '../support/index.ts';
import { expectOnlyText, MARKUP } from './support/markup.ts';
import { describeInBrowser, follow, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const scratch = scratchSpace();
const isLinux = process.platform === 'linux';

describeInBrowser('work on a runner', (synod, open) => {
  let runner: Awaited<ReturnType<typeof synod.runner>>;

  beforeAll(async () => {
    runner = await synod.runner({
      config: {
        projects: {
          shop: { workspace: scratch.repository({ 'a.txt': 'old\n' }) },
          ...(isLinux && {
            vault: {
              workspace: scratch.repository({ 'a.txt': '' }),
              allow_commands: true,
              sandbox: 'strict',
            },
          }),
        },
        executors: { script: scriptExecutor, role: roleExecutor },
      },
    });
  });

  test("a task's output shows as it comes, its diff is read and reverted, and it is erased", async () => {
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
    const page = await open('/runners', { expected: /status of 404/ });
    await follow(region(page, 'test-runner'), run_id);
    await expectOnlyText(page.getByRole('log'));

    letGo(signals);
    await shows(page.locator('.line.added'), 'new');
    await press(page, 'Revert');
    await shows(page.getByRole('dialog'), 'Begin', 'branch main made at', 'Your own edits may go too.');
    await press(page, 'Revert changes');
    await shows(headOf(page), 'Reverted');
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('old\n');
    await follow(headOf(page), 'Tasks');
    await shows(rowsOf(page, 'Tasks'), 'Renew', 'git init', 'Reverted');

    await operate(rowsOf(page, 'Tasks').getByRole('link'));
    await press(page, 'Erase');
    await press(page, 'Erase task');
    await shows(page.getByRole('main'), 'has been erased.');
    await follow(page, 'Tasks');
    await shows(page.getByRole('main'), 'No tasks yet.');
  });

  test.skipIf(!isLinux)('a task shows what its sandbox refused', async () => {
    const workspace = runner.workspace();
    const prompt =
      "try { fs.writeFileSync(process.cwd() + '/refused.txt', '') } catch ({ message }) { console.error(message) }";
    const page = await open(
      `/tasks/${(await run(synod.admin, { prompt, workspace, agent: 'script' })).run_id}`,
    );
    await shows(page.getByRole('main'), 'Refused by the sandbox', `${workspace}/refused.txt`, 'allow_write');
    await expectUsable(page, 'denials');
  });

  test.skipIf(!isLinux)(
    'a strict project is marked, and a run that failed in it says what was refused',
    async () => {
      const check = nodeCommand(`
      const { hostname: host, port, username, password } = new URL(process.env.HTTP_PROXY);
      const headers = { 'proxy-authorization': 'Basic ' + btoa(decodeURIComponent(username + ':' + password)) };
      require('http').get({ host, port, headers, agent: false, path: '${synod.urls[0]}/healthz' }, () => process.exit(1))`);
      const document = harnessOf({}, { check }, 'check>done');
      const run_id = await startRun(synod, document, { workspace: { project: 'vault' } });
      const page = await open('/runners');
      await shows(region(page, 'test-runner'), 'shop, vault (strict)');
      await page.goto(`${synod.urls[0]}/runs/${run_id}`);
      await shows(
        page.getByRole('main'),
        'Refused by the sandbox',
        new URL(synod.urls[0]).host,
        'allow_hosts',
      );
    },
  );

  test("a run is started on a project, and its gate shows every file of the code's diff", async () => {
    const roles = {
      write: writes(
        `fs.writeFileSync('a.lock', 'locked\\n'.repeat(10000)); fs.writeFileSync('a.txt', 'new\\n'); return 'Done.';`,
      ),
    };
    const gate = { type: 'human_gate', config: { message: 'Merge?' } };
    const { key } = await synod.publish(harnessOf(roles, { gate }, 'write>gate gate>done'));
    const page = await open(`/harnesses/${key}`);
    await press(page, 'Start a run');
    await page.getByLabel('Project').fill('shop');
    await press(page, 'Start');

    await follow(page, 'Review');
    await shows(page.locator('.diff').last(), 'a.txt', 'old', 'new');
    await shows(page.locator('.diff').first(), 'a.lock', '+10,000');
    const downloaded = page.waitForEvent('download');
    await press(page, 'Download');
    expect(readFileSync(await (await downloaded).path(), 'utf8')).toContain('\n-old\n+new\n');
    await page.goBack();
    await follow(page, 'Changes');
    await shows(page.locator('.line.added'), 'new');
    await expectUsable(page, 'run-changes');
  });

  test('a task is started and cancelled here, its newest output stays in view, and an ignored file is no "no files"', async () => {
    const [workspace, signals] = [runner.workspace({ '.gitignore': '*.log\n' }), scratch.folder()];
    execFileSync('git', ['init', '-q'], { cwd: workspace });
    const page = await open('/tasks');
    await press(page, 'New task');
    await press(page, 'Start task');
    await shows(page.getByRole('dialog'), 'Enter a prompt', 'Enter a folder');
    const lines = 'for (let n = 1; n <= 400; n++) console.log(n);';
    await page.getByLabel('Prompt').fill(`fs.writeFileSync('x.log', 'x'); ${lines} ${until(signals)}`);
    await page.getByLabel('Agent').selectOption('script');
    await page.getByLabel('Folder').fill(workspace);
    await page.getByLabel('Access').selectOption('workspace-write');
    await press(page, 'Start task');

    const log = page.getByRole('log');
    await shows(log, '399\n400');
    const [text, box] = [await log.locator('pre').boundingBox(), await log.boundingBox()];
    expect(text.y + text.height).toBeLessThan(box.y + box.height);
    expect(box.height).toBeLessThan(page.viewportSize().height);
    await expectUsable(page, 'task-running');
    await press(page, 'Cancel');
    await press(page, 'Cancel task');
    await shows(region(page, 'Changes'), 'x.log');
    expect(await region(page, 'Changes').innerText()).not.toMatch(/no files|0 files/);
    await follow(headOf(page), 'Tasks');
    await shows(rowsOf(page, 'Tasks').first(), "fs.writeFileSync('x.log'", 'Cancelled');
  });

  test('a diff has every file under its real name, and a revert that waits is seen, as is its backup', async () => {
    const [workspace, signals] = [runner.workspace({ 'src.js': 'old\n' }), scratch.folder()];
    const writing = { workspace, mode: 'workspace-write', agent: 'script' };
    const prompt = `fs.writeFileSync('a.lock', 'a line of a lock file that goes on\\n'.repeat(40000));
      fs.writeFileSync('résumé.md', 'CV\\n'); fs.writeFileSync('src.js', 'new\\n');
      console.log('## Done\\n\\nI changed **three** files:\\n\\n- the lock file\\n- ![a chart](https://example.com/c.png) <b>bold</b> &#x202e;');`;
    const { run_id } = await run(synod.admin, { ...writing, prompt, task_name: 'Update the dependencies' });
    const page = await open(`/tasks/${run_id}`);
    await expect
      .poll(() => page.locator('.diff > summary').allTextContents())
      .toEqual(['a.lock+40,000−0', 'résumé.md+1−0', 'src.js+1−1']);
    expect(await page.locator('.line.added').allTextContents()).toEqual(['1+CV', '1+new']);

    const answer = region(page, 'Answer');
    await answer.getByRole('heading', { name: 'Done' }).waitFor();
    await shows(answer, 'Image: a chart (https://example.com/c.png) <b>bold</b> \\u202e');
    await expectUsable(page, 'task');
    await press(answer, 'Plain text');
    await shows(answer, 'I changed **three** files');

    const blocker = await queue(synod.admin, { ...writing, prompt: until(signals) });
    await untilStatus(synod.admin, blocker, { status: 'RUNNING' });
    await press(page, 'Revert');
    await press(page, 'Revert changes');
    await page.keyboard.press('Escape');
    await shows(page.getByRole('main'), 'A revert is pending.');
    await expect
      .poll(() => synod.admin.call('get_task_result', { run_id }))
      .toMatchObject({ revert_pending: true });
    await page.reload();
    await shows(page.getByRole('main'), 'A revert is pending.');
    letGo(signals);
    const downloaded = page.waitForEvent('download');
    await press(page, 'Download the backup');
    expect(readFileSync(await (await downloaded).path(), 'utf8')).toContain('\n+new\n');
  });

  test('a runner that is killed stays, offline, with the task that it held, whose changes are not known', async () => {
    const doomed = await synod.runner({ config: { name: 'doomed', lease_sec: SHORT_SEC } });
    const prompt = `fs.writeFileSync('a.txt', 'half'); console.log('Begun'); setInterval(() => {}, 1000);`;
    const task = { prompt, workspace: doomed.workspace(), mode: 'workspace-write', task_name: 'Half done' };
    await untilStatus(synod.admin, await queue(synod.admin, task), { status: 'RUNNING' });
    await doomed.process.stop('SIGKILL');
    await expect
      .poll(async () => (await synod.admin.call('get_server_status')).offline_runners)
      .toHaveLength(1);

    const page = await open('/');
    await shows(region(page, 'Broken'), 'This runner is offline', 'Half done');
    await follow(page, 'Runners');
    await shows(region(page, 'doomed'), 'Offline', 'Interrupted');
    await expectUsable(page, 'runners');
    await follow(region(page, 'doomed'), 'Half done');
    await shows(region(page, 'Changes'), 'not known until its runner is back');
    await follow(headOf(page), 'Tasks');
    await shows(rowsOf(page, 'Tasks').first(), 'Half done', 'doomed');
    await expectUsable(page, 'tasks');
  });
});
