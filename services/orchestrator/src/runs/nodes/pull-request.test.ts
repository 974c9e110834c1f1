import { expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { pin } from '../code/hand-in.ts';
import { afterTry } from '../steps/calls.ts';
import { completeStep } from '../steps/closing.ts';

const [BASE, OURS, THEIRS, MAIN] = ['0', '1', '2', '3'].map((digit) => digit.repeat(40));
const offers = ['executor:claude', 'project:acme/*', 'forge:acme/*'];
const runner = { runner: { name: 'r1', offers } };
const roles = { coder: { executor: { agent: 'claude', model: 'sonnet', mode: 'workspace-write' } } };
const write = { type: 'agent_task', role: 'coder' };
const diff = { artifact_id: 'whole', tree: 't' };
const found = { url: 'https://forge.example/acme/shop/pulls/7', number: 7, state: 'open', base: 'main' };
const propose = (config = {}) => ({
  type: 'pull_request',
  config: { title: 'Fix\n {{ input.what }}', ...config },
});
const workspace = { project: 'acme/shop', ref: 'HEAD', default_ref: true };

function documentOf(nodes) {
  const keys = [...Object.keys(nodes), 'done'];
  const edges = keys.slice(1).flatMap((to, at) => {
    const edge = `${keys[at]}>${to}`;
    return nodes[keys[at]].type === 'pull_request' ? [edge, `${edge}:unchanged`] : edge;
  });
  return harness({ ...nodes, done: 'end' }, edges.join(' '), { roles });
}

function start(nodes, input = { what: 'it' }) {
  const run = new Scenario(documentOf(nodes), { workspace, input });
  const forge = { connection: 'corp', repository: 'acme/shop' };
  run.when((state) => pin(state, { commit: BASE, branch: 'main', forge }));
  return run;
}

const change = (run, change_set) =>
  run.complete(run.claim(runner), {}, { cost_usd: 0.25 }, { change_set, diff });
const lastRequest = (run) => run.events.findLast(({ type }) => type === 'CallRequested')?.request;

function answer(run, answer) {
  const [{ id }] = run.run.effects.values();
  const step = run.run.steps.findLast(({ call }) => call);
  run.when((state, nowMs) => [
    { type: 'EffectSettled', effect_id: id, outcome: 'done' },
    ...afterTry(state, step, { result: 'answered', answer }, nowMs),
  ]);
}

function claimPush(run) {
  answer(run, { default_branch: 'main', head_sha: null, pull_request: null });
  return run.claim(runner);
}

function open(run, is_ahead = false) {
  run.complete(claimPush(run), { head_sha: OURS, is_ahead });
  answer(run, { ...found, warnings: [] });
}

function endWatch(run, event, head_sha) {
  const step = run.run.steps.findLast(({ node }) => node.key === 'watch');
  run.when(() => [
    { type: 'PullRequestChanged', state: event === 'merged' ? event : 'open', failing: false, head_sha },
    { type: 'WatchEnded', step_id: step.id, node: 'watch', event, reported: [] },
    ...completeStep(step, 'done', { event }),
  ]);
}
const watch = { type: 'watch_pull_request' };

test('it checks the branch, has a runner push, and opens a pull request that says how it was made', () => {
  const run = start({ write, gate: 'human_gate', propose: propose({ body: 'Why.', labels: ['bot'] }) });
  change(run, 'one');
  run.decide('approve', { principal: 'pat` @all' });
  const branch = `synod/${run.run.id}`;
  const claim = claimPush(run);
  expect(claim.context.push).toEqual({
    branch,
    base: 'main',
    message: 'Fix it',
    allow_paths: [],
    approved: true,
  });
  run.complete(claim, { head_sha: OURS, is_ahead: false });
  expect(lastRequest(run)).toMatchObject({
    repository: 'acme/shop',
    branch,
    title: 'Fix it',
    labels: ['bot'],
  });
  expect(lastRequest(run).body.split('\n').filter(Boolean)).toEqual([
    'Why.',
    '---',
    '**How this change was made**',
    '- Harness: `test`, version 1',
    '- Agents: `claude` on `sonnet` as `coder`',
    '- Approved by: `pat @all` at `gate`',
    '- Cost: $0.25',
  ]);
  answer(run, { ...found, warnings: [] });
  expect(run.view).toMatchObject({
    status: 'completed',
    output: { url: found.url, number: 7, branch, head_sha: OURS },
    pull_request: { number: 7, state: 'open' },
  });
  expect(run.replayedView()).toEqual(run.view);
});

test.each([
  ['earlier code', { gate: 'human_gate', more: write }],
  ['a subject of its own', { gate: { type: 'human_gate', config: { subject: 'input.what' } } }],
])('a gate on %s has not approved the change', (_name, between) => {
  const run = start({ write, ...between, propose: propose() });
  change(run, 'one');
  run.decide('approve');
  if ('more' in between) change(run, 'two');
  expect(claimPush(run).context.push.approved).toBe(false);
});

test('it needs a workspace, and a runner whose project has a connection', () => {
  expectRefusal(() => new Scenario(documentOf({ propose: propose() })), 'workspace.required');
  const run = start({ write, propose: propose() });
  expect(run.claim({ runner: { name: 'r2', offers: offers.slice(0, 2) } })).toBeTypeOf('string');
  expect(run.claim(runner).context.workspace.pushes).toBe(true);
});

test.each([
  [{ branch: 'main' }, 'pull_request.branch_taken'],
  [{ branch: 'x:{{ input.what }}' }, 'expression.failed'],
  [{ title: '{{ " " }}' }, 'expression.failed'],
  [{ body: '{{ input.missing.more }}' }, 'expression.failed'],
])('%j fails with %s before anything is called', (config, code) => {
  const run = start({ write, propose: propose(config) });
  change(run, 'one');
  expect([run.view.error.code, lastRequest(run)]).toEqual([code, undefined]);
});

test('without a change it is unchanged, and nothing is pushed to a pull request that is over', () => {
  const idle = start({ write, propose: propose() });
  idle.complete(idle.claim(runner));
  expect([idle.passesOf('propose'), lastRequest(idle)]).toEqual([['unchanged'], undefined]);

  const run = start({ write, propose: propose(), more: write, again: propose({ branch: 'other' }) });
  change(run, 'one');
  open(run);
  change(run, 'two');
  expect(lastRequest(run)).toMatchObject({ branch: `synod/${run.run.id}`, number: 7 });
  answer(run, { default_branch: 'main', head_sha: null, pull_request: { ...found, state: 'merged' } });
  expect([run.passesOf('again'), run.view.pull_request.state]).toEqual([['unchanged'], 'merged']);
});

test("a person's push becomes the base of the next step that works, and the end needs no runner for it", () => {
  const run = start({ write, propose: propose(), watch, mend: write });
  change(run, 'one');
  open(run);
  endWatch(run, 'checks_failed', THEIRS);
  const join = run.claim(runner);
  const { carry_to, pushed } = join.context.workspace;
  expect([carry_to, pushed.change_sets]).toEqual([pushed.name, ['one']]);
  const carried = [{ change_set: 'one', artifact_id: null, tree: 't' }];
  run.when((state) => pin(state, { commit: THEIRS, carried, followed: { head: THEIRS } }));
  run.complete(join);
  expect(run.claim(runner).context.workspace).toMatchObject({ commit: THEIRS, change_sets: [] });

  const merged = start({ write, propose: propose(), watch });
  change(merged, 'one');
  open(merged);
  endWatch(merged, 'merged', THEIRS);
  expect(merged.view.status).toBe('completed');
});

test('a push that met a commit of somebody else is followed by a move to the branch', () => {
  const run = start({ write, propose: propose(), mend: write });
  change(run, 'one');
  open(run, true);
  expect(run.claim(runner).context.workspace.carry_to).toBe(`synod/${run.run.id}`);
});

test('after a conflict the next writer starts on the merge, and so does a retry from the first step', () => {
  const run = start({ write, propose: propose(), watch, mend: write });
  change(run, 'one');
  open(run);
  endWatch(run, 'conflict', OURS);
  const join = run.claim(runner);
  expect(join.context.workspace.carry_to).toBe('main');
  const carried = [{ change_set: 'one', artifact_id: null, tree: 't' }];
  const merge = { artifact_id: 'root', tree: 't', clashes: ['a.txt'] };
  run.when((state) => pin(state, { commit: MAIN, carried, followed: { head: OURS, merge } }));
  run.complete(join, {}, undefined, { diff });
  const onMerge = { commit: MAIN, clashes: ['a.txt'], change_sets: [{ artifact_id: 'root' }] };
  const claim = run.claim(runner);
  expect(claim.context.workspace).toMatchObject(onMerge);
  run.fail(claim, false);
  run.retry({ from_node: 'write' });
  expect(run.claim(runner)).toMatchObject({ node: 'write', context: { workspace: onMerge } });
  expect(run.replayedView()).toEqual(run.view);
});

test('the code does not move under a step that is at work', () => {
  const nodes = { write, propose: propose(), watch, side: write, mend: write, done: 'end' };
  const edges =
    'write>propose propose>done:unchanged propose>watch propose>side watch>mend mend>done side>done';
  const run = new Scenario(harness(nodes, edges, { roles }), { workspace, input: { what: 'it' } });
  run.when((state) => pin(state, { commit: BASE, forge: { connection: 'corp', repository: 'acme/shop' } }));
  change(run, 'one');
  open(run);
  const side = run.claim(runner);
  endWatch(run, 'checks_failed', THEIRS);
  expect(run.claim(runner)).toMatchObject({ node: 'mend', kind: 'agent_task' });
  run.complete(side, {}, undefined, { change_set: 'two', diff });
  expect(run.passesOf('side')).toEqual(['done']);
});

test('without an edge for unchanged, the run fails with a code that says so', () => {
  const document = harness({ propose: propose(), done: 'end' }, 'propose>done');
  const run = new Scenario(document, { workspace, input: { what: 'it' } });
  expect(run.view.error.code).toBe('pull_request.unchanged');
});

test('a clash on the branch may be retried as it is, since a person can have mended it there', () => {
  const run = start({ write, propose: propose() });
  change(run, 'one');
  run.fail(claimPush(run), false, { code: 'workspace.conflict', details: { files: ['a.txt'] } });
  run.retry();
  expect(run.passesOf('propose')).toEqual(['failed', 'running']);
});

test('a change to a submodule is retried only from the step that made it', () => {
  const run = start({ write, propose: propose() });
  change(run, 'one');
  run.fail(claimPush(run), false, { code: 'workspace.conflict', details: { submodules: ['lib'] } });
  expect(() => run.retry()).toThrow(
    expect.objectContaining({
      code: 'state.conflict',
      details: expect.objectContaining({ from_nodes: ['write'] }),
    }),
  );
  run.retry({ from_node: 'write' });
  expect(run.claim(runner).node).toBe('write');
});
