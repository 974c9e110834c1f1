import { validateHarness } from '@synod/harness';
import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { cancel } from '../engine/lifecycle.ts';
import { afterTry, isCallWanted } from '../steps/calls.ts';
import { waitsOf } from '../views/waiting-on.ts';

const documentOf = (config, rest = {}) =>
  harness(
    { post: { type: 'http', config: { connection: 'tracker', ...config } }, done: 'end' },
    'post>done',
    rest,
  );
const start = (config, input = {}, rest = {}) => new Scenario(documentOf(config, rest), { input });
const requestsOf = ({ events }) => events.filter(({ type }) => type === 'CallRequested');
const dueIn = ({ run, nowMs }) =>
  [...run.effects.values()].map(({ due_at_ms }) => Math.max(0, due_at_ms - nowMs));

/** Settles the step's effect as the driver does. */
function tried(scenario, result) {
  const [{ id }] = scenario.run.effects.values();
  const step = scenario.run.steps.findLast(({ call }) => call);
  scenario.when((run, nowMs) => [
    { type: 'EffectSettled', effect_id: id, outcome: 'done' },
    ...afterTry(run, step, result, nowMs),
  ]);
  return scenario;
}
const answered = (status, body = null) => ({ result: 'answered', answer: { status, body } });
const lost = { result: 'failed', message: 'The call failed (ECONNRESET).' };
const busy = { result: 'failed', message: 'Busy.', answer: { status: 503, body: 'later' } };

test('inserted values are percent-encoded, and a body makes it a POST', () => {
  const config = {
    path: 'issues/{{ input.id }}/comments?a=1',
    query: { 'q &': '{{ input.id }}', n: 2 },
    headers: { 'X-Id': '{{ input.n }}' },
    body: '{"text": input.id}',
  };
  const scenario = start(config, { id: 'a/b?c#d&é\ud800', n: 7 });
  const id = 'a%2Fb%3Fc%23d%26%C3%A9%EF%BF%BD';
  expect(requestsOf(scenario)[0].request).toMatchObject({
    method: 'POST',
    target: `/issues/${id}/comments?a=1&q%20%26=${id}&n=2`,
    headers: { 'X-Id': '7' },
    body: { text: 'a/b?c#d&é\ud800' },
  });
  expect(waitsOf(scenario.run, scenario.nowMs).known).toMatchObject([{ reason: 'call' }]);
  expect(tried(scenario, answered(201, { id: 1 })).view).toMatchObject({
    status: 'completed',
    output: { status: 201, body: { id: 1 } },
  });
  expect(scenario.replayedView()).toEqual(scenario.view);
});

test.each([
  [{ path: '/issues/{{ input.text }}/x' }, '..', 'the segment ".."'],
  [{ path: '/issues/{{ input.text }}' }, '.', 'the segment "."'],
  [{ path: '/issues/{{ input.text }}' }, '', 'an empty segment'],
  [{ path: '/issues/{{ input.text }}' }, null, 'was given null'],
  [{ headers: { 'X-Id': '{{ input.text }}' } }, 'a\r\nX-Admin: yes', 'line break'],
])('%j with the text %j fails the step and calls nothing', (config, text, words) => {
  const scenario = start(config, { text });
  expect(scenario.view.error).toMatchObject({
    code: 'expression.failed',
    message: expect.stringContaining(words),
  });
  expect(requestsOf(scenario)).toEqual([]);
});

test.each([
  [{ path: 'https://tracker.example/x' }, 'never holds an address'],
  [{ method: 'GET', body: '1' }, 'has no body'],
  [{ headers: { Host: 'x' } }, 'set by the connector'],
  [{ headers: { Authorization: 'x' } }, 'credential'],
  [{ headers: { 'a b': 'x' } }, "not a header's name"],
  [{ query: { a: '{{ steps.nobody.output }}' } }, 'no step "nobody"'],
  [{ connection: undefined }, 'is required'],
])('a node with %j is invalid', (config, words) => {
  const document = JSON.parse(JSON.stringify(documentOf(config)));
  expect(validateHarness(document).errors).toMatchObject([{ message: expect.stringContaining(words) }]);
});

test.each([302, 404])('the status %i fails the step, unless it has check: false', (status) => {
  expect(tried(start({}), answered(status, 'no')).view.error).toMatchObject({
    code: 'http.failed',
    details: { status, body: 'no' },
  });
  expect(tried(start({ check: false }), answered(status, 'no')).view.output).toEqual({ status, body: 'no' });
});

test('attempts follow the retry policy and Retry-After, and being held uses none', () => {
  const scenario = start({}, {}, { policies: { retry: { max_attempts: 4, backoff_sec: 10 } } });
  expect(dueIn(tried(scenario, lost))).toEqual([10_000]);
  expect(waitsOf(scenario.run, scenario.nowMs).known).toMatchObject([
    { reason: 'backoff', message: expect.stringContaining('ECONNRESET') },
  ]);
  expect(dueIn(tried(scenario, { result: 'held', message: 'Wait.', retry_after_ms: 500 }))).toEqual([500]);
  expect(dueIn(tried(scenario, busy))).toEqual([20_000]);
  expect(dueIn(tried(scenario, { ...busy, retry_after_ms: 90_000 }))).toEqual([90_000]);
  expect(tried(scenario, lost).view.error).toMatchObject({
    code: 'http.failed',
    message: `GET / through the connection "tracker" failed at attempt 4, its last. ${lost.message}`,
    details: { attempts: 4 },
  });
  expect(scenario.view.steps[0].call).toMatchObject({ attempts: 4, last_error: lost.message });
  expect(requestsOf(scenario)).toHaveLength(1);
});

test("with check: false, the last attempt's answer is the output", () => {
  const scenario = start({ check: false });
  expect(dueIn(tried(scenario, busy))).toEqual([1000]);
  expect(tried(tried(scenario, busy), busy).view.output).toEqual(busy.answer);
});

test("a run's retry keeps the key of a call that may have happened, and not of one that was turned down", () => {
  const scenario = start({}, {}, { policies: { retry: { max_attempts: 1 } } });
  tried(scenario, lost).retry();
  tried(scenario, answered(422)).retry();
  const [first, second, third] = requestsOf(scenario).map(({ idempotency_key }) => idempotency_key);
  expect(second).toBe(first);
  expect(third).not.toBe(first);
});

test('a cancel withdraws a call that has not begun, and records one that has without repeating it', () => {
  const idle = start({});
  idle.when((run) => cancel(run, null));
  expect(dueIn(idle)).toEqual([]);

  const begun = start({});
  begun.when((run) => [
    { type: 'EffectStarted', effect_id: [...run.effects.keys()][0] },
    ...cancel(run, null),
  ]);
  expect(isCallWanted(begun.run, begun.run.steps[0])).toBe(false);
  expect(dueIn(tried(begun, busy))).toEqual([]);
  expect(begun.view.steps).toMatchObject([{ status: 'cancelled', call: { attempts: 1 } }]);
});
