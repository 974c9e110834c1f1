import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  builtCli,
  describeOnBothBackings,
  expectRefusal,
  repositoryRoot,
  resultOf,
  runCli,
  ServerProcess,
  version,
} from '../support/index.ts';

const examples = readdirSync(join(repositoryRoot, 'examples')).filter((name) => name.endsWith('.yaml'));

/** A `synod dev` on a new folder, not yet started. */
function devServer(variables = {}) {
  const home = mkdtempSync(join(tmpdir(), 'synod-cli-'));
  const data = join(home, 'my data');
  const server = new ServerProcess({ args: ['dev', '--data', data], variables, logFile: join(home, 'log') });
  onTestFinished(async () => {
    await server.stop('SIGKILL');
    rmSync(home, { recursive: true });
  });
  const kept = (name) => readFileSync(join(data, name), 'utf8').trim();
  const client = (name) => new SynodClient({ url: server.url, token: kept(name) });
  return { server, home, data, kept, client };
}

async function expectPlainRefusal(running, message) {
  const { code, stderr } = await running;
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
  return stderr;
}

describe('the command line', () => {
  test('it prints the version of the package', async () => {
    expect(await runCli(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  });

  test.each([
    [['dev', '--port', 'http'], /--port.*0 to 65535/],
    [['runs', 'lsit'], /Did you mean list/],
    [['runs', 'list', '--limit', '0'], /at least 1/],
    [['runs', 'list', '--status', 'done'], /one of queued, running/],
    [['tokens', 'create', 'ci', '--role', 'viewer,boss'], /one of builder, operator/],
  ])('%j is wrong usage', async (args, message) => {
    expect(await runCli(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test.each([
    [['dev'], { SYNOD_MAX_WAIT_MS: 'soon' }, /SYNOD_MAX_WAIT_MS must/],
    [['serve', 'gatewya'], {}, /no service "gatewya".*gateway/],
    [['serve', 'all'], {}, /SYNOD_MONGODB_URL is not set/],
    [['serve', 'all'], { SYNOD_MONGODB_URL: 'mongodb://127.0.0.1/synod' }, /SYNOD_NATS_URL is not set/],
    [['rebuild-views', '--data', join(tmpdir(), 'synod-no-such-folder')], {}, /no data folder/],
  ])('it refuses %j with %j', (args, variables, message) =>
    expectPlainRefusal(runCli(args, variables), message),
  );
});

describe('a command that is given files', () => {
  test.skipIf(process.platform === 'win32')('it fails when its output does not fit in the file', async () => {
    const script = 'trap "" XFSZ; ulimit -f 1; exec "$@" >"$OUT"';
    const command = [process.execPath, builtCli(), 'harness', 'schema'];
    const env = { OUT: join(devServer().home, 'schema.json') };
    const child = spawn('/bin/sh', ['-c', script, 'sh', ...command], { env });
    await expectPlainRefusal(resultOf(child), /The output is incomplete\. EFBIG/);
  });

  test('it validates those that follow one that cannot be read', async () => {
    const [missing, example] = [
      join(repositoryRoot, 'missing.yaml'),
      join(repositoryRoot, 'examples/fan-out.yaml'),
    ];
    expect(await runCli(['harness', 'validate', missing, example])).toEqual({
      code: 1,
      stdout: `${example} is valid.\n  The worst case of a run: any number of work items, and any cost.\n`,
      stderr: `synod: Cannot read ${missing}. There is no such file.\n`,
    });
  });
});

describe('synod dev', () => {
  test('it says how to connect with a token that cannot approve, and keeps the admin token private', async () => {
    const { server, data, kept, client } = devServer();
    await server.start();

    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(server.stdout).toContain(
      `"${server.url}/mcp?toolsets=essentials" --header "Authorization: Bearer ${kept('agent-token')}"`,
    );
    expect(server.stdout).toContain(`codex mcp add synod --url "${server.url}/mcp?toolsets=essentials"`);
    expect(server.stdout).toContain(`$(cat '${join(data, 'admin-token')}')`);
    expect(server.stdout + server.log()).not.toContain(kept('admin-token'));
    for (const name of ['admin-token', 'agent-token', 'server.json']) {
      expect(statSync(join(data, name)).mode & 0o777).toBe(0o600);
    }

    const agent = client('agent-token');
    expect(await agent.call('work.claim', { agent_id: 'a' })).toMatchObject({ claimed: false });
    await expectRefusal(agent.call('admin.list_tokens'), 'auth.forbidden');
    await expectRefusal(
      agent.call('approval.decide', { approval_id: 'a', decision: 'approve' }),
      'auth.forbidden',
    );
  });

  test("a later start keeps both tokens and the user's changes to an example", async () => {
    const { server, client } = devServer();
    await server.start();
    const [admin, firstWelcome] = [client('admin-token'), server.stdout];
    await expect.poll(async () => (await admin.call('harness.list')).harnesses).toHaveLength(examples.length);
    const example = readFileSync(join(repositoryRoot, 'examples/fan-out.yaml'), 'utf8');
    const document = example.replace('max_concurrency: 8', 'max_concurrency: 2');
    expect(await admin.call('harness.apply', { document })).toMatchObject({ version: 2 });

    expect(await server.stop('SIGINT')).toBe(0);
    await server.start();

    expect(server.stdout).toBe(firstWelcome);
    expect(await admin.call('harness.apply', { document })).toMatchObject({ version: 2, changed: false });
  });

  test('a revoked agent token is replaced at the next start', async () => {
    const { server, client } = devServer();
    await server.start();
    const [admin, revoked] = [client('admin-token'), client('agent-token')];
    const { tokens } = await admin.call('admin.list_tokens');
    const { token_id } = tokens.find(({ name }) => name === 'local-agent');
    await admin.call('admin.revoke_token', { token_id });

    await server.stop('SIGKILL');
    await server.start();

    await expectRefusal(revoked.call('harness.list'), 'auth.required');
    expect(await client('agent-token').call('harness.list')).toHaveProperty('harnesses');
  });

  test('an admin token from the environment is neither stored nor printed', async () => {
    const token = 'a-token-from-the-environment';
    const { server, data } = devServer({ SYNOD_ADMIN_TOKEN: token });
    await server.start();

    expect(await new SynodClient({ url: server.url, token }).call('admin.list_tokens')).toHaveProperty(
      'tokens',
    );
    expect(readdirSync(data)).not.toContain('admin-token');
    expect(server.stdout).not.toContain(token);
  });

  test('a folder in use, a busy port and a file in place of a folder are refused, and the first server goes on', async () => {
    const { server, home, data } = devServer();
    await server.start();
    const { port } = new URL(server.url);
    const dev = (dir) => runCli(['dev', '--data', dir, '--port', port]);
    writeFileSync(join(home, 'file'), '');

    await expectPlainRefusal(dev(data), /Another Synod process is using the data folder/);
    await expectPlainRefusal(dev(join(home, 'other')), `Port ${port} is in use`);
    await expectPlainRefusal(dev(join(home, 'file')), /Cannot open the data folder/);
    expect((await runCli(['rebuild-views', '--data', data])).code).toBe(0);
  });

  test('views are rebuilt only for whoever can read the folder, and also after a crash', async () => {
    const { server, data, kept } = devServer();
    await server.start();
    const headers = { authorization: `Bearer ${kept('agent-token')}` };
    expect((await fetch(`${server.url}/local/rebuild-views`, { method: 'POST', headers })).status).toBe(401);

    await server.stop('SIGKILL');
    const rebuilt = await runCli(['rebuild-views', '--data', data]);
    expect(rebuilt).toMatchObject({ code: 0, stdout: expect.stringContaining('Rebuilt the views') });
  });
});

describeOnBothBackings('a running deployment', (synod) => {
  test('every process answers its probes without a token', async () => {
    for (const url of synod.processUrls) {
      expect((await fetch(`${url}/healthz`)).status).toBe(200);
      expect(await (await fetch(`${url}/readyz?from=test`)).json()).toMatchObject({ status: 'ready' });
      expect(await (await fetch(`${url}/metrics`)).text()).toContain('synod_service_info{');
    }
  });

  test("every example is valid and without warnings, once each is there to be another's child", async () => {
    const documents = examples.map((name) => readFileSync(join(repositoryRoot, 'examples', name), 'utf8'));
    for (const document of documents) await synod.publish(document);
    for (const [at, document] of documents.entries()) {
      const verdict = await synod.admin.call('harness.validate', { document });
      expect(verdict, examples[at]).toMatchObject({ valid: true, errors: [], warnings: [] });
    }
  });
});

describeOnBothBackings(
  'operating a deployment',
  (synod) => {
    async function startHeldRun() {
      const { version_id } = await synod.publish(
        readFileSync(join(repositoryRoot, 'examples/fan-out.yaml'), 'utf8'),
      );
      return synod.admin.call('council.start_run', {
        version_id,
        input: { questions: ['Why?'] },
        hold: true,
      });
    }

    test('rebuild-views works while it serves', async () => {
      const { run_id } = await startHeldRun();
      expect(await synod.cli(['rebuild-views'])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Streams: [1-9]\d*, rows: [1-9]/),
      });
      expect((await synod.admin.call('council.list_runs')).runs).toMatchObject([{ run_id }]);
    });

    test('on SIGTERM a long poll returns, every process exits with 0, and the data stays', async () => {
      const { run_id } = await startHeldRun();
      const token = (await synod.client('viewer')).token;
      const feed = await fetch(`${synod.urls[0]}/v1/runs/${run_id}/events`, {
        headers: { authorization: `Bearer ${token}` },
      });
      const poll = synod.admin
        .call('work.claim', { agent_id: 'idle', wait_ms: 50_000 })
        .catch((error) => error);
      await synod.admin.call('council.get_run', { run_id });

      const codes = await Promise.all(synod.processes().map((server) => server.stop('SIGTERM')));

      expect(new Set(codes)).toEqual(new Set([0]));
      expect(await poll).toSatisfy((answer) => answer.claimed === false || answer.code === 'unavailable');
      expect(feed.status).toBe(200);
      await synod.restart();
      expect(await synod.admin.call('council.get_run', { run_id })).toMatchObject({ status: 'queued' });
    });
  },
  { private: true },
);
