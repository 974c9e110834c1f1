// The demo and `npm pack` both build in the checkout, so they share a file and take turns.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { isQuick, repositoryRoot, ServerProcess } from '../support/cli.ts';
import { connectMcp } from '../support/mcp.ts';
import { copyWorkingTree, run } from './shell.ts';
import { expectWorkersToWork } from './workers/workers.ts';

const scratch = mkdtempSync(join(tmpdir(), 'synod-package-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A repository of the working tree as it is now, with nothing installed or built. */
async function snapshot() {
  const source = join(scratch, 'source');
  await copyWorkingTree(source);
  const identity = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  const git = (...args) => run(source, 'git', ...identity.flatMap((setting) => ['-c', setting]), ...args);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-verify', '-qm', 'Snapshot');
  return source;
}

async function installInto(name, spec) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await run(project, 'npm', 'install', spec);
  return project;
}

async function expectToRunAHarness(project) {
  const [bin, data] = [join(project, 'node_modules/.bin/synod'), join(project, 'data')];
  expect((await run(project, bin, '--version')).stdout).toMatch(/^\d+\.\d+\.\d+/);
  const server = new ServerProcess({ bin, args: ['dev', '--data', data], logFile: join(project, 'log') });
  onTestFinished(() => server.stop('SIGKILL'));
  await server.start();

  const token = readFileSync(join(data, 'agent-token'), 'utf8').trim();
  const agent = await connectMcp('2.x', `${server.url}/mcp`, token);
  const { run_id } = await agent.call('council_start_run', {
    harness_id: 'fan-out',
    input: { questions: ['A?', 'B?'] },
  });
  for (const output of [{ answer: 'a' }, { answer: 'b' }, { summary: 'a and b' }]) {
    const { lease_token } = await agent.call('work_claim', { agent_id: 'agent', run_id, wait_ms: 30_000 });
    await agent.call('work_complete', { lease_token, output });
  }
  expect(await agent.call('council_get_run', { run_id })).toMatchObject({
    status: 'completed',
    output: { summary: 'a and b' },
  });
  await agent.sdk.close();
  await expectWorkersToWork(project, server, token);
  expect(await server.stop('SIGTERM')).toBe(0);
}

test('the demo takes a fork, a loop and a gate to completed, and a council to the board', async () => {
  const { stdout } = await run(repositoryRoot, 'npm', 'run', 'demo');
  expect(stdout.match(/check_(facts|style) +scripted-reviewer-\d hands in/g)).toHaveLength(4);
  expect(stdout).toMatch(
    /pass 1: repeat.*pass 2: done.*scripted-approver decides: approve.*Status: completed/s,
  );
  expect(stdout).toMatch(
    /proposes Outbox.*decided: Outbox, with 1 dissenting.*Status: completed.*Add the outbox table/s,
  );
});

test('installed from npm pack, it runs a harness, and its workers work', async () => {
  const { stdout } = await run(repositoryRoot, 'npm', 'pack', '--json', '--pack-destination', scratch);
  const [{ filename, files }] = JSON.parse(stdout);
  expect(files.map(({ path }) => path)).toContain('harness.schema.json');
  expect(files.filter(({ path }) => /(?<!\.d)\.ts$/.test(path))).toEqual([]);

  const project = await installInto('from-pack', join(scratch, filename));
  expect(readdirSync(join(project, 'node_modules'))).not.toContain('mongodb');
  await expectToRunAHarness(project);
});

// npm installs every development dependency for this, so it also shows that a clean clone builds.
test.skipIf(isQuick)('installed from a git URL, it runs a harness, and its workers work', async () => {
  await expectToRunAHarness(await installInto('from-git', `git+${pathToFileURL(await snapshot())}`));
});
