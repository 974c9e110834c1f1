import { expect, test } from 'vitest';
import { scripted } from './testing/conversations.ts';

/** The scripted agent, taken for one that has a preset. */
const takenFor = (adapter) => scripted({}, { adapter, config: { mode: 'ask' } }).open();

test("Gemini's notice of a mode is no reply, and cannot loosen the mode that is restored", async () => {
  const options = ['ask', 'plan', 'yolo'].map((value) => ({ value, name: value }));
  const mode = { id: 'mode', name: 'Mode', category: 'mode', type: 'select', currentValue: 'ask', options };
  const { turn, seen } = await takenFor('gemini');
  const end = await turn(
    { update: { sessionUpdate: 'config_option_update', configOptions: [mode] } },
    { say: ['[MODE_UPDATE] plan', 'Planning.', '[MODE_UPDATE] yolo'] },
  );
  expect(end.output).toBe('Planning.');
  expect(seen.config).toEqual({ mode: 'plan' });
});

test.each([
  ['allow', 'allow_for_session'],
  ['reject', 'decline'],
])('for Codex, %s chooses %s', async (verdict, optionId) => {
  const options = Object.entries({
    accept_execpolicy_amendment: 'allow_always',
    allow_for_session: 'allow_always',
    allow_once: 'allow_once',
    cancel: 'reject_once',
    decline: 'reject_once',
  }).map(([optionId, kind]) => ({ optionId, kind, name: optionId }));
  const { conversation, start, approval, end } = await takenFor('codex');
  start({ request: 'session/request_permission', params: { toolCall: { toolCallId: 'one' }, options } });
  conversation[verdict]((await approval()).approval_id);
  expect(JSON.parse((await end()).output).outcome).toEqual({ outcome: 'selected', optionId });
});
