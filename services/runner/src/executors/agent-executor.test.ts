import { describe, expect, test } from 'vitest';
import { SECRET, standIn } from './testing/stand-in.ts';

const started = `emit({ type: 'thread.started', thread_id: 't-1' });`;
const finished = `emit(
  { type: 'item.completed', item: { type: 'agent_message', text: 'Done.' } },
  { type: 'turn.completed', usage: { input_tokens: 1000, cached_input_tokens: 400, output_tokens: 50 } });`;

test('an agent that prints its result and never exits is ended, and has completed', async () => {
  const { run } = standIn('codex', `${finished} setInterval(() => {}, 1000);`);
  expect(await run()).toMatchObject({ outcome: 'completed', summary: 'Done.' });
});

test('lines that are not JSON, or are huge, cost no other event', async () => {
  const source = `${started}
    console.log('Update available!\\n{"cut": \\n[1]');
    emit({ type: 'other', text: 'x'.repeat(3e6) }, { type: 'other', text: 'x'.repeat(10e6) });
    ${finished}`;
  const result = await standIn('codex', source).run();
  expect(result).toMatchObject({ outcome: 'completed', summary: 'Done.', thread: { id: 't-1' } });
  expect(result.printed.executor_log).toBe(
    'Update available!\n{"cut":\n[1]\nA line of output was too long to read.\nDone.\n',
  );
});

test.each([
  ['', 'Codex exited with code 0 and no result.'],
  [`${finished} process.exitCode = 2;`, 'Codex exited with code 2.'],
  [
    `console.error('at f (a.js:429:1) ${SECRET}'); process.exitCode = 1;`,
    'no result: at f (a.js:429:1) [redacted]',
  ],
  [`process.kill(process.pid, 'SIGKILL');`, 'Codex was ended by SIGKILL and no result.'],
  [
    `emit({ type: 'turn.failed', error: { message: '401: bad ${SECRET}' } });`,
    'bad [redacted]\nSign in with `codex`',
  ],
])('success takes both a result and a clean exit: %s', async (source, message) => {
  expect(await standIn('codex', started + source).run()).toMatchObject({
    outcome: 'failed',
    failure: { kind: 'failed', message: expect.stringContaining(message) },
    thread: { id: 't-1' },
  });
});

test.each(['--oss', 'x -c model_provider=y', 'https://example.com/m', 'a=b', ''])(
  'the model %j never reaches the command line',
  async (model) => {
    const result = await standIn('codex', finished).run({ model });
    expect(result).toMatchObject({ failure: { kind: 'not_started' }, printed: { stdout: '' } });
  },
);

test('a configured price gives an estimate, and an unknown model none', async () => {
  const prices = { own: { input_usd_per_mtok: 10, cached_input_usd_per_mtok: 1, output_usd_per_mtok: 100 } };
  const { run } = standIn('codex', finished, { config: { model: 'own' }, prices });
  const tokens = { input_tokens: 1000, cached_input_tokens: 400, output_tokens: 50 };
  expect((await run()).usage).toEqual({ ...tokens, model: 'own', cost_usd: 0.0114, estimated: true });
  expect((await run({ model: 'other' })).usage).toEqual({ ...tokens, model: 'other', estimated: false });
});

test('a secret that an agent streams in pieces is in neither the summary nor the log', async () => {
  const source = `for (const content of process.env.GEMINI_API_KEY) emit({ type: 'message', role: 'assistant', content, delta: true });
    emit({ type: 'result', status: 'success' });`;
  const result = await standIn('gemini', source).run();
  expect(result).toMatchObject({ summary: '[redacted]', printed: { executor_log: '[redacted]\n' } });
});

test('a prompt that Gemini would cut short is refused', async () => {
  const { failure } = await standIn('gemini', '').run({ prompt: 'é'.repeat(4 * 1024 * 1024 + 1) });
  expect(failure).toEqual({ kind: 'not_started', message: expect.stringContaining('reads only 8388608') });
});

test('a catalogue that cannot be read gives way to the aliases and the configured models', async () => {
  const { executor } = standIn('gemini', 'process.exit(1)', {
    config: { models: ['gemini-2.5-pro', 'pro'] },
  });
  expect((await executor.models()).map(({ id }) => id)).toEqual([
    'gemini-2.5-pro',
    'pro',
    'flash',
    'flash-lite',
  ]);
});

describe('a stand-in for Antigravity, built from its documented output and not verified', () => {
  const source = `
    if (args[0] === 'models') return console.log('Fetching\\ngemini-2.5-flash\\tFlash\\ngemini-2.5-pro\\tPro');
    const option = (name) => args.includes(name) ? args[args.indexOf(name) + 1] : undefined;
    const prompt = JSON.parse(input).message.content;
    const step = (fields) => ({ event: 'step_update', step_update: fields });
    fs.writeFileSync(option('--log-file'), 'I1225 10:00:00.1 7 http.go:12] POST\\nE1225 10:00:01.1 7 run.go:3] Disk is slow\\n');
    emit({ event: 'init', conversation_id: option('--conversation') ?? 'c-1' });
    if (prompt === 'Fail.') {
      return emit({ event: 'result', result: { status: 'ERROR', error: 'RESOURCE_EXHAUSTED. Resets in 1h2m3s.' } });
    }
    emit(
      step({ step_type: 'tool', state: 'DONE', tool_name: 'view_file', tool_info: { parameters: { Path: 'a.txt' } } }),
      step({ step_type: 'agent_response', state: 'ACTIVE', text_delta: 'All ' }),
      step({ step_type: 'agent_response', state: 'DONE', text_delta: 'well.' }),
      { event: 'result', result: {
        status: 'SUCCESS',
        response: 'All well.',
        structured_output: option('--json-schema') && { mayWrite: args.includes('--dangerously-skip-permissions') },
        usage: { input_tokens: 100, output_tokens: 10 },
      } });`;

  test('it answers, logs without chatter, and admits that read-only is not enforced', async () => {
    expect(await standIn('antigravity', source).run({ model: 'gemini-2.5-pro' })).toMatchObject({
      outcome: 'completed',
      summary: 'All well.',
      thread: { id: 'c-1' },
      usage: { input_tokens: 100, output_tokens: 10, cost_usd: 0.000225, estimated: true },
      risk_flags: ['read_only_not_enforced'],
      printed: { executor_log: '> view_file a.txt\nAll well.\nE1225 10:00:01.1 7 run.go:3] Disk is slow\n' },
    });
  });

  test('it is given the thread, the mode and the schema', async () => {
    const thread = { id: 'c-7', totals: { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 } };
    const options = { thread, mode: 'workspace-write', outputSchema: { type: 'object' } };
    const result = await standIn('antigravity', source).run(options);
    expect(result).toMatchObject({ thread: { id: 'c-7' }, output: { mayWrite: true } });
  });

  test('a failure is seen although it exits with 0', async () => {
    const { failure } = await standIn('antigravity', source).run({ prompt: 'Fail.' });
    expect(failure).toMatchObject({ kind: 'rate_limited', retry_after_sec: 3723 });
  });

  test('its models come dearest first', async () => {
    const models = await standIn('antigravity', source).executor.models();
    expect(models.map(({ label }) => label)).toEqual(['Pro', 'Flash']);
  });
});
