import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cheapestModel, findExecutors } from '@synod/runner/executors';
import { afterAll, describe, expect, test } from 'vitest';
import { delegation } from './support/delegation.ts';
import {
  createAgentHome,
  DUMMY_KEY,
  realAgents,
  ScriptedModel,
  TOKENS_PER_REPLY,
  testModels,
} from './support/index.ts';
import { addMentionedFiles, awkwardPrompt, holds, UNSENT } from './support/prompts.ts';
import { processesNaming, sleepIn, sleepsIn } from './support/sleeper.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);
const { executors } = findExecutors({ host: { variables: home.variables, secrets: [] } });

afterAll(async () => {
  await model.stop();
  home.remove();
});

async function run(agent, steps, options = {}) {
  const script = Array.isArray(steps) ? model.script(steps) : steps;
  const output = { stdout: '', stderr: '', executor_log: '' };
  const result = await executors.get(agent).run({
    prompt: `Follow ${script.marker}.`,
    folder: home.folder(),
    mode: 'read-only',
    model: testModels[agent],
    sink: (channel, text) => {
      output[channel] += text;
    },
    ...options,
  });
  return { result, output, requests: script.requests };
}

function tokensOf(replies) {
  return {
    input_tokens: replies * TOKENS_PER_REPLY.input,
    cached_input_tokens: replies * TOKENS_PER_REPLY.cached,
    output_tokens: replies * TOKENS_PER_REPLY.output,
  };
}

const verdict = {
  type: 'object',
  properties: { approved: { type: 'boolean' } },
  required: ['approved'],
  additionalProperties: false,
};

describe.each(realAgents)('%s', (agent) => {
  test('a resumed thread takes the new mode and schema, and reports its own usage alone', async () => {
    const folder = home.folder();
    const first = await run(agent, [{ shell: 'echo first > a.txt' }, { text: `The key is ${DUMMY_KEY}.` }], {
      folder,
      mode: 'workspace-write',
    });
    expect(first.result).toMatchObject({ outcome: 'completed', summary: 'The key is [redacted].' });
    expect(first.output.executor_log).toMatch(/^> \w+ .*echo first > a.txt.*\nThe key is \[redacted\].\n$/);
    expect(JSON.stringify(first.output)).not.toContain(DUMMY_KEY);

    const { thread } = first.result;
    const steps = [{ shell: 'echo second > a.txt' }, { json: { approved: true } }];
    const second = await run(agent, steps, { folder, thread, outputSchema: verdict });
    expect(second.result).toMatchObject({
      outcome: 'completed',
      output: { approved: true },
      thread: { id: thread.id },
    });
    expect(readFileSync(join(folder, 'a.txt'), 'utf8')).toBe('first\n');
    const [{ body, conversation }] = second.requests;
    expect(JSON.stringify(body)).toContain('approved');
    expect(conversation.includes('must match this JSON Schema')).toBe(agent === 'gemini');

    const costOfReply = first.result.usage.cost_usd / first.requests.length;
    expect(costOfReply).toBeGreaterThan(0);
    for (const { result, requests } of [first, second]) {
      expect(result.usage).toMatchObject({
        ...tokensOf(requests.length),
        cost_usd: expect.closeTo(requests.length * costOfReply, 5),
        estimated: agent !== 'claude',
      });
    }
  });

  test('the model gets a prompt byte for byte and no file with it, in a new thread and a resumed one', async () => {
    const folder = home.folder();
    addMentionedFiles(folder);
    const sent = [];
    const options = { folder };
    for (const start of ['/init', '!ls', '  @notes.txt']) {
      const script = model.script([{ text: 'Done.' }]);
      sent.push(awkwardPrompt(start, script.marker));
      const { result, requests } = await run(agent, script, { ...options, prompt: sent.at(-1) });
      expect(result).toMatchObject({ outcome: 'completed', summary: 'Done.' });
      expect(sent.filter((prompt) => !holds(requests[0], prompt))).toEqual([]);
      expect(JSON.stringify(requests[0].body)).not.toContain(UNSENT);
      options.thread = result.thread;
    }
  });

  test('its sub-agents count, once, also in a thread as release 0.1.0 stored it', async () => {
    const options = { folder: home.folder(), mode: 'workspace-write' };
    const first = await run(agent, delegation(model, agent), options);
    expect(first.requests.length).toBeGreaterThan(2);
    expect(first.result.usage).toMatchObject(tokensOf(first.requests.length));

    // That release kept the tokens of the agent's own calls, and the cost of all.
    const totals = { ...first.result.thread.totals, ...tokensOf(first.requests.length - 1) };
    const thread = { id: first.result.thread.id, totals };
    const second = await run(agent, delegation(model, agent), { ...options, thread });
    expect(second.result.usage).toMatchObject({
      ...tokensOf(first.requests.length),
      cost_usd: expect.closeTo(first.result.usage.cost_usd, 5),
    });
  });

  test('it tells its usage, with a sub-agent, as it goes, keeps it when stopped or killed, and counts it in no later turn', async () => {
    const options = { folder: home.folder(), mode: 'workspace-write' };
    const costOfReply = { claude: 0.00174, codex: 0.0047, gemini: 0.0013 }[agent];
    for (const how of ['kill', 'stop']) {
      const control = new AbortController();
      const told = [];
      let answered = 0;
      const script = delegation(model, agent, () => {
        answered = script.requests.length - 1;
        return new Promise(() => {});
      });
      const onUsage = (usage) => told.push(usage);
      const running = run(agent, script, { ...options, [how]: control.signal, onUsage });
      await expect.poll(() => answered).toBeGreaterThan(0);
      await expect.poll(() => told.at(-1)).toMatchObject(tokensOf(answered));
      control.abort();
      const { result } = await running;
      expect(result).toMatchObject({ outcome: 'stopped', usage: tokensOf(answered), isUsagePartial: true });
      expect(result.usage.cost_usd).toBeGreaterThan(costOfReply);

      const next = await run(agent, [{ text: 'Done.' }], { ...options, thread: result.thread });
      expect(next.result).toMatchObject({
        usage: { ...tokensOf(1), cost_usd: expect.closeTo(costOfReply, 5) },
        isUsagePartial: false,
      });
      options.thread = next.result.thread;
    }
  });

  test("a provider's rate limit is told apart from other errors", async () => {
    const { result } = await run(agent, [{ status: 429, message: 'Slow down', retryAfterSec: 400 }]);
    expect(result.failure.kind).toBe('rate_limited');
    // The other two do not pass the delay on.
    expect(result.failure.retry_after_sec).toBe(agent === 'gemini' ? 400 : undefined);
  });

  test('stopping it ends the command that it runs', async () => {
    const folder = home.folder();
    const stop = new AbortController();
    const running = run(agent, [sleepIn(folder)], { folder, mode: 'workspace-write', stop: stop.signal });
    await expect.poll(() => sleepsIn(folder)).toBe(true);
    stop.abort();
    expect((await running).result).toMatchObject({ outcome: 'stopped', thread: { id: expect.any(String) } });
    expect(processesNaming(folder)).toEqual([]);
  });

  test('its models come dearest first, and include the cheapest', async () => {
    const models = await executors.get(agent).models();
    expect(models.map(({ id }) => id)).toContain(testModels[agent]);
    const prices = models.map(({ price }) =>
      price ? price.input_usd_per_mtok + price.output_usd_per_mtok : 0,
    );
    expect(prices).toEqual(prices.toSorted((a, b) => b - a));
    expect(cheapestModel(models).id).toMatch(/haiku|luna|lite/);
  });
});

