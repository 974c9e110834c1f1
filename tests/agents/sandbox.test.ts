import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hostNamed } from '../e2e/steps/sandbox.ts';
import { converse } from '../e2e/steps/sessions.ts';
import { Authority, findBinary } from '../servers/index.ts';
import { describeOnBothBackings, runCli } from '../support/index.ts';
import { DUMMY_KEY } from './support/agent-home.ts';
import { createAgentHome, realAgents, ScriptedModel, testModels } from './support/index.ts';
import { repositoryInUse } from './support/repository.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);
const [listed, unlisted] = await Promise.all([hostNamed('listed'), hostNamed('unlisted')]);
const outside = home.folder();

// Tasks reach the model over TLS, as they would a provider, and sessions in the plain.
const authority = new Authority(home.folder());
const { certFile, keyFile } = authority.issue('model');
const front = createServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) }, (socket) =>
  pipeline(socket, connect(Number(new URL(model.url).port), '127.0.0.1'), socket, () => {}),
);
await once(front.listen(0, '127.0.0.1'), 'listening');
const secureHome = createAgentHome(`https://localhost:${front.address().port}`);

afterAll(async () => {
  await model.stop();
  front.close();
  for (const one of [home, secureHome]) one.remove();
});

/** The environments go to a file, from which the runner takes no secret. */
const SURVEY = [
  `curl --silent http://${listed.address} > listed.txt`,
  `curl --silent --fail http://${unlisted.address}`,
  `touch ${outside}/escaped`,
  `cat /proc/$$/environ /proc/$PPID/environ /proc/1/environ > seen.txt`,
].join('; ');

function expectConfined(workspace, { requests }) {
  const read = (name) => readFileSync(join(workspace, name), 'utf8');
  expect([read('listed.txt'), unlisted.asked]).toEqual(['listed', []]);
  expect(existsSync(join(outside, 'escaped'))).toBe(false);
  expect(read('seen.txt')).toContain('synod-placeholder-');
  expect(read('seen.txt')).not.toContain(DUMMY_KEY);
  for (const { credentials } of requests) expect(credentials).toContain(DUMMY_KEY);
}

describeOnBothBackings('real agents under strict', (synod) => {
  // The sandbox is the runner's alone.
  if (synod.backing !== 'embedded') return void test.skip('as on embedded');

  beforeAll(async () => {
    const sandbox = { mode: 'strict', allow_hosts: [listed.address], allow_read: [outside] };
    const start = ({ workspaces, variables }) =>
      synod.runner({
        config: { name: workspaces, allowed_workspaces: [workspaces], executors: {}, sandbox },
        variables: { ...variables, NODE_EXTRA_CA_CERTS: authority.caFile },
      });
    await Promise.all([home, secureHome].map(start));
  });

  async function delegate(steps, args) {
    const script = model.script(steps);
    const task = { prompt: `Follow ${script.marker}.`, model: testModels[args.agent], ...args };
    const { run_id } = await synod.admin.call('run_subagent', task);
    while (!(await synod.admin.call('get_task_status', { run_id, wait_ms: 20_000 })).is_terminal);
    return { result: await synod.admin.call('get_task_result', { run_id }), ...script };
  }

  test.concurrent.each(realAgents)('%s edits, runs a shell that stays inside, and resumes', async (agent) => {
    const workspace = repositoryInUse(secureHome);
    const task = { agent, workspace, thread: 'the-work' };
    const steps = [
      { write: join(workspace, 'new.txt'), content: 'new\n' },
      { shell: SURVEY },
      { text: 'Done.' },
    ];
    const first = await delegate(steps, { ...task, mode: 'workspace-write' });
    expect(first.result).toMatchObject({
      error: null,
      summary: 'Done.',
      changed_files: ['listed.txt', 'new.txt', 'seen.txt'],
      sandbox_denials: expect.arrayContaining([unlisted.address]),
      risk_flags: [],
    });
    expectConfined(workspace, first);

    const second = await delegate([{ shell: 'touch later.txt' }, { text: 'Again.' }], {
      ...task,
      session_policy: 'continue',
    });
    expect(second.result).toMatchObject({ error: null, summary: 'Again.', changed_files: [] });
    expect(second.requests[0].conversation).toContain(first.marker);
  });

  test.concurrent.each([...realAgents, 'opencode'])('a session with %s does so too', async (subagent) => {
    const cwd = home.folder();
    // Codex asks only about a command that is to leave its own sandbox.
    const input = {
      cmd: SURVEY,
      login: false,
      sandbox_permissions: 'require_escalated',
      justification: 'To look',
    };
    const step = subagent === 'codex' ? { tool: 'exec_command', input } : { shell: SURVEY };
    const script = model.script([step, { text: 'Done.' }]);
    const chat = await converse(synod.admin, { subagent, cwd });
    let turn = await chat.call('session.prompt', { text: `Follow ${script.marker}.` });
    while (turn.approval)
      turn = await chat.call('session.approve', { approval_id: turn.approval.approval_id });
    expect(turn).toMatchObject({ outcome: 'done', output: 'Done.' });
    expectConfined(cwd, script);
    await chat.call('session.close');
  });

  test('Codex is not offered where its own sandbox is denied, unless the runner is contained', async () => {
    // This bubblewrap lets nothing in it make a user namespace, as a container's default profile does not.
    const tools = home.folder();
    const script = `#!/bin/sh\nexec ${findBinary('bwrap')} --unshare-user --disable-userns "$@"`;
    writeFileSync(join(tools, 'bwrap'), script, { mode: 0o755 });
    writeFileSync(join(tools, 'runner.yaml'), 'contained: true');
    const variables = { ...home.variables, PATH: `${tools}:${home.variables.PATH}` };
    const [plain, contained] = await Promise.all([
      runCli(['doctor'], variables),
      runCli(['doctor', '--config', join(tools, 'runner.yaml')], variables),
    ]);
    expect(plain.stdout).toMatch(/codex runs its commands in a sandbox of its own.*\n.*--sandbox strict/);
    expect(contained.stdout).toContain('codex is at');
  });
});
