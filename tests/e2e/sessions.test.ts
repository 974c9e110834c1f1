import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import {
  allowToolCall,
  answerQuestion,
  approveToolCall,
  cancelTurn,
  closeSession,
  deleteSession,
  getSessionItem,
  getSessionOutput,
  getSessionProgress,
  getSessionStatus,
  listSessions,
  listSubagents,
  openSession,
  promptSession,
  rejectToolCall,
  setSessionConfig,
  snapshotSessions,
} from '@synod/contracts';
import { beforeAll, expect, test } from 'vitest';
import { NOT_LOGGED_IN, script } from '../acp-agent/index.ts';
import {
  connectStdioMcp,
  describeOnBothBackings,
  expectRefusal,
  mcpGenerations,
  type TestClient,
  type TestRunner,
} from '../support/index.ts';
import { converse, scriptedAgents } from './steps/sessions.ts';
import { isRunning, PATIENTLY } from './steps/tasks.ts';

describeOnBothBackings('a session', (synod) => {
  const { agents, subagents } = scriptedAgents({
    agent: {},
    forgetful: {},
    garbled: {
      at: {
        initialize: [
          { leaveChild: true },
          { print: '{"jsonrpc":"2.0","id":\n', times: 200 },
          { wait: 'forever' },
        ],
      },
    },
    mute: { at: { initialize: [{ wait: 'forever' }] } },
    stranger: { at: { 'session/new': [NOT_LOGGED_IN] } },
  });
  let runner: TestRunner;
  let delegate: TestClient;

  beforeAll(async () => {
    const more = {
      mute: { ...subagents.mute, answer_timeout_sec: 0.5 },
      reviewer: { ...subagents.agent, role: 'You review code.', config: { model: 'large' } },
    };
    [runner, delegate] = await Promise.all([
      synod.runner({ config: { subagents: { ...subagents, ...more } } }),
      synod.client('delegate'),
    ]);
  });

  const open = (client = delegate, more = {}) =>
    converse(client, { subagent: 'agent', cwd: runner.workspace(), ...more });

  test('opens with its role and config, converses, and reconnects with both its history and its settings', async () => {
    const offer = await delegate.call(listSubagents, {});
    expect(offer.subagents).toContainEqual(
      expect.objectContaining({ name: 'reviewer', runners: ['test-runner'] }),
    );
    expect(offer.unavailable.map(({ name }) => name)).toContain('claude');
    const chat = await converse(delegate, { subagent: 'reviewer', project: 'shop' });
    expect(chat).toMatchObject({ state: 'IDLE', reused: false, cwd: join(runner.root, 'shop') });
    expect(chat.config_options).toMatchObject([{ value: 'ask' }, { value: 'large' }, { value: false }]);

    const title = { update: { sessionUpdate: 'session_info_update', title: 'A review' } };
    const turn = await chat.prompt({ think: 'Hm.' }, { plan: ['Read'] }, title, { say: ['Looks ', 'good.'] });
    expect(turn).toMatchObject({ status: 'done', outcome: 'done', output: 'Looks good.' });
    expect(await chat.call(getSessionOutput)).toEqual({ output: 'Looks good.' });
    expect(await chat.call(getSessionProgress)).toMatchObject({
      title: 'A review',
      plan: [{ content: 'Read' }],
      commands: [{ name: 'review' }],
      usage: { output_tokens: 20 },
    });
    const wrong = chat.call(setSessionConfig, { config_id: 'mode', value: 'wild' });
    expect(JSON.stringify(await expectRefusal(wrong, 'input.invalid'))).toMatch(/ask.*auto/);
    const changed = await chat.call(setSessionConfig, { config_id: 'mode', value: 'auto' });
    expect(changed.config_options[0].value).toBe('auto');

    expect(await chat.call(closeSession)).toEqual({ closed: [chat.session] });
    expect(isRunning(agents.agent.pids.at(-1))).toBe(false);
    await expectRefusal(chat.prompt({ say: 'Hi' }), 'state.conflict');
    expect((await delegate.call(listSessions, {})).sessions).toMatchObject([
      {
        session: chat.session,
        state: 'CLOSED',
        title: 'A review',
        last_prompt: expect.stringContaining('Hm.'),
      },
    ]);
    expect(await chat.call(openSession)).toMatchObject({ state: 'IDLE', reused: true, title: 'A review' });
    expect(JSON.parse((await chat.prompt({ tell: 'config' })).output)).toMatchObject({ mode: 'auto' });
    const types = (await chat.items()).map(({ type }) => type);
    expect(types).toEqual(['prompt', 'reply', 'prompt', 'thinking', 'plan', 'reply', 'prompt', 'reply']);
  });

  test('asks before a write, and does only what is approved', async () => {
    const chat = await open();
    const first = await chat.prompt({ write: 'a.txt', content: 'one' }, { write: 'b.txt', content: 'two' });
    expect(first).toMatchObject({
      status: 'approval_needed',
      approval: { kind: 'edit', diff: expect.stringContaining('+one') },
    });
    expect(await chat.prompt({ say: 'Never sent.' })).toEqual(first);
    expect(await chat.status()).toMatchObject({ state: 'ASKING', approvals: [first.approval] });

    const { approval_id } = first.approval;
    await expectRefusal(chat.call(approveToolCall, { approval_id, option_id: 'always' }), 'input.invalid');
    await expectRefusal(chat.call(approveToolCall, { approval_id: 'other' }), 'not_found');
    const second = await chat.call(approveToolCall, { approval_id });
    await expectRefusal(chat.call(rejectToolCall, { approval_id }), 'state.conflict');
    const end = await chat.call(rejectToolCall, { approval_id: second.approval.approval_id });
    expect(end).toMatchObject({ status: 'done', outcome: 'cancelled' });
    expect(readdirSync(chat.cwd)).toEqual(['a.txt']);
  });

  test('remembers an allowed command, and only that one, until it closes', async () => {
    const chat = await open();
    const asked = await chat.prompt({ run: 'npm test' }, { run: 'npm test' }, { run: 'npm test && rm -r .' });
    const next = await chat.call(allowToolCall, { approval_id: asked.approval.approval_id });
    expect(next.approval.title).toBe('npm test && rm -r .');
    await chat.call(closeSession);
    expect((await chat.status()).turn).toMatchObject({ status: 'done', outcome: 'cancelled' });
    await chat.call(openSession);
    expect((await chat.prompt({ run: 'npm test' })).status).toBe('approval_needed');
    expect(readdirSync(chat.cwd)).toEqual([]);
  });

  test("takes only an answer that fits the agent's schema", async () => {
    const chat = await open();
    const { question } = await chat.prompt({ ask: 'Which colour?' });
    const answer = (content) => chat.call(answerQuestion, { question_id: question.question_id, content });
    await expectRefusal(answer({ colour: 'green' }), 'input.invalid');
    expect(await chat.status()).toMatchObject({ state: 'QUESTIONING', questions: [question] });
    const { output } = await answer({ colour: 'red' });
    expect(JSON.parse(output)).toEqual({ action: 'accept', content: { colour: 'red' } });
  });

  test('is busy during a turn, until that is cancelled', async () => {
    const chat = await open();
    expect(await chat.call(cancelTurn)).toEqual({ status: 'done' });
    expect((await chat.start({ wait: 'cancel' })).status).toBe('running');
    await expectRefusal(chat.prompt({ say: 'Hi' }), 'session.busy');
    expect(await chat.call(cancelTurn)).toEqual({ status: 'cancelling' });
    expect(await chat.status(20_000)).toMatchObject({ state: 'IDLE', turn: { outcome: 'cancelled' } });
  });

  test('repeats neither an open nor a prompt with the same idempotency key', async () => {
    const opening = { cwd: runner.workspace(), idempotency_key: 'open' };
    const chat = await open(delegate, opening);
    expect((await open(delegate, opening)).session).toBe(chat.session);
    const say = (text) => chat.call(promptSession, { text, idempotency_key: 'first' });
    const first = await say('One');
    await chat.call(promptSession, { text: 'Two' });
    expect(await say('One')).toEqual(first);
    await expectRefusal(say('Three'), 'idempotency.conflict');
    expect(await chat.items({ types: ['prompt'] })).toHaveLength(2);
  });

  test('loses nothing when its caller disconnects mid-turn', async () => {
    const chat = await open();
    const text = script({ waitForFile: 'go' }, { write: 'a.txt', content: 'one' }, { say: 'Written.' });
    const hangUp = new AbortController();
    const abandoned = fetch(`${synod.urls[0]}/v1/session.prompt`, {
      method: 'POST',
      headers: { authorization: `Bearer ${delegate.token}` },
      body: JSON.stringify({ session: chat.session, text }),
      signal: hangUp.signal,
    });
    await chat.until({ state: 'RUNNING', waiting: true });
    hangUp.abort();
    await expect(abandoned).rejects.toThrow();
    await chat.until({ state: 'RUNNING', waiting: false });
    writeFileSync(join(chat.cwd, 'go'), '');

    const other = new SynodClient({ url: synod.urls.at(-1), token: delegate.token });
    const { session } = chat;
    const { turn } = await other.call(getSessionStatus, { session, wait_ms: 20_000 });
    const end = await other.call(approveToolCall, { session, approval_id: turn.approval.approval_id });
    expect(end).toMatchObject({ outcome: 'done', output: 'Written.' });
    expect(readFileSync(join(chat.cwd, 'a.txt'), 'utf8')).toBe('one');
  });

  test('sends progress to MCP clients that ask for it while they wait', async () => {
    const turns = mcpGenerations.map(async (generation) => {
      const [chat, { sdk }] = await Promise.all([open(), delegate.mcp(generation)]);
      const text = script({ waitForFile: 'go' }, { say: 'Done.' });
      const request = { name: 'session_prompt', arguments: { session: chat.session, text } };
      const options = { onprogress: () => writeFileSync(join(chat.cwd, 'go'), '') };
      const args = generation === '1.x' ? [request, undefined, options] : [request, options];
      return (await sdk.callTool(...args)).structuredContent.output;
    });
    expect(await Promise.all(turns)).toEqual(['Done.', 'Done.']);
  });

  test('is reused while idle or closed, and replaced when it cannot be reconnected', async () => {
    const place = { subagent: 'forgetful', cwd: runner.workspace(), reuse: true };
    const chat = await converse(delegate, place);
    await chat.prompt({ say: 'Hi' });
    const same = { session: chat.session, reused: true, state: 'IDLE' };
    expect(await converse(delegate, place)).toMatchObject(same);
    await chat.call(closeSession);
    expect(await converse(delegate, place)).toMatchObject(same);
    await chat.call(closeSession);

    agents.forgetful.forgetSessions();
    const fresh = await converse(delegate, place);
    expect(fresh).toMatchObject({ reused: false, reuse_skipped: expect.stringContaining('no such session') });
    expect(fresh.session).not.toBe(chat.session);
  });

  test('is reused only for the team that it was opened for', async () => {
    const member = await synod.client(['delegate', 'delegate@a', 'delegate@b']);
    const place = { subagent: 'forgetful', cwd: runner.workspace(), reuse: true };
    const first = await converse(member, { ...place, team: 'a' });
    await first.prompt({ say: 'Hi' });
    const second = await converse(member, { ...place, team: 'b' });
    expect(second).toMatchObject({ reused: false });
    expect(await converse(member, { ...place, team: 'a' })).toMatchObject({
      session: first.session,
      reused: true,
    });
    for (const chat of [first, second]) await chat.call(closeSession);
  });

  test('gives its transcript filtered, in pages, and from where the reader left off', async () => {
    const chat = await open();
    await chat.prompt({ calls: 3 }, { chunks: 8000 });
    const all = await chat.call(snapshotSessions);
    const { items, notifications } = all.sessions[0];
    expect(items.map(({ type }) => type)).toEqual(['prompt', 'tool_call', 'tool_call', 'tool_call', 'reply']);
    expect(notifications).toMatchObject([{ type: 'turn_ended', outcome: 'done' }]);
    expect(items[4].truncated).toBe(true);
    expect((await chat.call(getSessionItem, { id: items[4].id })).item.text).toBe('word '.repeat(8000));
    const { input: _input, output: _output, ...simple } = items[3];
    expect(await chat.items({ exclude_types: ['reply'], last: 1, simplify: true })).toEqual([simple]);

    const page = await chat.call(snapshotSessions, { limit: 3 });
    expect([...page.sessions[0].items, ...(await chat.items({ cursor: page.next_cursor }))]).toEqual(items);
    await expectRefusal(chat.items({ cursor: 'nonsense' }), 'input.invalid');

    const since = { since: all.seq, server_id: all.server_id };
    expect(await chat.items({ ...since, ack: true })).toEqual([]);
    await chat.prompt({ run: 'ls' });
    expect((await chat.call(snapshotSessions, since)).sessions[0]).toMatchObject({
      items: [{ type: 'prompt' }, { type: 'tool_call' }, { type: 'approval', status: 'pending' }],
      notifications: [{ type: 'approval_needed' }],
    });
    const elsewhere = await chat.call(snapshotSessions, { ...since, server_id: 'another' });
    expect(elsewhere).toMatchObject({ reset: true, sessions: [{ items: { length: 8 } }] });
  });

  test('is followed and closed together with the others of its caller, and by nobody else', async () => {
    const own = await synod.client('delegate');
    const [quiet, busy] = [await open(own), await open(own)];
    await expectRefusal(delegate.call(getSessionStatus, { session: busy.session }), 'not_found');
    await expectRefusal(delegate.call(closeSession, { session: busy.session }), 'not_found');
    expect((await synod.admin.call(getSessionStatus, { session: busy.session })).state).toBe('IDLE');

    await quiet.prompt({ say: 'Old news.' });
    const { seq } = await own.call(snapshotSessions, {});
    await busy.prompt({ say: 'News.' });
    await busy.call(closeSession);
    const later = await own.call(snapshotSessions, { since: seq, types: ['reply'] });
    expect(later.sessions).toMatchObject([
      { session: quiet.session, items: [] },
      { session: busy.session, state: 'CLOSED', items: [{ text: 'News.' }] },
    ]);
    const still = await own.call(snapshotSessions, { since: later.seq });
    expect(still).toMatchObject({ seq: later.seq, sessions: [{ items: [] }] });
    expect(await own.call(closeSession, {})).toEqual({ closed: [quiet.session] });
  });

  test('is closed with all others under synod mcp only if that connection opened it', async () => {
    const variables = { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: delegate.token };
    const [editor, chat] = await Promise.all([
      connectStdioMcp('2.x', { cwd: runner.root, variables }),
      open(),
    ]);
    try {
      const { session } = await editor.call('session_open', { subagent: 'agent', project: 'shop' });
      for (const args of [{ session: '' }, { sessions: '' }])
        await expect(editor.call('session_close', args)).rejects.toThrow('it is empty');
      expect(await editor.call('session_close')).toEqual({ closed: [session] });
      expect((await chat.status()).state).toBe('IDLE');
    } finally {
      await editor.sdk.close();
    }
  });

  test("is gone after a delete, and so is the agent's own copy", async () => {
    const own = await synod.client('delegate');
    const chat = await open(own);
    await chat.prompt({ run: 'ls' });
    expect(await chat.call(deleteSession)).toEqual({ session: chat.session, native: 'deleted' });
    expect(agents.agent.received('session/delete')).toHaveLength(1);
    for (const op of [getSessionStatus, snapshotSessions, openSession, deleteSession])
      await expectRefusal(chat.call(op), 'not_found');
    expect((await own.call(listSessions, {})).sessions).toEqual([]);
  });

  test.for([
    ['garbled', 'agent.protocol_error', /not valid ACP/],
    ['mute', 'agent.unresponsive', /did not answer initialize/],
    ['stranger', 'agent.not_logged_in', /not logged in/],
  ])('with the agent %s is refused with %s, and leaves no process', async ([subagent, code, words]) => {
    const own = await synod.client('delegate');
    expect((await expectRefusal(open(own, { subagent }), code)).message).toMatch(words);
    expect(agents[subagent].pids.filter(isRunning)).toEqual([]);
    await expect.poll(async () => (await own.call(listSessions, {})).sessions, PATIENTLY).toEqual([]);
  });

  test('is refused at once for what no runner offers', async () => {
    const missing = await expectRefusal(open(delegate, { subagent: 'claude' }), 'executor.unavailable');
    expect(missing.details.offered).toContain('agent');
    await expectRefusal(open(delegate, { cwd: runner.home }), 'workspace.not_allowed');
    await expectRefusal(open(delegate, { cwd: 'relative' }), 'input.invalid');
    await expectRefusal(delegate.call(openSession, { subagent: 'agent' }), 'input.invalid');
  });
});
