import { expect, test } from 'vitest';
import { queuedSummary } from './tasks.ts';

test.each([
  ['a short prompt whole', 'Fix the bug.', 'Fix the bug.'],
  ['lines as one', '\ufeff\r\n  Fix:\r\n\r\n\t- the bug\r\n', 'Fix: - the bug'],
  ['a prompt that just fits whole', 'a'.repeat(100), 'a'.repeat(100)],
  ['a longer one cut between characters', `a${'😀'.repeat(100)}`, `a${'😀'.repeat(99)}…`],
])("a task's excerpt has %s", (_, prompt, excerpt) => {
  const queued = { type: 'TaskQueued', order: { prompt, task_name: null } };
  expect(queuedSummary('key', queued, { principal: 'ada' }, 0).prompt_excerpt).toBe(excerpt);
});
