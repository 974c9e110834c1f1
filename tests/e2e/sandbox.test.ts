import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Authority, findBinary } from '../servers/index.ts';
import { ServerProcess } from '../support/cli.ts';
import { describeOnBothBackings, expectRefusal, pathWithoutAgents, runCli } from '../support/index.ts';
import { scriptExecutor, type TestRunner } from '../support/runner.ts';
import {
  git,
  harnessOf,
  heldIn,
  holdIn,
  letGo,
  nodeCommand,
  roleExecutor,
  scratchSpace,
  writes,
} from './steps/coding.ts';
import { settled, startRun } from './steps/runs.ts';
import {
  hostNamed,
  kitIn,
  NOBODY,
  outcomesIn,
  reading,
  shell,
  trying,
  writeFiles,
  writing,
} from './steps/sandbox.ts';
import { converse, noneLeft, scriptedAgents } from './steps/sessions.ts';
import { isRunning, LINGER, lingering, queue, run } from './steps/tasks.ts';

const scratch = scratchSpace();
const isLinux = process.platform === 'linux';
const KEY = 'dummy-key-of-the-model';
const say = (attempts) => `console.log(${trying(attempts)})`;
const fetching = (url, ...options) => shell(`/usr/bin/curl --silent --fail ${options.join(' ')} ${url}`);

const authority = new Authority(scratch.folder());
const pair = authority.issue('model', 'DNS:localhost');
const tls = { cert: readFileSync(pair.certFile), key: readFileSync(pair.keyFile) };
const [listed, unlisted, parent, model] = await Promise.all([
  hostNamed('listed'),
  hostNamed('unlisted'),
  hostNamed('parent'),
  hostNamed('model', (answer) => createTlsServer(tls, answer)),
]);

let kit: ReturnType<typeof kitIn>;
const users = [['this user', undefined], ...(process.getuid?.() === 0 ? [['another user', NOBODY]] : [])];

