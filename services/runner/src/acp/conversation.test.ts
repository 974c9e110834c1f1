import { jsonBytes, limits } from '@synod/contracts';
import { expect, test } from 'vitest';
import { SECRET, scripted } from './testing/conversations.ts';

const refusal = (code, fields) => expect.objectContaining({ code, ...fields });

test('a turn is recorded in order, with its chunks merged, and its output is the last reply', async () => {
  const { turn, seen } = await scripted().open();
  const end = await turn(
    { think: 'Hm.' },
    { plan: ['Look'] },
    { say: ['Let me ', 'look.'] },
    { calls: 1 },
    { plan: ['Look', 'Tell'] },
    { say: ['All ', 'is ', 'well.'] },
    { afterTurn: [{ say: 'One more thing.' }] },
  );
  expect(end).toEqual({ outcome: 'done', output: 'All is well.' });
  await seen.until(() => seen.items('agent_message')[0]);
  expect(seen.items()).toMatchObject([
    { type: 'prompt' },
    { type: 'thinking', text: 'Hm.' },
    { type: 'plan', entries: [{ content: 'Look' }, { content: 'Tell' }] },
    { type: 'reply', text: 'Let me look.' },
    { type: 'tool_call', title: 'Read file-0.txt', status: 'completed', input: { at: 0 }, output: 'Text.' },
    { type: 'reply', text: 'All is well.' },
    { type: 'agent_message', text: 'One more thing.' },
  ]);
  expect(seen.progress).toMatchObject({
    plan: [{ content: 'Look' }, { content: 'Tell' }],
    usage: { input_tokens: 100, output_tokens: 10 },
    commands: [{ name: 'review' }],
  });
});

test("an agent's stop reason becomes the turn's outcome", async () => {
  const { turn } = await scripted().open();
  expect((await turn({ stop: 'refusal' })).outcome).toBe('refused');
  expect((await turn({ stop: 'max_tokens' })).outcome).toBe('limit');
});

test('a secret is in no event, even when it is streamed in pieces', async () => {
  const { turn, seen } = await scripted({ scripts: { Go: [{ say: [...`Key: ${SECRET}.`] }] } }).open();
  expect((await turn('Go')).output).toBe('Key: [redacted].');
  await turn(`Use ${SECRET}`);
  expect(JSON.stringify(seen.events)).not.toContain(SECRET.slice(0, 8));
});

test('an item that is too large is cut, and says so', async () => {
  const { start, approval, seen } = await scripted().open();
  const huge = '€\n'.repeat(limits.session_item_bytes.max / 2);
  start({ say: huge }, { write: 'a.txt', content: huge });
  expect(await approval()).toMatchObject({ truncated: true });
  expect(seen.items().map(({ truncated }) => truncated)).toEqual([true, true, true, true]);
  expect(Math.max(...seen.items().map(jsonBytes))).toBeLessThanOrEqual(limits.session_item_bytes.max);
});

test('a prompt in the middle of a turn is refused, and a cancel makes way for it', async () => {
  const { conversation, start, end, turn } = await scripted().open();
  expect(conversation.cancel()).toBe(false);
  start({ wait: 'cancel' });
  expect(() => conversation.prompt('More')).toThrow(refusal('session.busy'));
  expect(conversation.cancel()).toBe(true);
  expect((await end()).outcome).toBe('cancelled');
  expect((await turn('More')).output).toBe('You said: More');
});

test('closing cancels the turn, takes leave of the agent and leaves no process', async () => {
  const { open, agent, survivors } = scripted();
  const { conversation, seen, start, approval } = await open();
  start({ leaveChild: true }, { run: 'make' });
  await approval();
  await conversation.close();
  expect(await conversation.ended).toBeUndefined();
  expect(seen.ends).toEqual([{ outcome: 'cancelled', output: '' }]);
  expect(agent.received('session/close')).toHaveLength(1);
  expect(survivors()).toEqual([]);
});