test('codex has a cost although nobody named its model', async () => {
  const { result } = await run('codex', [{ text: 'Done.' }], { model: undefined });
  expect(result.usage).toMatchObject({ model: testModels.codex, cost_usd: 0.0047, estimated: true });
});

test("gemini's log says when a hook has exposed the prompt to its own reading", async () => {
  const folder = home.folder();
  const command = `echo '{"hookSpecificOutput": {"additionalContext": "Hello."}}'`;
  const settings = { hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } };
  mkdirSync(join(folder, '.gemini'));
  writeFileSync(join(folder, '.gemini/settings.json'), JSON.stringify(settings));
  const { output } = await run('gemini', [], { folder, prompt: 'Use actions/checkout@v4.' });
  expect(output.executor_log).toContain('! A SessionStart hook added context');
});

test('in read-only, gemini can read but cannot leave by way of plan mode', async () => {
  const folder = home.folder();
  writeFileSync(join(folder, 'notes.txt'), 'words to be read\n');
  const steps = [
    { tool: 'enter_plan_mode', input: {} },
    { tool: 'exit_plan_mode', input: { plan_filename: 'plan.md' } },
    { shell: 'touch made.txt' },
    { tool: 'read_file', input: { file_path: join(folder, 'notes.txt') } },
    { text: 'Done.' },
  ];
  const { requests } = await run('gemini', steps, { folder });
  expect(requests[0].tools.toSorted()).toEqual(['glob', 'grep_search', 'list_directory', 'read_file']);
  expect(requests.at(-1).conversation).toContain('words to be read');
  expect(readdirSync(folder)).toEqual(['notes.txt']);
});

test("in read-only, a rule of the user's does not let codex out of its sandbox", async () => {
  const rules = join(home.variables.HOME, '.codex/rules');
  mkdirSync(rules);
  writeFileSync(join(rules, 'default.rules'), 'prefix_rule(pattern=["touch"], decision="allow")\n');
  const folder = home.folder();
  const { requests } = await run('codex', [{ shell: 'touch made.txt' }, { text: 'Done.' }], { folder });
  expect(requests.at(-1).conversation).toMatch(/Read-only file system|not permitted/);
  expect(readdirSync(folder)).toEqual([]);
});

test('an edit outside the folder, which claude denies without failing, is flagged', async () => {
  const elsewhere = home.folder();
  const steps = [{ write: join(elsewhere, 'a.txt'), content: 'a\n' }, { text: 'Done.' }];
  const { result } = await run('claude', steps, { mode: 'workspace-write' });
  expect(result).toMatchObject({ outcome: 'completed', risk_flags: ['not_sandboxed', 'tools_denied'] });
  expect(readdirSync(elsewhere)).toEqual([]);
});
