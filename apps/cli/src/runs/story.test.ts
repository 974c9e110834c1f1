import { expect, test } from 'vitest';
import { Screen } from '../terminal/screen.ts';
import { runFooter } from './footer.ts';
import { Story } from './story.ts';

const at = '2030-01-01T00:00:00.000Z';
const step = (number) => ({ step_id: `s${number}`, node: `node${number}`, iteration: 1 });
const item = (number) => ({ work_item_id: `w${number}`, attempt: 1 });

function told(events) {
  const story = new Story();
  const remarks = events.map(([type, data]) => story.tell({ type, data, at, actor: { principal: 'ops' } }));
  return { story, lines: remarks.filter(Boolean).map(({ subject, text }) => `${subject} ${text}`) };
}

function footerOf(story, rows) {
  const leases = [{ work_item_id: 'w2', progress: 'reading' }];
  const run = {
    harness_key: 'note',
    version: 2,
    created_at: at,
    usage: { tokens: 7, cost_usd: 0.5 },
    leases,
    steps: [],
  };
  const frame = { spinner: '*', rows, nowMs: Date.parse(at) + 65_000 };
  return new Screen({}, {})
    .render(runFooter({ story, run, notices: [] }, frame))
    .split('\n')
    .slice(0, -1);
}

test('setbacks are told with their causes, and an unknown event is passed over', () => {
  const { story, lines } = told([
    ['StepStarted', { ...step(1), iteration: 2 }],
    ['WorkItemOpened', { ...step(1), ...item(1) }],
    ['LeaseExpired', { ...item(1), reason: 'timed_out' }],
    ['LeaseReleased', { ...item(1), reason: 'Rate limit' }],
    ['FromANewerServer', item(1)],
    ['StepFailed', { ...step(1), error: { message: 'No attempts are left.' } }],
    ['RunRetried', {}],
  ]);
  expect(lines).toEqual([
    'node1 #2 started',
    'node1 #2 attempt 1 timed out',
    'node1 #2 given back: Rate limit',
    'node1 #2 failed: No attempts are left.',
    'run retried by ops',
  ]);
  expect(story.active.size).toBe(0);
});

test("the footer counts a step's items, and shows who works and how far it is", () => {
  const { story } = told([
    ['StepStarted', step(1)],
    ...[1, 2].flatMap((number) => [
      ['WorkItemOpened', { ...step(1), ...item(number) }],
      ['LeaseGranted', { ...item(number), agent: { agent_id: `agent${number}` } }],
    ]),
    ['WorkItemCompleted', item(1)],
  ]);
  expect(footerOf(story, 20)).toEqual([
    '* node1  1m 5s · 1 of 2 · agent2 · reading',
    'note@2  0 steps done · 1m 5s · 7 tokens, $0.5000',
  ]);
});

test('however many steps run, the footer keeps room for what a person must do', () => {
  const { story } = told([
    ...Array.from({ length: 400 }, (_, number) => ['StepStarted', step(number)]),
    ['ApprovalRequested', { ...step(1), approval_id: 'approval_1', message: 'Ship?' }],
  ]);
  const footer = footerOf(story, 8);
  expect(footer).toHaveLength(8);
  expect(footer.slice(3, 5)).toEqual(['  and 397 more', '? Ship?']);
});

test('a change to the pull request reads as a sentence about the run', () => {
  const { lines } = told([['PullRequestChanged', { state: 'merged', head_sha: 'ea3d2df0123' }]]);
  expect(lines).toEqual(['run sees its pull request merged at ea3d2df']);
});
