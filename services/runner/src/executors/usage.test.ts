import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { standIn } from './testing/stand-in.ts';

const counts = (input_tokens, output_tokens, cost_usd) => ({
  input_tokens,
  cached_input_tokens: 0,
  output_tokens,
  cost_usd,
});
const modelUsage = {
  'claude-opus-5': { inputTokens: 1000, outputTokens: 100 },
  'claude-haiku-5': { inputTokens: 800_000, cacheCreationInputTokens: 100_000, outputTokens: 50_000 },
};
const init = { type: 'system', subtype: 'init', session_id: 't' };
const result = {
  type: 'result',
  subtype: 'success',
  usage: counts(1000, 100),
  modelUsage,
  total_cost_usd: 3,
};
const said = (id, input, output) => ({
  type: 'assistant',
  message: { id, model: 'claude-sonnet-5-6', usage: counts(input, output) },
});
const emitting = (...events) => `emit(...${JSON.stringify(events)});`;

/** A config folder of Claude's, in which the thread `t` has these entries. */
function journalWith(...entries) {
  const CLAUDE_CONFIG_DIR = mkdtempSync(join(tmpdir(), 'synod-journal-'));
  onTestFinished(() => rmSync(CLAUDE_CONFIG_DIR, { recursive: true }));
  mkdirSync(join(CLAUDE_CONFIG_DIR, 'projects/p'), { recursive: true });
  const lines = entries.map((entry) => `${JSON.stringify(entry)}\n`);
  writeFileSync(join(CLAUDE_CONFIG_DIR, 'projects/p/t.jsonl'), `not JSON\n${lines.join('')}{"cut`);
  return { config: { env: { CLAUDE_CONFIG_DIR } } };
}

test("all of Claude's models count, and a resumed thread's earlier runs do not", async () => {
  const { run } = standIn('claude', emitting(init, said('a', 1000, 1), result));
  const first = await run();
  expect(first).toMatchObject({ usage: counts(901_000, 50_100, 3), isUsagePartial: false });
  expect(first.thread.totals).toEqual(counts(901_000, 50_100, 3));
  const thread = { id: 't', totals: counts(900_000, 50_000, 2) };
  expect((await run({ thread })).usage).toMatchObject(counts(1000, 100, 1));
});

test('a total that has fallen is taken whole, as the CLI has started counting again', async () => {
  const thread = { id: 't', totals: counts(5, 5, 4) };
  const { usage } = await standIn('claude', emitting(init, result)).run({ thread });
  expect(usage).toMatchObject(counts(901_000, 50_100, 3));
});

test('what the CLI saved of a thread wins over what the runner kept', async () => {
  const saved = {
    type: 'cost-state',
    totalCostUSD: 2.5,
    modelUsage: { haiku: modelUsage['claude-haiku-5'] },
  };
  const { run } = standIn('claude', emitting(init, result), journalWith(said('old', 7000, 700), saved));
  const { usage } = await run({ thread: { id: 't', totals: counts(10, 1, 1) } });
  expect(usage).toMatchObject(counts(1000, 100, 0.5));
});

test('a call that is told of twice counts once, and a killed agent keeps what it has used', async () => {
  const events = emitting(init, said('a', 1000, 1), said('a', 1000, 100), said('b', 2000, 200));
  const kill = new AbortController();
  const onUsage = ({ input_tokens }) => input_tokens === 3000 && kill.abort();
  const { run } = standIn('claude', `${events} setInterval(() => {}, 1000);`);
  expect(await run({ kill: kill.signal, onUsage })).toMatchObject({
    outcome: 'stopped',
    usage: { ...counts(3000, 300, 0.009), estimated: true },
    isUsagePartial: true,
  });
});

test('a result with a count of nothing does not wipe out the calls before it', async () => {
  const crash = { type: 'result', subtype: 'error_during_execution', total_cost_usd: 0 };
  const { usage } = await standIn('claude', emitting(init, said('a', 1000, 100), crash)).run();
  expect(usage).toMatchObject(counts(1000, 100, 0.003));
});
