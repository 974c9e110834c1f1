import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import { expect, inject, onTestFinished, test } from 'vitest';
import { chain } from '../e2e/steps/runs.ts';
import { connectStdioMcp, pathWithoutAgents, runCli, ServerProcess } from '../support/index.ts';
import { launch } from './support/chromium.ts';
import { follow, headOf, press, shows } from './support/suite.ts';

function newHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'synod-link-')));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const variables = { HOME: home, PATH: pathWithoutAgents(home), SYNOD_PORT: '0' };
  return { home, variables, kept: (name) => readFileSync(join(home, '.synod', name), 'utf8').trim() };
}

test.skipIf(!inject('chromium'))(
  "synod dev's link signs in a person, who approves an agent's run",
  async () => {
    const { home, variables, kept } = newHome();
    const server = new ServerProcess({ args: ['dev'], variables, logFile: join(home, 'log') });
    onTestFinished(() => server.stop('SIGKILL'));
    await server.start();
    await expect.poll(() => server.stdout).toContain('Ctrl-C');
    const [link, token] = /http\S+#token=(\S+)/.exec(server.stdout);
    expect([kept('agent-token'), kept('admin-token')]).not.toContain(token);

    const agent = new SynodClient({ url: server.url, token: kept('agent-token') });
    const document = JSON.stringify(chain({ gate: { type: 'human_gate', config: { message: 'Go on?' } } }));
    const { version_id } = await agent.call('harness.apply', { document });
    await agent.call('council.start_run', { version_id, title: 'Mine' });

    const browser = await launch(inject('chromium'));
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const visited = [];
    page.on('request', (request) => visited.push(request.url()));
    await page.goto(link);
    await page.waitForURL(`${server.url}/`);
    await page.getByRole('region', { name: 'Running' }).getByText('Mine').click();
    await follow(page, 'Review');
    await press(page, 'Approve');
    await shows(headOf(page), 'Approved');

    const history = await page.evaluate('navigation.entries().map(({ url }) => url)');
    expect([...visited, ...history, server.log()].join()).not.toContain(token);
  },
);

test("a server that synod mcp starts keeps the person's token from the agent and from its log", async () => {
  const { home, variables, kept } = newHome();
  onTestFinished(() => runCli(['stop'], variables));
  const editor = await connectStdioMcp('2.x', { cwd: home, variables });
  onTestFinished(() => editor.sdk.close());

  const told = [editor.sdk.getInstructions(), await editor.call('get_server_status'), kept('server.log')];
  expect(JSON.stringify(told)).not.toContain(kept('console-token'));
  expect(statSync(join(home, '.synod/console-token')).mode & 0o777).toBe(0o600);
});
