import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { configOf } from '@synod/contracts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal, type McpClient } from '../support/index.ts';
import { delegation } from './support/delegation.ts';
import { createAgentHome, ScriptedModel, TOKENS_PER_REPLY } from './support/index.ts';
import { addMentionedFiles, awkwardPrompt, holds, UNSENT } from './support/prompts.ts';
import { treeOf } from './support/repository.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);
const ROLE = 'You keep the lighthouse.';
/** No mode in these tests runs it unasked. */
const COMMAND = 'touch runs.txt && node -p 2 >> runs.txt';
/** An agent's own rule for the programs of the first would cover it. */
const LONGER_COMMAND = `${COMMAND} && touch more.txt`;

const agents = {
  claude: {
    config: { model: 'haiku', mode: 'acceptEdits' },
    seenByModel: 'haiku',
    settings: ['.claude/settings.json', '.claude/settings.local.json'],
    afterReject: 'done',
    native: 'deleted',
  },
  codex: {
    config: { reasoning_effort: 'xhigh', mode: 'workspace-write' },
    seenByModel: 'xhigh',
    settings: ['.codex/config.toml', '.codex/rules'],
    afterReject: 'cancelled',
    native: 'archived',
  },
  gemini: {
    config: { model: 'gemini-3.8-flash', mode: 'autoEdit' },
    seenByModel: 'gemini-3.8-flash',
    settings: ['.gemini/settings.json', '.gemini/policies'],
    afterReject: 'done',
  },
  opencode: {
    config: { model: 'anthropic/claude-haiku-4-5', mode: 'plan' },
    seenByModel: 'haiku',
    settings: ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'],
    afterReject: 'cancelled',
  },
};

afterAll(async () => {
  await model.stop();
  home.remove();
});

function settingsOf(agent) {
  return agents[agent].settings.map((name) => {
    const path = join(home.variables.HOME, name);
    if (!existsSync(path)) return null;
    return statSync(path).isDirectory() ? treeOf(path) : readFileSync(path, 'utf8');
  });
}

/** Codex asks only about a command that is to leave its sandbox. */
function command(agent, shell) {
  const input = {
    cmd: shell,
    login: false,
    sandbox_permissions: 'require_escalated',
    justification: 'To write',
  };
  return agent === 'codex' ? { tool: 'exec_command', input } : { shell };
}

