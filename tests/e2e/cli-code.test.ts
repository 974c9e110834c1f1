import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  describeOnBothBackings,
  pathWithoutAgents,
  ServerProcess,
  scriptExecutor,
} from '../support/index.ts';
import { cliOf, ESCAPES, ESCAPES_AS_TEXT, fieldsIn, launch } from './steps/cli.ts';
import { git, harnessOf, roleExecutor, scratchSpace, writes } from './steps/coding.ts';
import { chain, settled, startRun, task, workOn } from './steps/runs.ts';
import { LINGER } from './steps/tasks.ts';

const scratch = scratchSpace();

describeOnBothBackings('the CLI, on tasks and code', (synod) => {
  const cli = cliOf(synod);
  let shop: string;
  let app: string;
  let runner: Awaited<ReturnType<typeof synod.runner>>;

  beforeAll(async () => {
    shop = scratch.repository({ 'a.txt': 'one\n' });
    const executors = { role: roleExecutor, script: scriptExecutor };
    app = join(scratch.repository({ 'top.txt': 'one\n', '.gitignore': '.env\n' }), 'app');
    const secrets = join(app, 'secrets');
    mkdirSync(secrets, { recursive: true });
    writeFileSync(join(secrets, 'token'), 'not for agents');
    const projects = { shop: { workspace: shop }, app: { workspace: app, uncommitted: 'include' } };
    runner = await synod.runner({
      config: { projects, executors },
      variables: { SYNOD_SECRETS_DIR: secrets },
    });
  });

  test('a task works in the current folder, prints only its answer, and is reverted', async () => {
    const cwd = runner.workspace();
    writeFileSync(join(cwd, '.gitignore'), '.env\n');
    const stdin = `for (const name of ['new.txt', '.env']) fs.writeFileSync(name, 'a'); console.log(${JSON.stringify(ESCAPES)})`;
    const { code, stdout, stderr } = await cli.run(['tasks', 'run', '-a', 'script', '--write', '-'], {
      cwd,
      stdin,
    });
    expect([code, stdout]).toEqual([0, `${ESCAPES_AS_TEXT}\n`]);
    expect(stderr).toMatch(/COMPLETED.*Changed 1 file.*new\.txt.*a revert leaves as it is:\n {2}\.env/s);
    expect(stderr).toContain('warning: Nothing kept the agent inside its folder.');

    expect(await cli.ok(['tasks', 'revert', /task_\w+/.exec(stderr)[0]])).toContain(
      'Reverted 1 file.\n  new.txt',
    );
    expect(existsSync(join(cwd, 'new.txt'))).toBe(false);
  });

  test("a detached task is watched with its agent's live output, and cancelled", async () => {
    const id = (
      await cli.ok(['tasks', 'run', '-a', 'script', '--project', 'shop', '--detach', LINGER])
    ).trim();
    const watching = cli.start(['tasks', 'watch', id], { isTerminal: true });
    await watching.prints('pids ');
    expect(await cli.ok(['tasks', 'cancel', id])).toBe(`${id} is CANCELLED.\n`);
    expect((await watching.ended).code).toBe(3);
    await expect
      .poll(async () => fieldsIn(await cli.ok(['tasks', 'list', '--status', 'cancelled'])))
      .toEqual([
        [id, 'CANCELLED', 'script', expect.stringMatching(/^const child = .*…$/), 'shop', expect.any(String)],
      ]);
  });

  test("a run's patch reaches git byte for byte, whatever its files hold", async () => {
    const bytes = [0xe9, 0x1b, 0x0d, 0x0a];
    const write = writes(`fs.writeFileSync('a.txt', Buffer.from([${bytes}])); return 'Done.';`);
    const { key } = await synod.publish(harnessOf({ write }, {}, 'write>done'));
    const { run_id } = await cli.json(['runs', 'start', key, '--project', 'shop', '--watch']);

    const printing = cli.start(['runs', 'patch', run_id]);
    expect((await printing.ended).code).toBe(0);
    const file = join(scratch.folder(), 'patch');
    writeFileSync(file, printing.bytes());
    git(shop, 'apply', file);
    expect([...readFileSync(join(shop, 'a.txt'))]).toEqual(bytes);
    expect(await cli.ok(['runs', 'patch', run_id], { isTerminal: true })).toContain('+\ufffd\\u001b');
  });

  test("a task cannot send back one of Synod's secrets that lies in its folder", async () => {
    const stdin = `console.log('ACTIONS_JSON: {"upload_files": ["secrets/token"]}')`;
    const { stderr } = await cli.run(['tasks', 'run', '-a', 'script', '-'], { cwd: app, stdin });
    expect(stderr).toContain('secrets/token was not stored.');
  });

  test('a run starts from uncommitted work but for secrets, and its changes are applied from a subfolder, if need be by force', async () => {
    writeFileSync(join(app, 'mine.txt'), 'mine\n');
    const write = writes(
      `for (const name of ['mine.txt', '../top.txt', '.env']) fs.appendFileSync(name, 'run\\n');`,
    );
    const gate = { type: 'human_gate' };
    const run_id = await startRun(synod, harnessOf({ write }, { gate }, 'write>gate gate>done'), {
      workspace: { project: 'app' },
    });
    const { workspace } = await settled(synod, run_id);
    expect(workspace.uncommitted).toMatchObject({ included: true, files: ['app/mine.txt'] });
    const here = { cwd: app, variables: { PATH: process.env.PATH } };
    const [shown, piped, early] = await Promise.all(
      ['get', 'patch', 'apply'].map((command) => cli.run(['runs', command, run_id], here)),
    );
    expect(shown.stdout).toMatch(
      /from 1 uncommitted file\n {2}app\/mine.txt.*not handed on\n {2}write: app\/.env/s,
    );
    expect(piped.stderr).toMatch(/has not ended.*git apply would skip/s);
    expect(early).toMatchObject({ code: 1, stderr: expect.stringMatching(/has not ended.*--force/) });

    await cli.ok(['approvals', 'reject', run_id]);
    expect(await cli.run(['runs', 'apply', run_id, '--force'], here)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Changed 2 files'),
      stderr: 'The run was rejected at its gate "gate".\n',
    });
    expect(['mine.txt', '../top.txt'].map((name) => readFileSync(join(app, name), 'utf8'))).toEqual([
      'mine\nrun\n',
      'one\nrun\n',
    ]);
  });
});

