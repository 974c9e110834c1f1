import { damaged, fuzzing, oddText, oddValue } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor } from '../process/index.ts';
import { agents } from './agents/index.ts';
import { newAnswer, presentAnswer } from './answer.ts';
import { delayNamedIn, failureOf } from './failure.ts';
import { offeredModels } from './models.ts';
import { priceTable } from './prices.ts';
import { Transcript } from './transcript.ts';
import { NOTHING_USED, Tally } from './usage.ts';

const SECRET = 'the-secret-value';
const usage = { input_tokens: 9, cached_input_tokens: 4, cache_read_input_tokens: 4, output_tokens: 2 };
const blocks = [
  { type: 'tool_use', name: 'Bash', input: { command: 'ls' } },
  { text: 'Hi', is_error: true },
];
const samples = {
  claude: [
    { type: 'system', subtype: 'init', session_id: 's', model: 'opus' },
    { type: 'system', subtype: 'api_retry', error: 'rate_limit', error_status: 429, retry_delay_ms: 500 },
    { type: 'system', subtype: 'model_fallback', fallback_model: 'haiku', content: 'Busy' },
    { type: 'assistant', message: { id: 'm', model: 'claude-opus-5', usage, content: blocks } },
    { type: 'user', message: { content: blocks } },
    {
      type: 'result',
      subtype: 'success',
      result: '```json\n{"a": 1}\n```',
      modelUsage: { opus: { inputTokens: 9, cacheReadInputTokens: 4, outputTokens: 2 } },
      structured_output: { [SECRET]: [SECRET] },
      usage,
      total_cost_usd: 1,
      permission_denials: [{}],
    },
    { type: 'result', is_error: true, errors: [`Retry in 5s, ${SECRET}`], api_error_status: 429, usage },
  ],
  codex: [
    { type: 'thread.started', thread_id: 't' },
    { type: 'item.started', item: { type: 'command_execution', command: 'ls' } },
    { type: 'item.completed', item: { type: 'file_change', status: 'completed', changes: [{ path: 'a' }] } },
    { type: 'item.completed', item: { type: 'agent_message', text: 'Hi' } },
    {
      type: 'item.completed',
      item: { type: 'command_execution', status: 'failed', aggregated_output: SECRET },
    },
    { type: 'error', message: '{"error": {"message": "No"}}' },
    { type: 'turn.completed', usage },
    { type: 'turn.failed', error: { message: `429: try again in 1m, ${SECRET}` } },
  ],
  gemini: [
    { type: 'init', session_id: 's', model: 'gemini-2.5-pro' },
    { type: 'message', role: 'assistant', content: `{"a": "${SECRET}"}`, delta: true },
    { type: 'tool_use', tool_name: 'glob', parameters: { pattern: '*' } },
    { type: 'tool_result', status: 'error', error: { type: 'policy_violation', message: 'No' } },
    {
      type: 'result',
      status: 'success',
      error: { message: 'No' },
      stats: { ...usage, models: { opus: usage } },
    },
  ],
  antigravity: [
    { event: 'init', conversation_id: 'c', init: { model: 'opus' } },
    { event: 'step_update', step_update: { step_type: 'agent_response', text_delta: 'Hi' } },
    { event: 'step_update', step_update: { step_type: 'tool', tool_info: { error: { message: 'No' } } } },
    { event: 'result', result: { status: 'SUCCESS', response: 'Hi', error: SECRET, usage } },
  ],
};

const catalogues = [
  { models: [{ slug: 'gpt-5.5', visibility: 'list', display_name: 'GPT' }] },
  [{ id: 'gemini-2.5-pro', displayName: 'Pro' }],
];
const redactor = new Redactor([SECRET]);
const prices = priceTable();
const asked = { outputSchema: {} };

test.each(Object.keys(agents))(
  'whatever %s prints, what is read from it is sound',
  { timeout: 0 },
  (name) => {
    const agent = agents[name];
    const event = damaged(samples[name]).map((one) => JSON.stringify(one));
    const noise = fc.oneof(
      event.map((one) => one.slice(0, -3)),
      oddText,
      fc.constant(null),
    );

    const property = fc.property(fc.array(fc.oneof({ arbitrary: event, weight: 5 }, noise)), (lines) => {
      const tally = new Tally(prices);
      const transcript = new Transcript(agent, redactor, tally);
      for (const line of lines) expect(transcript.line(line)).toBeTypeOf('string');
      const { threadId = 'none', model = 'none', ending, answer } = transcript;
      // Both may go on a command line.
      for (const word of [threadId, model]) expect(word).toMatch(/^[^-\0][^\0]*$/);

      const aftermath = {
        exit: { code: 0, signal: null },
        lastWords: '',
        redact: (text) => redactor.text(text),
      };
      const failure = failureOf(agent, { transcript, ...aftermath });
      expect(failure === undefined).toBe(ending?.type === 'succeeded');
      expect(JSON.stringify([failure, presentAnswer(answer, ending?.output, asked, redactor)])).not.toContain(
        SECRET,
      );

      const { input_tokens, output_tokens, cost_usd = 0 } = tally.usage(model) ?? NOTHING_USED;
      expect([input_tokens, output_tokens].every(Number.isSafeInteger)).toBe(true);
      for (const figure of [input_tokens, output_tokens, cost_usd, failure?.retry_after_sec ?? 0]) {
        expect(Number.isFinite(figure) && figure >= 0).toBe(true);
      }
    });
    fc.assert(property, fuzzing(300));
  },
);

test('whatever a catalogue holds, the models on offer can go on a command line', { timeout: 0 }, () => {
  const table = fc
    .array(fc.tuple(oddText, oddText))
    .map((rows) => rows.map((row) => row.join('\t')).join('\n'));
  const property = fc.property(
    fc.oneof(
      damaged(catalogues).map((one) => JSON.stringify(one)),
      table,
    ),
    (stdout) => {
      const listed = Object.values(agents).flatMap(({ catalogue }) => catalogue?.read(stdout) ?? []);
      for (const { id, label } of offeredModels(listed, { config: {}, prices })) {
        expect(id).toMatch(/^[^-\0][^\0]*$/);
        expect(label).toBeTypeOf('string');
      }
    },
  );
  fc.assert(property, fuzzing(200));
});

test('whatever an answer says, its output holds no secret and its delay is a number', { timeout: 0 }, () => {
  const piece = fc.oneof(
    fc.constantFrom(
      '```',
      'json\n',
      '{',
      '}',
      '[',
      ']',
      `["${SECRET}"]`,
      'retry in ',
      '1.',
      '.',
      '9',
      's',
      ' days',
    ),
    oddValue.map((value) => JSON.stringify(value)),
    oddText,
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const said = pieces.join('');
    expect(JSON.stringify(presentAnswer(newAnswer(said), undefined, asked, redactor))).not.toContain(SECRET);
    expect(Number.isFinite(delayNamedIn(said) ?? 0)).toBe(true);
  });
  fc.assert(property, fuzzing(300));
});
