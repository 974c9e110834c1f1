import { notFound, Refusal } from '@synod/contracts';
import { describe, expect, test } from 'vitest';
import { checkDeliveries } from './load/deliveries.ts';
import { checkBytesAreGone, checkErased } from './load/erasures.ts';
import { checkSession } from './load/sessions.ts';
import { checkTask } from './load/tasks.ts';
import { checkFired } from './load/triggers.ts';
import { Scheduler } from './simulation/scheduler.ts';
import { Checker } from './trial/checker.ts';
import { Journal } from './trial/journal.ts';
import { checkSpend } from './trial/ledger-check.ts';
import { Patience } from './trial/patience.ts';

// Each table begins with a sound history, and every other row spoils it in one way.
const rulesOf = (violations) => violations.map(({ rule }) => rule);
const noPatience = () => new Patience(new Scheduler(), AbortSignal.abort(), 0);

describe('a task', () => {
  const told = { run_id: 'task_1', name: 'one', starts: 1, isReported: true, isErased: false };
  const found = { status: 'COMPLETED', summary: 'one' };
  const unreported = { ...told, isReported: false };
  test.each([
    ['that ran once', [], told, found, 'COMPLETED'],
    ['that ran twice', ['tasks'], { ...told, starts: 2 }, found, 'COMPLETED'],
    ['that completed without running', ['tasks'], { ...unreported, starts: 0 }, found, 'COMPLETED'],
    ["with another's answer", ['tasks'], unreported, { ...found, summary: 'two' }, 'COMPLETED'],
    ['that never ends', ['tasks'], unreported, { status: 'RUNNING', summary: '' }, 'RUNNING'],
    ['that is gone', ['nothing lost'], told, undefined, undefined],
    ['without its report', ['nothing lost'], told, { status: 'INTERRUPTED', summary: '' }, 'INTERRUPTED'],
    ['whose row is stale', ['views'], told, found, 'RUNNING'],
    ['that is erased', [], { ...told, isErased: true }, undefined, undefined],
    ['that is erased and listed', ['erasure'], { ...told, isErased: true }, undefined, 'COMPLETED'],
  ])('%s breaks %j', (_name, rules, ...history) => expect(rulesOf(checkTask(...history))).toEqual(rules));
});

describe('a session', () => {
  const told = { session: 'session_1', items: ['a', 'b'], isDeleted: false };
  const having = (ids, state = 'CLOSED') => ({ state, items: ids.map((id) => ({ id })) });
  test.each([
    ['with an item more, whose answer was lost', [], told, having(['a', 'b', 'c']), true],
    ['that lacks an item', ['sessions'], told, having(['a']), true],
    ['with an item twice', ['sessions'], told, having(['a', 'a', 'b']), true],
    ['out of order', ['sessions'], told, having(['b', 'a']), true],
    ['that never closes', ['sessions'], told, having(['a', 'b'], 'IDLE'), true],
    ['that is not listed', ['sessions'], told, having(['a', 'b']), false],
    ['that is gone', ['nothing lost'], told, undefined, false],
    ['that is deleted and can be read', ['erasure'], { ...told, isDeleted: true }, having([]), false],
  ])('%s breaks %j', (_name, rules, ...history) => expect(rulesOf(checkSession(...history))).toEqual(rules));
});

describe('a trigger', () => {
  const at = (second) => new Date(second * 1000).toISOString();
  const started = (second) => ({ outcome: 'started', run_id: `run_${second}`, scheduled_at: at(second) });
  const missed = { outcome: 'missed', run_id: null, scheduled_at: at(3), missed_until: at(6) };
  const [first, last] = [0, 9].map((second) => ({ run_id: `run_${second}`, title: at(second) }));
  const hooked = { run_id: 'run_a', title: 'a' };
  const sound = {
    runs: [first, last, hooked],
    firings: [started(9), missed, started(0)],
    deliveries: [{ id: 'a', run_id: 'run_a' }],
  };
  test.each([
    ['that owns up to its missed times', {}, undefined],
    ['that skips times in silence', { firings: [started(9), started(0)] }, 'No firing tells of'],
    ['with two runs for a time', { runs: [...sound.runs, { ...last, run_id: 'run_x' }] }, 'a second run'],
    ['whose firing has no run', { runs: [first, hooked] }, 'was started as run_9, and has []'],
    ['that loses a delivery', { runs: [first, last] }, 'a was answered with run_a, and has []'],
    ['that answers a repeat with another run', { deliveries: [{ id: 'a', run_id: 'run_b' }] }, 'with run_b'],
  ])('%s', (_name, spoilt, complaint) => {
    expect(checkFired({ ...sound, ...spoilt })[0]?.what).toEqual(
      complaint && expect.stringContaining(complaint),
    );
  });
});