test.each([
  ['config options', {}, { mode: 'auto', model: 'large', fast: true }],
  ['only modes and models', { isOlder: true, can: ['load'] }, { mode: 'auto', model: 'large' }],
])('an agent with %s is reconnected with its history and config', async (_what, behaviour, config) => {
  const { open } = scripted(behaviour, { config: { model: 'large' } });
  const first = await open();
  for (const [id, value] of Object.entries(config)) await first.conversation.setConfig(id, value);
  await first.turn('One');

  const second = await open({ earlier: await first.leave() });
  expect(second.seen.events.filter(({ type }) => type === 'config')).toHaveLength(1);
  expect(second.seen.config).toEqual(config);
  expect(JSON.parse((await second.turn({ tell: 'config' })).output)).toMatchObject(config);
  expect(JSON.parse((await second.turn({ tell: 'prompts' })).output)[0]).toBe('One');
  expect(JSON.stringify(second.seen.items())).not.toContain('Replayed');
  expect(second.seen.progress.usage.output_tokens).toBe(30);
});

test('a session that its agent has lost is refused, unless nothing was said in it', async () => {
  const { open, agent, survivors } = scripted();
  const unused = await (await open()).leave();
  const again = await open({ earlier: unused });
  await again.turn('One');
  const used = await again.leave();
  expect(used.nativeId).not.toBe(unused.nativeId);

  agent.forgetSessions();
  await expect(open({ earlier: used })).rejects.toEqual(
    refusal('agent.failed', { message: expect.stringContaining('no such session') }),
  );
  expect(survivors()).toEqual([]);
});

test('a wrong config id or value lists the choices', async () => {
  const { conversation } = await scripted().open();
  await expect(conversation.setConfig('colour', 'red')).rejects.toEqual(
    refusal('input.invalid', { details: { choices: ['mode', 'model', 'fast'] } }),
  );
  await expect(conversation.setConfig('model', 'huge')).rejects.toEqual(
    refusal('input.invalid', { hint: 'Choose from small, large.' }),
  );
});

test('a session does not open without the config that its subagent is meant to have', async () => {
  const { open, survivors } = scripted({}, { config: { mode: 'careful' } });
  await expect(open()).rejects.toEqual(
    refusal('agent.failed', { hint: expect.stringMatching(/ask, auto.*subagents\.mine\.config/) }),
  );
  expect(survivors()).toEqual([]);
});

test('a role is a system prompt where the agent takes one', async () => {
  const { open, agent } = scripted({ can: ['systemPrompt'] }, { role: 'You review code.' });
  expect((await open()).seen.items()).toEqual([]);
  expect(agent.received('session/new')).toMatchObject([
    { systemPrompt: { mode: 'append', content: [{ text: 'You review code.' }] } },
  ]);
});

test('any other agent is told its role once, in a turn that is granted nothing', async () => {
  const { open, agent } = scripted(
    { at: { 'session/prompt': [{ run: 'make' }] } },
    { role: 'You review code.' },
  );
  const first = await open();
  expect(first.seen.ends).toEqual([]);
  expect(first.seen.items('tool_call')).toMatchObject([{ status: 'failed' }]);
  await open({ earlier: await first.leave() });
  expect(agent.received('session/prompt')).toMatchObject([
    { prompt: [{ text: expect.stringMatching(/^You review code\./) }] },
  ]);
});

test("deleting removes the agent's own copy, where it can", async () => {
  const { open, subagent, folder, survivors } = scripted();
  const talk = await open();
  await talk.turn('One');
  const earlier = await talk.leave();
  expect(await subagent.delete(earlier.nativeId, { folder })).toBe('deleted');
  await expect(open({ earlier })).rejects.toEqual(refusal('agent.failed'));
  expect(survivors()).toEqual([]);
  expect(await scripted({ can: [] }).subagent.delete('any', { folder })).toBe('unsupported');
});