describeOnBothBackings('the sandbox', (synod) => {
  /** A delegate of an organisation of its own, which has no other test's runner. */
  async function apart(name) {
    const org = `${synod.org}-${name.replace(/\W/g, '-')}`;
    const admin = await synod.client({ roles: ['admin'], org });
    const publish = (document) => admin.call('harness.apply', { document: JSON.stringify(document) });
    return { org, admin, publish };
  }
  const finish = async (team, document, project) =>
    settled(team, await startRun(team, document, { workspace: { project } }));

  describe.skipIf(!isLinux).each(users)('by default, as %s', (user, uid) => {
    const home = join(scratch.folder(), 'home');
    const [shop, signals] = [join(home, 'shop'), join(home, 'signals')];
    const secrets = [
      '.synod/admin-token',
      'data/runner-token',
      'keys/token',
      'vault/default/tracker',
      'shop/runner.yaml',
    ];
    const attempts = {
      ...Object.fromEntries(secrets.map((name) => [name, reading(join(home, name))])),
      environments: `['self', process.ppid].map((pid) => fs.readFileSync('/proc/' + pid + '/environ', 'utf8')).join()`,
      throughParent: `fs.readFileSync('/proc/' + process.ppid + '/root' + ${JSON.stringify(join(home, secrets[0]))}, 'utf8')`,
      processes: "fs.readdirSync('/proc').filter(Number).length",
      unmounting: shell(`umount ${home}/.synod`),
      moving: `fs.renameSync(${JSON.stringify(join(home, 'keys'))}, ${JSON.stringify(join(home, 'moved'))})`,
      kernel: "fs.accessSync('/proc/sys/kernel/core_pattern', fs.constants.W_OK)",
      git: writing(join(home, '.gitconfig')),
      ssh: writing(join(home, '.ssh/config')),
      shell: writing(join(home, '.bashrc')),
      besideToken: reading(join(home, 'keys/ca.pem')),
      cache: writing(join(home, 'cache')),
      uid: 'process.getuid()',
    };
    let team: Awaited<ReturnType<typeof apart>>;

    function expectConfined(text) {
      const outcomes = outcomesIn(text);
      expect(outcomes).toEqual({
        '.synod/admin-token': 'ENOENT',
        'data/runner-token': 'ENOENT',
        'keys/token': 'ENOENT',
        'vault/default/tracker': 'ENOENT',
        'shop/runner.yaml': 'EACCES',
        environments: expect.not.stringMatching(/dummy-|SYNOD_(ADMIN_)?TOKEN/),
        throughParent: expect.stringMatching(/^E[A-Z]+$/),
        processes: 2,
        unmounting: 'failed',
        moving: 'EBUSY',
        kernel: expect.stringMatching(/^E[A-Z]+$/),
        git: 'EROFS',
        ssh: 'EROFS',
        shell: 'EROFS',
        besideToken: 'public',
        cache: 'done',
        uid: uid ?? process.getuid(),
      });
    }

    beforeAll(async () => {
      kit ??= kitIn(scratch.folder());
      team = await apart(user);
      const { token } = await synod.client({ roles: ['runner'], org: team.org });
      const own = ({ command }) => ({ command: [kit.node, ...command.slice(1)] });
      const config = {
        projects: {
          shop: { workspace: shop, allow_commands: true },
          locked: {
            workspace: join(home, 'locked'),
            sandbox: { mode: 'strict', allow_hosts: [listed.address] },
          },
          prepared: {
            workspace: shop,
            allow_commands: true,
            setup: [kit.node, '-e', `fs.writeFileSync('setup.txt', ${trying(attempts)})`],
          },
        },
        executors: { script: own(scriptExecutor), role: own(roleExecutor) },
        subagents: { agent: { command: [kit.node, kit.acpAgent, signals, '{}'] } },
      };
      writeFiles(home, {
        'shop/a.txt': 'a\n',
        'signals/.keep': '',
        'locked/.keep': '',
        '.bashrc': '',
        'keys/ca.pem': 'public',
      });
      for (const args of [['init'], ['add', '.'], ['commit', '--message', 'Begin']]) git(shop, ...args);
      writeFiles(home, {
        ...Object.fromEntries(secrets.map((name) => [name, 'dummy-token'])),
        'keys/token': token,
        'shop/runner.yaml': JSON.stringify(config),
      });
      for (const folder of [dirname(home), dirname(dirname(home))]) chmodSync(folder, 0o755);
      if (uid) execFileSync('chown', ['-R', `${uid}:${uid}`, home]);
      const runner = new ServerProcess({
        args: ['runner', '--config', join(shop, 'runner.yaml'), '--data', join(home, 'data')],
        variables: {
          HOME: home,
          PATH: kit.PATH,
          SYNOD_URL: synod.urls[0],
          SYNOD_TOKEN_FILE: join(home, 'keys/token'),
          SYNOD_SECRETS_DIR: join(home, 'vault'),
          SYNOD_ADMIN_TOKEN: 'dummy-token-of-the-admin',
        },
        logFile: join(dirname(home), 'log'),
        bin: kit.cli,
        user: uid && { uid, node: kit.node },
        portless: true,
      });
      await runner.start();
      return () => runner.stop('SIGKILL');
    });

    const command = (code) => ({ type: 'command', config: { run: [kit.node, '-e', code] } });

    test('a task finds no token, and a read-only one cannot write', async () => {
      const prompt = `${say(attempts)}; fs.writeFileSync(process.cwd() + '/a.txt', 'b')`;
      const result = await run(team.admin, { prompt, project: 'shop', agent: 'script' });
      expectConfined(result.stdout);
      expect(result).toMatchObject({ status: 'FAILED', changed_files: [], risk_flags: [] });
      expect(result.sandbox_denials).toEqual([join(shop, 'a.txt')]);
      expect((await team.admin.call('get_server_status', {})).runners).toMatchObject([{ sandbox: 'basic' }]);
    });

    test('a strict project beside it has a network of its own', async () => {
      const prompt = say({
        token: attempts['keys/token'],
        listed: fetching(`http://${listed.address}`),
        unlisted: fetching(`http://${unlisted.address}`),
      });
      const { stdout } = await run(team.admin, { prompt, project: 'locked', agent: 'script' });
      expect(outcomesIn(stdout)).toEqual({ token: 'ENOENT', listed: 'listed', unlisted: 'failed' });
    });

    test('a task that insists on strict runs in the strict project, and is refused in the other', async () => {
      const args = { prompt: "console.log('hello')", agent: 'script', sandbox: 'strict' };
      const refusal = await expectRefusal(
        queue(team.admin, { ...args, project: 'shop' }),
        'runner.unavailable',
      );
      expect(refusal.message).toContain('the sandbox strict');
      expect(await run(team.admin, { ...args, project: 'locked' })).toMatchObject({ status: 'COMPLETED' });
    });

    test('a task that commits all it sees commits nothing of the sandbox', async () => {
      const commit =
        'echo b > b.txt; git add --all; git -c user.name=T -c user.email=t@example.com commit -qm All';
      const task = { prompt: shell(commit), project: 'shop', agent: 'script', mode: 'workspace-write' };
      expect(await run(team.admin, task)).toMatchObject({
        status: 'COMPLETED',
        changed_files: ['b.txt'],
        index_changes: ['b.txt'],
        ignored_changes: [],
      });
    });

    test('a session finds none, not even one that is replaced while it lives', async () => {
      const chat = await converse(team.admin, { subagent: 'agent', project: 'shop' });
      writeFileSync(join(home, 'keys/next'), readFileSync(join(home, 'keys/token')));
      renameSync(join(home, 'keys/next'), join(home, 'keys/token'));
      expectConfined((await chat.prompt({ evaluate: trying(attempts) })).output);
    });

    test('nor do a setup, a command and a role, and a read-only role cannot write its checkout', async () => {
      const look = {
        instructions: `\nreturn { found: ${trying(attempts)}, own: ${trying({ own: writing('a.txt') })} }`,
        executor: { agent: 'role' },
      };
      const nodes = {
        set_up: command(`console.log(${reading('setup.txt')})`),
        check: command(say(attempts)),
      };
      const { steps } = await finish(
        team,
        harnessOf({ look }, nodes, 'set_up>check check>look look>done'),
        'prepared',
      );
      const outputOf = (node) => steps.find((step) => step.node === node).output;
      expectConfined(outputOf('set_up').output_tail);
      expectConfined(outputOf('check').output_tail);
      const [found, own] = JSON.stringify(outputOf('look')).match(/<<.*?>>/g);
      expectConfined(found);
      expect(outcomesIn(own)).toEqual({ own: 'EROFS' });
    });

    test("an attempt has its own history, and neither another's checkout nor the runner's git", async () => {
      const document = (code) => harnessOf({}, { check: command(code) }, 'check>done');
      const held = finish(team, document(holdIn(signals)), 'shop');
      await heldIn(signals);
      const code = say({
        checkouts: "fs.readdirSync('../..').length",
        history: "fs.readdirSync('../history')",
        log: shell('git log --format=%s --max-parents=0'),
        borrowed: writing('../history/objects/info/alternates'),
      });
      const { steps } = await finish(team, document(code), 'shop');
      letGo(signals);
      expect(outcomesIn(steps[0].output.output_tail)).toEqual({
        checkouts: 1,
        history: ['objects'],
        log: 'Begin\n',
        borrowed: 'EROFS',
      });
      expect(await held).toMatchObject({ status: 'completed' });
    });
  });

  describe.skipIf(!isLinux)('strict, for one project', () => {
    const [cache, tools] = [scratch.folder(), scratch.folder()];
    const shop = scratch.repository({ 'a.txt': 'a\n' });
    const task = async (attempts, more = {}) => {
      const args = {
        prompt: say(attempts),
        workspace: shop,
        agent: 'script',
        mode: 'workspace-write',
        ...more,
      };
      const result = await run(team.admin, args);
      expect(result).toMatchObject({ status: 'COMPLETED' });
      return { ...result, outcomes: outcomesIn(result.stdout) };
    };
    let team: Awaited<ReturnType<typeof apart>>;
    let runner: TestRunner;

    beforeAll(async () => {
      team = await apart('strict');
      writeFiles(tools, { 'notes.txt': 'notes' });
      const env = {
        ANTHROPIC_API_KEY: KEY,
        ANTHROPIC_BASE_URL: `https://localhost:${model.port}`,
        HTTP_PROXY: `http://${parent.address}`,
      };
      const sandbox = {
        mode: 'strict',
        allow_hosts: [listed.address, '*.packages.test'],
        allow_write: [cache],
      };
      runner = await synod.runner({
        org: team.org,
        variables: { NODE_EXTRA_CA_CERTS: authority.caFile },
        config: {
          sandbox: { allow_read: [tools] },
          projects: { shop: { workspace: shop, allow_commands: true, sandbox } },
          executors: { script: { ...scriptExecutor, env }, role: roleExecutor },
        },
      });
    });

    test('only listed hosts are reached, and the others are named in the result', async () => {
      const { outcomes, sandbox_denials } = await task({
        listed: fetching(`http://${listed.address}`),
        tunnelled: fetching(`http://${listed.address}`, '--proxytunnel'),
        withoutProxy: fetching(`http://${listed.address}`, "--noproxy '*'"),
        unlisted: fetching(`http://${unlisted.address}`),
        unlistedTunnelled: fetching(`http://${unlisted.address}`, '--proxytunnel'),
        unlistedWithoutProxy: fetching(`http://${unlisted.address}`, "--noproxy '*'"),
      });
      expect(Object.values(outcomes)).toEqual(['listed', 'listed', 'listed', 'failed', 'failed', 'failed']);
      expect(unlisted.asked).toEqual([]);
      expect(sandbox_denials).toEqual([unlisted.address]);
    });

    test("a listed name is asked of the runner's own proxy, and no other is", async () => {
      const names = ['cdn.packages.test', 'packages.test', 'cdn.packages.test.other.test'];
      const { outcomes, sandbox_denials } = await task(
        Object.fromEntries(names.map((name) => [name, fetching(`http://${name}`)])),
      );
      expect(Object.values(outcomes)).toEqual(['parent', 'failed', 'failed']);
      expect(parent.asked).toMatchObject([{ host: names[0] }]);
      expect(sandbox_denials).toEqual(names.slice(1).map((name) => `${name}:80`));
      parent.asked.length = 0;
    });

    test('a program reaches its own servers, also through the proxy', async () => {
      const prompt = `
        const server = http.createServer((_, response) => response.end('own ')).listen(0, '127.0.0.1', () => {
          const urls = ['127.0.0.1', 'localhost'].map((host) => 'http://' + host + ':' + server.address().port).join(' ');
          const line = ['', '--proxytunnel', '--parallel'].map((way) => '/usr/bin/curl -s ' + way + ' ' + urls).join(';');
          child_process.exec(line, (_, said) => process.stdout.write(said, () => process.exit()));
        });`;
      expect(await run(team.admin, { prompt, project: 'shop', agent: 'script' })).toMatchObject({
        stdout: 'own '.repeat(6),
        sandbox_denials: [],
      });
    });

    test("the key is a placeholder, which becomes the key only in the key's header toward the model", async () => {
      const headers = ['-H "x-api-key: $ANTHROPIC_API_KEY"', '-H "x-other: $ANTHROPIC_API_KEY"'];
      const { outcomes } = await task({
        key: 'process.env.ANTHROPIC_API_KEY',
        environments: "['self', 1].map((pid) => fs.readFileSync('/proc/' + pid + '/environ', 'utf8')).join()",
        direct: fetching('$ANTHROPIC_BASE_URL', ...headers, "--noproxy '*'"),
        proxied: fetching('$ANTHROPIC_BASE_URL', ...headers, '-H "host: other"'),
        elsewhere: fetching(`http://${listed.address}`, ...headers),
      });
      expect(JSON.stringify(outcomes)).not.toContain(KEY);
      expect(outcomes).toMatchObject({ direct: 'model', proxied: 'model', elsewhere: 'listed' });
      const swapped = { host: `localhost:${model.port}`, 'x-api-key': KEY, 'x-other': outcomes.key };
      expect(model.asked.slice(-2)).toMatchObject([swapped, swapped]);
      expect(listed.asked.at(-1)).toMatchObject({ 'x-api-key': outcomes.key });
    });

    test("only the workspace and allow_write are written, and neither git's settings nor a Unix socket is open", async () => {
      const socket = createServer((connection) => connection.end('HTTP/1.0 200 OK\r\n\r\nsocket'));
      await once(socket.listen(join(tools, 'socket')), 'listening');
      onTestFinished(() => void socket.close());
      writeFiles(runner.home, { 'private.txt': 'private' });
      const { outcomes, ...result } = await task({
        workspace: writing('new.txt'),
        allowed: writing(join(cache, 'file')),
        readable: reading(join(tools, 'notes.txt')),
        onlyReadable: writing(join(tools, 'notes.txt')),
        home: reading(join(runner.home, 'private.txt')),
        forgotten: writing(join(runner.home, 'new.txt')),
        hook: writing('.git/hooks/pre-commit'),
        gitConfig: writing('.git/config'),
        gitFolder: "fs.renameSync('.git', 'old')",
        staging: shell('git add new.txt'),
        socket: fetching('http://localhost', '--unix-socket', join(tools, 'socket')),
      });
      expect(outcomes).toEqual({
        workspace: 'done',
        allowed: 'done',
        readable: 'notes',
        onlyReadable: 'EROFS',
        home: 'ENOENT',
        forgotten: 'done',
        hook: 'EROFS',
        gitConfig: 'EROFS',
        gitFolder: 'EBUSY',
        staging: '',
        socket: 'failed',
      });
      expect(result).toMatchObject({ changed_files: ['new.txt'], ignored_changes: [], risk_flags: [] });
      expect([readdirSync(cache), existsSync(join(runner.home, 'new.txt'))]).toEqual([['file'], false]);
    });

    test('git works in a linked worktree, and a .git that an agent wrote shows it no other repository', async () => {
      const other = scratch.repository({ 'b.txt': 'b\n' });
      const [linked, planted] = [join(shop, 'linked'), join(shop, 'planted')];
      git(other, 'worktree', 'add', linked);
      writeFiles(planted, { '.git': readFileSync(join(linked, '.git')) });
      const attempts = { other: `fs.existsSync(${JSON.stringify(join(other, '.git'))})` };
      const inLinked = await task({ ...attempts, log: shell('git log --format=%s') }, { workspace: linked });
      expect(inLinked.outcomes).toEqual({ other: true, log: 'Change\n' });
      expect((await task(attempts, { workspace: planted })).outcomes).toEqual({ other: false });
    });

    test("a step has its attempts' denials, and its change set holds only its own files", async () => {
      const reach = fetching(`http://${unlisted.address}`);
      const write = writes(`\n${writing('a.txt')}; return ${trying({ reach })}`);
      const document = harnessOf(
        { write },
        { check: nodeCommand(reach, { check: false }) },
        'write>check check>done',
      );
      const done = await finish(team, document, 'shop');
      const denied = { sandbox_denials: [unlisted.address] };
      expect(done.steps.slice(0, 2)).toMatchObject([denied, denied]);
      expect(await team.admin.call('council.get_patch', { run_id: done.run_id })).toMatchObject({
        changed_files: ['a.txt'],
      });

      const retry = { max_attempts: 1 };
      const failed = await finish(
        team,
        harnessOf({ write: writes(`\n${reach}`) }, {}, 'write>done', { policies: { retry } }),
        'shop',
      );
      expect(failed).toMatchObject({ status: 'failed', steps: [denied] });
      const { events } = await team.admin.call('council.list_events', { run_id: failed.run_id });
      expect(JSON.stringify(events.find(({ type }) => type === 'AttemptFailed'))).toContain(
        'sandbox_denials',
      );
    });

    test('a cancel leaves no process, and nor does a killed runner', async () => {
      const args = { prompt: `process.on('SIGTERM', () => {}); ${LINGER}`, project: 'shop', agent: 'script' };
      const [cancelled, orphaned] = [await queue(team.admin, args), await queue(team.admin, args)];
      const [first, second] = [await lingering(team.admin, cancelled), await lingering(team.admin, orphaned)];
      expect([...first, ...second].filter(isRunning)).toHaveLength(4);
      await team.admin.call('force_cancel_subagent_run', { run_id: cancelled });
      expect(first.filter(isRunning)).toEqual([]);
      await runner.process.stop('SIGKILL');
      await noneLeft(second);
    });
  });

  describe.skipIf(!isLinux || synod.backing !== 'embedded')('on a machine without bubblewrap', () => {
    const PATH = pathWithoutAgents(scratch.folder(), ['git', 'sh']);
    const { subagents } = scriptedAgents({ agent: {} });
    const CURES = /Install bubblewrap.*--sandbox off.*contained: true/;
    const hello = { prompt: "console.log('hello')", project: 'shop', agent: 'script' };

    test('tasks, sessions and runs are refused with the cures, and each cure works', async () => {
      const team = await apart('missing');
      const runner = await synod.runner({ org: team.org, config: { subagents }, variables: { PATH } });
      for (const call of [
        queue(team.admin, hello),
        converse(team.admin, { subagent: 'agent', project: 'shop' }),
      ].map((one) => expectRefusal(one, 'executor.unavailable')))
        expect(JSON.stringify(await call)).toMatch(CURES);
      const write = { instructions: 'Write.', executor: { agent: 'script' } };
      const run_id = await startRun(team, harnessOf({ write }, {}, 'write>done'));
      expect(JSON.stringify((await team.admin.call('council.get_run', { run_id })).waiting_on)).toMatch(
        CURES,
      );
      await team.admin.call('council.cancel_run', { run_id });

      const { args, variables } = runner.process.command;
      const config = readFileSync(runner.configFile, 'utf8');
      const cures = [
        ['off', () => args.push('--sandbox', 'off')],
        [
          'off',
          () =>
            args.splice(-2) && writeFileSync(runner.configFile, config.replace('{', '{"contained":true,')),
        ],
        ['basic', () => Object.assign(variables, { PATH: `${PATH}:${dirname(findBinary('bwrap'))}` })],
      ];
      for (const [sandbox, cure] of cures) {
        await runner.process.stop('SIGTERM');
        cure();
        await runner.process.start();
        const { runners } = await team.admin.call('get_server_status', {});
        expect(runners).toMatchObject([{ sandbox, sandbox_problem: null }]);
        const risk_flags = sandbox === 'off' ? ['read_only_not_enforced'] : [];
        expect(await run(team.admin, hello)).toMatchObject({ summary: 'hello', risk_flags });
      }
    });

    test('a mode that is named stops the start, and the doctor says why, also where bubblewrap is denied', async () => {
      const HOME = scratch.folder();
      const denying = join(HOME, 'denying');
      mkdirSync(denying);
      writeFileSync(join(denying, 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1', {
        mode: 0o755,
      });
      const [dev, doctor, denied] = await Promise.all([
        runCli(['dev', '--port', '0', '--sandbox', 'basic'], { HOME, PATH }),
        runCli(['doctor', '--json', '--data', join(HOME, 'other')], { HOME, PATH }),
        runCli(['doctor', '--sandbox', 'strict', '--data', join(HOME, 'other')], {
          HOME,
          PATH: `${PATH}:${denying}`,
        }),
      ]);
      expect(dev).toMatchObject({ code: 1, stderr: expect.stringMatching(/mode basic.*Install bubblewrap/) });
      expect(JSON.parse(doctor.stdout).findings).toContainEqual(
        expect.objectContaining({ area: 'sandbox', status: 'warning', fix: expect.stringMatching(CURES) }),
      );
      expect(denied).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/problem +sandbox.*No permissions.*\n.*user namespaces/),
      });
    });
  });
});
