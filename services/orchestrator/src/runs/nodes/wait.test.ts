import { validateHarness } from '@synod/harness';
import { describe, expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { cancel } from '../engine/lifecycle.ts';
import { waitsOf } from '../views/waiting-on.ts';
import { sendSignal } from './wait.ts';

const wait = (config) => ({ type: 'wait', config });
const waiting = (config, start = {}, rest = {}) =>
  new Scenario(
    harness({ pause: wait(config), work: 'task', done: 'end' }, 'pause>work work>done', rest),
    start,
  );
const send = (run, name, payload = {}) =>
  run.when((state) => sendSignal(state, name, payload), { principal: 'ops' });
const reasons = (run) => waitsOf(run.run, run.nowMs).known.map(({ reason }) => reason);

test.each([
  [{}, 'duration_sec'],
  [{ duration_sec: 1, signal: 'go' }, 'signal'],
  [{ duration_sec: 1, timeout_sec: 1 }, 'timeout_sec'],
  [{ until: 'inptu.time' }, 'until'],
  [{ until: '2030-01-31' }, 'until'],
  [{ until: '"tomorrow"' }, 'until'],
  [{ until: 1893456000 }, 'until'],
  [{ signal: 'go', schema: { type: 'strnig' } }, 'schema'],
])('a harness with the wait %j is invalid', (config, setting) => {
  const { errors } = validateHarness(harness({ pause: wait(config), done: 'end' }, 'pause>done'));
  expect(errors).toMatchObject([{ path: expect.stringContaining(`nodes.pause.config.${setting}`) }]);
});

describe('a timer', () => {
  test('holds its run, which is running, and uses none of its duration', () => {
    const run = waiting({ duration_sec: 3600 }, {}, { policies: { budget: { max_duration_sec: 10 } } });
    run.pass(3599);
    expect([run.view.status, reasons(run)]).toEqual(['running', ['timer']]);
    run.nowMs += 1000;
    run.settle('timer_1');
    run.pass(4);
    expect(run.view).toMatchObject({ status: 'waiting_for_agent', usage: { duration_sec: 4 } });
    expect(run.replayedView()).toEqual(run.view);
  });

  test('stops the clock only while no other step is at work', () => {
    const nodes = { fork: 'parallel_group', pause: wait({ duration_sec: 100 }), work: 'task', done: 'end' };
    const run = new Scenario(harness(nodes, 'fork>pause fork>work pause>done work>done'));
    const claim = run.claim();
    run.pass(7);
    run.complete(claim);
    run.pass(50);
    expect(run.view).toMatchObject({ status: 'running', usage: { duration_sec: 7 } });
    expect(run.replayedView()).toEqual(run.view);
  });

  test('takes its time from an expression, and is over at once if that has passed', () => {
    const until = (time) => waiting({ until: 'input.time' }, { input: { time } });
    expect(until('2030-01-31T10:00:00+01:00').run.effects.get('timer_1').due_at_ms).toBe(
      Date.UTC(2030, 0, 31, 9),
    );
    const past = until('1970-01-01T00:00:00Z');
    expect([past.open, past.run.effects.size]).toEqual([['work'], 0]);
    for (const time of ['tomorrow', '2030-01-31', '2030-02-31T09:00:00Z', '2030-01-31T09:00:00', 5]) {
      const message = expect.stringContaining(
        `gave ${JSON.stringify(time)}, which is not a time with its zone`,
      );
      expect(until(time).view.error).toMatchObject({ code: 'expression.failed', message });
    }
  });

  test.each([
    '2030-01-31T09:00:00Z',
    '2030-01-31 10:00:00+01:00',
    '2030-01-31t09:00:00.000z',
    '2030-01-31T09:00Z',
    '2030-01-31 10:00:00 +0100',
    '2030-01-31T09:00:00Z\n',
  ])('takes the time %j, from an expression or as it stands', (time) => {
    const runs = [waiting({ until: 'input.time' }, { input: { time } }), waiting({ until: time })];
    for (const { run } of runs) expect(run.effects.get('timer_1').due_at_ms).toBe(Date.UTC(2030, 0, 31, 9));
  });

  test('is withdrawn by a cancel', () => {
    const run = waiting({ duration_sec: 60 });
    run.when((state) => cancel(state, null));
    expect(run.run.effects.size).toBe(0);
  });

  test('keeps its time through a retry', () => {
    const nodes = { fork: 'parallel_group', pause: wait({ duration_sec: 100 }), work: 'task', done: 'end' };
    const run = new Scenario(harness(nodes, 'fork>pause fork>work pause>done work>done'));
    const dueAtMs = run.nowMs + 100_000;
    run.fail(run.claim(), false);
    run.pass(30);
    run.retry();
    expect([...run.run.effects.values()]).toMatchObject([{ due_at_ms: dueAtMs }]);
  });
});

test.each([
  [{ duration_sec: 5 }, { draft: { text: 'Hi.' } }],
  [{ signal: 'go' }, { draft: { text: 'Hi.' }, pause: { payload: {}, sent_by: 'ops' } }],
])(
  'a review after the wait %j sees the work before it, and is barred to its author',
  (config, predecessors) => {
    const nodes = {
      draft: 'task',
      pause: wait(config),
      check: { type: 'review', role: 'worker' },
      done: 'end',
    };
    const run = new Scenario(harness(nodes, 'draft>pause pause>check check>done'));
    run.work('draft', { text: 'Hi.' }, { agent_id: 'ada' });
    if (config.signal) send(run, 'go');
    run.pass(5);
    expect(run.claim({ agent_id: 'ada' })).toBe('not_eligible');
    expect(run.claim().context.predecessors).toEqual(predecessors);
  },
);

describe('a signal', () => {
  test('ends the wait with its payload and sender, and withdraws the timeout', () => {
    const run = waiting({ signal: 'go', timeout_sec: 60 });
    expect(reasons(run)).toEqual(['signal']);
    send(run, 'go', { n: 1 });
    expect(run.view.steps[0]).toMatchObject({
      outcome: 'done',
      output: { payload: { n: 1 }, sent_by: 'ops' },
    });
    expect(run.run.effects.size).toBe(0);
  });

  test('that comes early is kept, and each is used once, in order', () => {
    const nodes = {
      work: 'task',
      pause: wait({ signal: 'go' }),
      again: { type: 'loop', config: { max_iterations: 3 } },
      done: 'end',
    };
    const run = new Scenario(
      harness(nodes, 'work>pause pause>again again>pause:repeat again>done again>done:exhausted'),
    );
    for (const n of [1, 2]) send(run, 'go', { n });
    run.work('work');
    const passes = run.view.steps.filter(({ node }) => node === 'pause');
    expect(passes.map(({ output }) => output?.payload.n)).toEqual([1, 2, undefined]);
    expect(run.replayed().signals).toEqual([]);
  });

  test('that comes after the timeout is too late, even if the timer has not fired', () => {
    const run = waiting({ signal: 'go', timeout_sec: 60 });
    run.nowMs += 60_000;
    send(run, 'go');
    expect(run.view.error.code).toBe('wait.expired');
    expectRefusal(() => send(run, 'go'), 'state.conflict');
  });

  test('is refused if nothing waits for its name, or its payload does not match', () => {
    const run = waiting({ signal: 'go', schema: { required: ['n'] } });
    expectRefusal(() => send(run, 'og'), 'signal.unknown');
    expectRefusal(() => send(run, 'go'), 'input.schema_violation');
  });

  test('that the run waits for gets through when 100 others are kept', () => {
    const nodes = { first: wait({ signal: 'go' }), second: wait({ signal: 'later' }), done: 'end' };
    const run = new Scenario(harness(nodes, 'first>second second>done'));
    for (let sent = 0; sent < 100; sent++) send(run, 'later');
    expectRefusal(() => send(run, 'later'), 'limit.exceeded', { limit: 'kept_signals' });
    send(run, 'go');
    expect(run.view.status).toBe('completed');
  });
});
