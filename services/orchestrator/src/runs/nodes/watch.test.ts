import { validateHarness } from '@synod/harness';
import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { releaseHold } from '../engine/lifecycle.ts';
import { waitsOf } from '../views/waiting-on.ts';
import { afterPoll, POLL, watchOf } from './watch.ts';

const url = 'https://git.example/acme/shop/pulls/7';
const place = { connection: 'corp', repository: 'acme/shop', url, number: 7, branch: 'b', base: 'main' };
const quiet = { state: 'open', failing: false, head_sha: 'a' };
const objection = {
  event: 'changes_requested',
  checks: [],
  comments: [{ author: 'ada', path: 'a.ts', line: 3, body: 'Rename it.' }],
  reported: ['review:1'],
};

const documentOf = (config = {}, rest = {}) =>
  harness(
    { watch: { type: 'watch_pull_request', config }, mend: 'task', again: 'watch_pull_request', done: 'end' },
    'watch>mend mend>again again>done',
    rest,
  );

function watching(config?, rest?) {
  const scenario = new Scenario(documentOf(config, rest), { hold: true });
  const pushed = {
    type: 'PullRequestPushed',
    step_id: '',
    node: 'push',
    ...place,
    state: 'open',
    head_sha: 'a',
  };
  scenario.when((run) => [pushed, ...releaseHold(run)]);
  return scenario;
}

const watchIn = ({ run, nowMs }) => watchOf(run, run.steps.at(-1), nowMs);
const waitsIn = ({ run, nowMs }) => waitsOf(run, nowMs).known;

/** Records a poll as the driver does, and gives the types of what it led to. */
function polled(scenario, answer) {
  const { run } = scenario;
  const events = afterPoll(run.pull_request, run.steps.at(-1), answer);
  const { id } = [...run.effects.values()].find(({ kind }) => kind === POLL);
  if (events.length > 0)
    scenario.when(() => [{ type: 'EffectSettled', effect_id: id, outcome: 'done' }, ...events]);
  return events.map(({ type }) => type);
}

test('only news is stored, and the time of a watch does not count', () => {
  const scenario = watching({}, { policies: { budget: { max_duration_sec: 60 } } });
  expect(watchIn(scenario).until).toEqual(['checks_failed', 'changes_requested', 'conflict']);
  expect(polled(scenario, { again_in_ms: 1 })).toEqual([]);
  expect(polled(scenario, { sighting: quiet })).toEqual([]);
  scenario.pass(3600);
  const failing = { sighting: { ...quiet, failing: true } };
  expect([polled(scenario, failing), polled(scenario, failing)]).toEqual([['PullRequestChanged'], []]);
  expect(scenario.view).toMatchObject({
    status: 'running',
    pull_request: { url, number: 7, state: 'open', failing: true },
    usage: { duration_sec: 0 },
  });
  expect(waitsIn(scenario)).toMatchObject([
    { reason: 'pull_request', message: expect.stringContaining(url) },
  ]);
});

test('a problem is stored once, and shown until the forge can be read again', () => {
  const scenario = watching();
  const expired = { problem: 'The credential has expired.' };
  expect([polled(scenario, expired), polled(scenario, expired)]).toEqual([['WatchHindered'], []]);
  polled(scenario, { again_in_ms: 1 });
  expect(waitsIn(scenario)[0].message).toContain(expired.problem);
  polled(scenario, { sighting: quiet });
  expect(waitsIn(scenario)[0].message).not.toContain(expired.problem);
});

test('the next agent is shown the comments, and no later watch is, unless a retry goes back', () => {
  const scenario = watching();
  polled(scenario, { sighting: { ...quiet, ending: objection } });
  const claim = scenario.claim();
  expect(JSON.stringify(claim.context)).toContain('Rename it.');
  scenario.complete(claim);
  expect(watchIn(scenario).reported).toEqual(['review:1']);

  polled(scenario, { failure: { code: 'forge.not_found', message: 'It is gone.' } });
  expect(scenario.view.error.code).toBe('forge.not_found');
  scenario.retry({ from_node: 'watch' });
  expect(watchIn(scenario)).toMatchObject({ node: 'watch', reported: [] });
  expect(scenario.replayedView()).toEqual(scenario.view);
});

test('a watch expires, and one without a pull request fails', () => {
  const scenario = watching({ timeout_sec: 60 });
  scenario.pass(60);
  expect(scenario.view.error.code).toBe('wait.expired');
  expect(scenario.view.steps[0].output).toEqual({ event: null, url, checks: [], comments: [] });
  expect(scenario.run.effects.size).toBe(0);
  expect(new Scenario(documentOf()).view.error.code).toBe('pull_request.missing');
});

test('an unknown event, an owner that is a pattern and a filter that comes out empty are refused', () => {
  const listing = (config) =>
    harness(
      { list: { type: 'list_repositories', config: { connection: 'corp', ...config } }, done: 'end' },
      'list>done',
    );
  expect(validateHarness(documentOf({ until: ['check_failed'] })).errors).toHaveLength(1);
  expect(validateHarness(listing({ owner: 'acme/*' })).errors).toMatchObject([
    { hint: expect.stringContaining('match') },
  ]);
  for (const config of [{ owner: '{{ input.text }}/..' }, { owner: 'acme', topic: '{{ input.text }}' }])
    expect(new Scenario(listing(config), { input: { text: '' } }).view.error.code).toBe('expression.failed');
});