describeOnBothBackings('sessions with real agents', (synod) => {
  let editor: McpClient;

  beforeAll(async () => {
    const subagents = {
      ...Object.fromEntries(Object.keys(agents).map((agent) => [agent, { role: ROLE }])),
      'signed-out': { adapter: 'codex', env: { CODEX_HOME: home.folder() } },
    };
    await synod.runner({
      config: { allowed_workspaces: [home.workspaces], slots: 8, subagents },
      variables: home.variables,
    });
    editor = await (await synod.client('delegate')).mcp();
  });

  async function open(subagent) {
    const cwd = home.folder();
    const { session } = await editor.call('session_open', { subagent, cwd });
    const call = (name, args) => editor.call(`session_${name}`, { session, ...args });
    return {
      cwd,
      call,
      write: (name) => ({ write: join(cwd, name), content: 'text\n' }),
      decide: (verdict, turn) => call(verdict, { approval_id: turn.approval.approval_id }),
      async prompt(steps, args) {
        const { marker, requests } = model.script(steps);
        return { ...(await call('prompt', { text: `Follow ${marker}.`, ...args })), requests };
      },
    };
  }

  describe.each(Object.entries(agents))('%s', (agent, { config, seenByModel, afterReject, native }) => {
    let talk: Awaited<ReturnType<typeof open>>;

    beforeAll(async () => {
      talk = await open(agent);
    });

    test('an approved write is made, by an agent that knows its role', async () => {
      const turn = await talk.prompt([talk.write('approved.txt'), { text: 'Written.' }]);
      expect(turn).toMatchObject({
        status: 'approval_needed',
        approval: { kind: 'edit', diff: expect.stringContaining('+text') },
      });
      expect(readdirSync(talk.cwd)).toEqual([]);
      expect(await talk.decide('approve', turn)).toMatchObject({ outcome: 'done', output: 'Written.' });
      expect(readFileSync(join(talk.cwd, 'approved.txt'), 'utf8')).toBe('text\n');
      expect(JSON.stringify(turn.requests[0].body)).toContain(ROLE);
    });

    test('a rejected write is not', async () => {
      const turn = await talk.prompt([talk.write('rejected.txt'), { text: 'Not written.' }]);
      expect(await talk.decide('reject', turn)).toMatchObject({ status: 'done', outcome: afterReject });
      expect(readdirSync(talk.cwd)).not.toContain('rejected.txt');
    });

    test('a cancel ends a turn that waits for the model', async () => {
      const { requests } = await talk.prompt([() => new Promise(() => {})], { wait_ms: 0 });
      await expect.poll(() => requests).toHaveLength(1);
      expect(await talk.call('cancel')).toEqual({ status: 'cancelling' });
      expect(await talk.call('status', { wait_ms: 40_000 })).toMatchObject({
        state: 'IDLE',
        turn: { outcome: 'cancelled' },
      });
    });

    test("a model's error fails the turn with its cause", async () => {
      expect(await talk.prompt([{ status: 400, message: 'The model is out of order' }])).toMatchObject({
        outcome: 'error',
        error: { code: 'agent.failed', message: expect.stringContaining('out of order') },
      });
    });

    test('allow covers further edits and the same command, and changes no settings', async () => {
      const [settings, files] = [settingsOf(agent), readdirSync(talk.cwd)];
      const edit = await talk.prompt([
        talk.write('first.txt'),
        talk.write('second.txt'),
        ...[COMMAND, COMMAND, LONGER_COMMAND].map((shell) => command(agent, shell)),
      ]);
      const same = await talk.decide('allow', edit);
      expect(same.approval).toMatchObject({ kind: 'execute', input: { command: COMMAND } });
      const longer = await talk.decide('allow', same);
      expect(longer.approval.input.command).toBe(LONGER_COMMAND);
      await talk.decide('reject', longer);

      expect(readFileSync(join(talk.cwd, 'runs.txt'), 'utf8')).toBe('2\n2\n');
      expect(readdirSync(talk.cwd).sort()).toEqual([...files, 'first.txt', 'runs.txt', 'second.txt'].sort());
      expect(settingsOf(agent)).toEqual(settings);
    });

    test('reconnecting restores the history and the config, and nothing that was allowed', async () => {
      for (const [config_id, value] of Object.entries(config))
        await talk.call('set_config', { config_id, value });
      const { sessions } = await talk.call('snapshot');
      await talk.call('close');
      expect(await talk.call('status')).toMatchObject({ state: 'CLOSED', config });

      expect(configOf((await talk.call('open')).config_options)).toMatchObject(config);
      expect((await talk.call('snapshot')).sessions[0].items).toEqual(sessions[0].items);
      const turn = await talk.prompt([command(agent, COMMAND)]);
      expect(turn.approval).toMatchObject({ input: { command: COMMAND } });
      expect(turn.requests[0].conversation).toContain('Written.');
      expect(JSON.stringify([turn.requests[0].model, turn.requests[0].body.reasoning])).toContain(
        seenByModel,
      );
      await talk.call('close');
    });

    test('a prompt that is no advertised command reaches the model byte for byte, with no file', async () => {
      const own = await open(agent);
      addMentionedFiles(own.cwd);
      const sent = [];
      for (const start of ['!ls', '/usr/bin/env fails', '/nothing', '$init', '? reconnect']) {
        const { marker, requests } = model.script([{ text: 'Done.' }]);
        sent.push(awkwardPrompt(start, marker));
        if (start.endsWith('reconnect')) await own.call('close').then(() => own.call('open'));
        expect(await own.call('prompt', { text: sent.at(-1) })).toMatchObject({ output: 'Done.' });
        expect(sent.filter((text) => !holds(requests[0], text))).toEqual([]);
        expect(JSON.stringify(requests[0].body)).not.toContain(UNSENT);
      }
      await own.call('close');
    });

    if (native) {
      test(`the agent's own copy of a deleted session is ${native}`, async () => {
        expect(await talk.call('delete')).toEqual({ session: expect.any(String), native });
      });
    }
  });

  test("Claude's advertised commands run, and its sub-agents count once", async () => {
    const talk = await open('claude');
    let before = 0;
    for (const _ of [1, 2]) {
      const { marker, requests } = delegation(model, 'claude');
      await talk.call('prompt', { text: marker });
      expect(requests).toHaveLength(5);
      const replies = (await talk.call('progress')).usage.input_tokens / TOKENS_PER_REPLY.input;
      // It may also have asked for the session's title, and for a suggestion.
      expect(replies - before).toBeOneOf([5, 6, 7]);
      before = replies;
    }
    const { marker, requests } = model.script([{ text: 'Done.' }]);
    await talk.call('prompt', { text: `/init ${marker}` });
    expect(requests[0].conversation).toContain('<command-name>/init</command-name>');
    await talk.call('close');
  });

  test("Claude's question is answered", async () => {
    const talk = await open('claude');
    const options = ['Red', 'Blue'].map((label) => ({ label, description: `The colour ${label}` }));
    const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }];
    const turn = await talk.prompt([
      { tool: 'AskUserQuestion', input: { questions } },
      { text: 'Blue it is.' },
    ]);
    expect(turn).toMatchObject({ status: 'question_needed', question: { message: 'Which colour?' } });

    const { question_id, requested_schema } = turn.question;
    const [field] = Object.keys(requested_schema.properties);
    const answer = (colour) => talk.call('answer', { question_id, content: { [field]: colour } });
    await expectRefusal(answer('Green'), 'input.invalid');
    expect(await answer('Blue')).toMatchObject({ outcome: 'done', output: 'Blue it is.' });
    expect(turn.requests[1].conversation).toContain(String.raw`\"Which colour?\"=\"Blue\"`);
    await talk.call('close');
  });

  test('an agent that is not logged in says how to log in', async () => {
    await expect(open('signed-out')).rejects.toMatchObject({
      code: 'agent.not_logged_in',
      hint: expect.stringContaining('codex login'),
    });
  });
});