describe("a run's end", () => {
  const accepted = { id: 'one', type: 'run.completed', run_id: 'run_1', isAccepted: true };
  const refused = { ...accepted, isAccepted: false };
  test.each([
    ['that is tried again, and comes twice', [], [refused, accepted, accepted]],
    ['that is never sent', ['deliveries'], []],
    ['that is given up', ['deliveries'], [refused]],
    ['that comes under two ids', ['deliveries'], [accepted, { ...accepted, id: 'two' }]],
    ['that is told wrongly', ['deliveries'], [{ ...accepted, type: 'run.failed' }]],
  ])('%s breaks %j', (_name, rules, received) => {
    expect(rulesOf(checkDeliveries(received, new Map([['run_1', 'completed']]), new Set()))).toEqual(rules);
  });
});

test('an erased run must say so, and leave no bytes', async () => {
  const erased = new Refusal('not_found', 'Erased.', 'For good.', { erased_at: '2030-01-01T00:00:00Z' });
  const rulesFor = (answer) => rulesOf(checkErased(new Map([['run_1', answer]])));
  expect([erased, notFound('run', 'run_1'), { status: 'cancelled' }].map(rulesFor)).toEqual([
    [],
    ['erasure'],
    ['erasure'],
  ]);
  const leaving = (places) =>
    checkBytesAreGone({ subject: { placesWith: async () => places }, patience: noPatience }, 'secret');
  expect([await leaving([]), await leaving(['commits'])].map(rulesOf)).toEqual([[], ['erasure']]);
});

test.each([
  ['that have ended', [], [0, 1], 'cancelled'],
  ['that outlive their parent', ['live descendants', 'live descendants'], [0, 1], 'running'],
  ['two for one element', ['one result'], [0, 0], 'cancelled'],
])('children %s break %j', async (_name, rules, indexes, status) => {
  const events = indexes.map((index, at) => ({
    type: 'ChildRequested',
    data: { index, run_id: `child_${at}` },
  }));
  const runOf = (id) =>
    id === 'root' ? { status: 'cancelled', steps: [{ children: {} }] } : { status, steps: [] };
  const checker = new Checker(
    { call: async (_op, { run_id }) => ({ ...runOf(run_id), events, next_cursor: null }) },
    noPatience,
  );
  await checker.awaitEnd('root', noPatience());
  expect(rulesOf(checker.violations)).toEqual(rules);
});

test("a task's spend lies between what was acknowledged and what was sent", () => {
  const journal = new Journal();
  Object.assign(journal.spendOf('scribe', 'task_1'), { accepted: 10, sent: 20 });
  const rulesFor = (scribe) => rulesOf(checkSpend(journal, [], { scribe }));
  expect([9, 10, 20, 21].map(rulesFor)).toEqual([['spend'], [], [], ['spend']]);
});

test('patience outlasts slow progress, and not a standstill', async () => {
  const clock = new Scheduler();
  const startMs = clock.now();
  const patience = new Patience(clock, AbortSignal.abort(), 10_000);
  const reaches = (ms) =>
    clock.runUntil(
      patience.until(async () => clock.now() >= startMs + ms, Boolean),
      3_600_000,
    );
  expect([await reaches(8000), await reaches(16_000), await reaches(24_000), await reaches(60_000)]).toEqual([
    true,
    true,
    true,
    false,
  ]);
});