describe('the CLI, without SYNOD_URL', () => {
  test('it validates with no server, and sends no token to a stranger on the port of a dead one', async () => {
    const HOME = scratch.folder();
    const stdin = 'key: a\nnodes:\n  done: { type: edn }\n';
    expect(await launch(['harness', 'validate', '-'], { HOME }, { stdin }).ended).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^stdin:3:11: error: There is no node type "edn"/m),
    });

    const heard = [];
    const stranger = createServer((request, response) => {
      heard.push(request.headers.authorization);
      response.end('{}');
    });
    await new Promise((resolve) => stranger.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void stranger.close());
    const stale = { url: `http://127.0.0.1:${stranger.address().port}`, pid: process.pid, secret: 'dead' };
    mkdirSync(join(HOME, '.synod'));
    writeFileSync(join(HOME, '.synod/server.json'), JSON.stringify(stale));
    writeFileSync(join(HOME, '.synod/admin-token'), 'precious');
    expect(await launch(['runs', 'list'], { HOME }).ended).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('Start one with synod dev'),
    });
    expect(heard).toEqual(['Bearer dead']);
  });

  test("it finds the local server, works in the user's folder, and watches through a crash", async () => {
    const [HOME, cwd] = [scratch.folder(), scratch.folder()];
    const config = join(HOME, 'runner.yaml');
    writeFileSync(config, JSON.stringify({ executors: { script: scriptExecutor } }));
    const variables = { HOME, PATH: pathWithoutAgents(HOME) };
    const server = new ServerProcess({
      args: ['dev', '--config', config],
      variables,
      logFile: join(HOME, 'log'),
    });
    onTestFinished(() => server.stop('SIGKILL'));
    await server.start();
    const start = (args, stdin = '') => launch(args, { HOME }, { cwd, stdin });

    expect(await start(['tasks', 'run', 'console.log(process.cwd())']).ended).toMatchObject({
      stdout: `${cwd}\n`,
    });

    await start(['harness', 'apply', '-'], JSON.stringify(chain({ draft: task }, { key: 'mine' }))).ended;
    const watching = start(['runs', 'start', 'mine', '--watch']);
    await watching.prints('draft started');
    await server.stop('SIGKILL');
    await watching.prints('Synod is not answering');
    await server.start();
    const token = readFileSync(join(HOME, '.synod/agent-token'), 'utf8').trim();
    const asAgent = { HOME, SYNOD_TOKEN_FILE: join(HOME, '.synod/agent-token') };
    expect(await launch(['tokens', 'list'], asAgent).ended).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('came from SYNOD_TOKEN_FILE'),
    });
    await workOn(new SynodClient({ url: server.url, token }), undefined);
    const { code, stdout } = await watching.ended;
    expect([code, stdout.match(/draft (started|completed)/g)]).toEqual([
      0,
      ['draft started', 'draft completed'],
    ]);
  });
});
