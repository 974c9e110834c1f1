import { expect, test } from 'vitest';
import { councilHarness } from '../../testing/council.ts';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { demandWait, waitsOf } from '../views/waiting-on.ts';
import { pin } from './hand-in.ts';
import { latestDiff, patchWarning } from './views.ts';

const roles = {
  coder: { executor: { agent: 'claude', mode: 'workspace-write' } },
  reader: { executor: { agent: 'claude' } },
  worker: {},
};
const write = { type: 'agent_task', role: 'coder' };
const offers = ['executor:claude', 'project:shop', 'commands:shop'];
const asRunner = (have = offers) => ({ agent_id: 'r1', runner: { name: 'r1', offers: have } });
const diffNamed = (name) => ({
  artifact_id: `whole-${name}`,
  tree: 't',
  sha256: 's',
  patch: name,
  changed_files: [],
});

class Coding extends Scenario {
  constructor(nodes, edges, rest = {}) {
    super(harness({ ...nodes, done: 'end' }, edges, { roles, ...rest }), {
      workspace: { project: 'shop', ref: 'HEAD' },
    });
  }

  take(node) {
    return this.claim({ node, ...asRunner() });
  }

  /** A runner does a node's work, and hands in a change set if one is named. Gives the code that it found. */
  do(node, change_set = undefined, output = {}) {
    const claim = this.take(node);
    this.complete(claim, output, undefined, change_set && { change_set, diff: diffNamed(change_set) });
    return claim.context.workspace;
  }

  /** As a runner does before an outside agent's step. */
  pinFor(node) {
    const join = this.take(node);
    this.when((state) => pin(state, { commit: 'pinned' }));
    this.complete(join);
    return this;
  }

  get patch() {
    return latestDiff(this.run, this.run.code);
  }
}

const idsOf = ({ change_sets }) => change_sets.map(({ artifact_id }) => artifact_id);
const branches = () =>
  new Coding(
    { base: write, left: write, right: write, gate: 'human_gate' },
    'base>left base>right left>gate right>gate gate>done',
  );

test('a command or a writing executor needs a workspace, and a reading one does not', () => {
  const start = (node) => () => new Scenario(harness({ node, done: 'end' }, 'node>done', { roles }));
  expectRefusal(start(write), 'workspace.required');
  expectRefusal(start({ type: 'command', config: { run: ['make'] } }), 'workspace.required');
  expect(start({ type: 'agent_task', role: 'reader' })().open).toEqual(['node']);
});

test("a runner takes only an executor's work that it is equipped for, and an outsider only by naming it", () => {
  const run = new Coding(
    { fork: 'parallel_group', code: write, plain: 'task' },
    'fork>code fork>plain code>done plain>done',
  ).pinFor('plain');
  expect(run.claim(asRunner(['executor:claude']))).toBe('not_eligible');
  expect([run.claim().node, run.claim()]).toEqual(['plain', 'no_work']);
  run.release(run.claim({ role: 'coder' }), 0, 'No such commit here.');
  expect(waitsOf(run.run, run.nowMs).known[0].message).toContain('No such commit here.');
  expect(run.claim(asRunner()).context.executor).toEqual({ agent: 'claude', mode: 'workspace-write' });
});

const profile = (executors, project, name = 'r1') => ({
  runner_id: name,
  name,
  executors,
  capabilities: [],
  projects: [{ name: project, allow_commands: false }],
});

test.each([
  [write, [], 'no_agent', 'no runner is connected.'],
  [
    write,
    [profile(['claude'], 'shpo')],
    'no_agent',
    'no runner has the project "shop". Projects on offer: shpo.',
  ],
  [
    write,
    [profile(['codex'], 'shop')],
    'no_agent',
    'no runner has the agent "claude". Agents on offer: codex.',
  ],
  [
    write,
    [profile(['codex'], 'shop'), profile(['claude'], 'docs', 'r2')],
    'no_agent',
    'there is no runner with executor claude and project shop.',
  ],
  [
    { type: 'command', config: { run: ['make'] } },
    [profile([], 'shop')],
    'no_agent',
    'sets allow_commands for the project "shop".',
  ],
  [write, [profile(['claude'], 'shop')], 'queued', 'queued for a free slot on r1.'],
])('a run says what the live runners lack, whoever asked lately (%#)', (node, runners, reason, message) => {
  const run = new Coding({ node }, 'node>done');
  const [demand] = waitsOf(run.run, run.nowMs).demands;
  const gone = {
    principal: 'p',
    agent_id: 'a',
    capabilities: [],
    runner: { name: 'gone', offers: demand.needs.runner.needs },
  };
  expect(demandWait(demand, [gone], runners)).toEqual({ reason, message: expect.stringContaining(message) });
});

test('one runner fills a council as the same agents in each round', () => {
  const run = new Scenario(councilHarness({ debate: { max_rounds: 2 }, role: roles.coder }));
  for (const _round of [1, 2]) {
    const seats = [1, 2, 3].map(() => run.claim(asRunner()));
    expect(seats[0].context.executor.mode).toBe('read-only');
    for (const seat of seats) run.complete(seat, { pass: true });
  }
  const agents = run.events.filter(({ type }) => type === 'LeaseGranted').map(({ agent }) => agent.agent_id);
  expect(agents).toEqual([1, 2, 3, 1, 2, 3].map((seat) => `r1/member/${seat}`));
});

test('the first commit that is proposed holds for the whole run', () => {
  const run = new Coding({ code: write }, 'code>done');
  for (const commit of ['first', 'second']) run.when((state) => pin(state, { commit }));
  expect(run.take('code').context.workspace.commit).toBe('first');
});

test("an outside agent's step waits until a runner has pinned the commit, and only the first does", () => {
  const run = new Coding({ first: 'task', second: 'task' }, 'first>second second>done');
  expect(run.claim()).toBe('no_work');
  const claim = run.pinFor('first').claim();
  expect(claim.context.workspace).toMatchObject({ commit: 'pinned', diff: null });
  run.complete(claim);
  expect(run.claim().node).toBe('second');
});

test('rework starts from the earlier passes, and what only reads adds nothing', () => {
  const check = { type: 'command', config: { run: ['test', '{{ iteration }}', 5], check: false } };
  const again = { type: 'loop', config: { until: 'steps.check.output.passed', max_iterations: 3 } };
  const run = new Coding(
    { code: write, check, again },
    'code>check check>again again>code:repeat again>done',
  );
  run.do('code', 'one');
  const command = run.take('check');
  expect(command.context.command).toEqual(['test', '1', '5']);
  const failed = { exit_code: 1, passed: false, output_tail: '' };
  expectRefusal(() => run.complete(command, failed, undefined, { change_set: 'x' }), 'input.invalid');
  run.complete(command, failed);
  expect(idsOf(run.do('code', 'two'))).toEqual(['one']);
  expect(idsOf(run.do('check', undefined, { ...failed, exit_code: 0, passed: true }))).toEqual([
    'one',
    'two',
  ]);
  expect(run.view).toMatchObject({ status: 'completed', change_set: ['one', 'two'] });
  expect(run.patch).toMatchObject({ diff: { patch: 'two' }, unmerged: [] });
});

test('only a runner with allow_commands claims a command, and a non-zero exit fails it', () => {
  const run = new Coding({ make: { type: 'command', config: { run: ['make'] } } }, 'make>done');
  expect(run.claim({ role: 'command' })).toBe('no_work');
  expect(run.claim(asRunner(['project:shop']))).toBe('not_eligible');
  run.do('make', undefined, { exit_code: 2, passed: false, output_tail: 'No rule.' });
  expect(run.view.error).toMatchObject({
    code: 'command.failed',
    details: { exit_code: 2, output_tail: 'No rule.' },
  });
});

test('branches are merged where they join, and the gate shows the whole diff', () => {
  const run = branches();
  for (const node of ['base', 'left']) run.do(node, node);
  expect(idsOf(run.do('right', 'right'))).toEqual(['base']);
  expect(run.patch).toMatchObject({ diff: { patch: 'right' }, unmerged: ['left'] });

  const join = run.take('gate');
  expect(join).toMatchObject({
    kind: 'join',
    context: { workspace: { change_sets: [{}, { parents: ['base'] }, {}] } },
  });
  run.complete(join, {}, undefined, { diff: diffNamed('all') });
  expect(run.view.approvals[0].subject.change_set).toMatchObject({ patch: 'all', sha256: 's' });
  run.decide('approve');
  expect(run.view).toMatchObject({ status: 'completed', usage: { work_items: 3 } });
  expect(run.patch).toMatchObject({ diff: { patch: 'all' }, unmerged: [] });
  expect(run.replayedView()).toEqual(run.view);
});

test('a clash fails the step that joins, and names the files', () => {
  const run = branches();
  for (const node of ['base', 'left', 'right']) run.do(node, node);
  run.fail(run.take('gate'), false, { code: 'workspace.conflict', details: { files: ['a.txt'] } });
  expect(run.view.error).toMatchObject({
    code: 'workspace.conflict',
    details: { files: ['a.txt'], node: 'gate' },
  });
});

test("an outside agent's change set is taken, and a runner makes the diff that people see", () => {
  const run = new Coding({ code: 'task' }, 'code>done').pinFor('code');
  const claim = run.claim();
  expectRefusal(
    () => run.complete(claim, {}, undefined, { change_set: 'x', diff: diffNamed('lie') }),
    'input.invalid',
  );
  run.complete(claim, { said: 1 }, undefined, { change_set: 'x' });
  run.complete(run.take('done'), {}, undefined, { diff: diffNamed('true') });
  expect(run.view).toMatchObject({ status: 'completed', output: { said: 1 } });
  expect(run.patch.diff.patch).toBe('true');
});

test('a command hands on a change set only with mode: workspace-write', () => {
  const format = { type: 'command', config: { run: ['fmt'], mode: 'workspace-write' } };
  const run = new Coding({ format, code: write }, 'format>code code>done');
  expect(run.do('format', 'one', { exit_code: 0, passed: true, output_tail: '' }).writable).toBe(true);
  expect(idsOf(run.do('code'))).toEqual(['one']);
});

test('a runner is told when to stop a command, and its lease lasts long enough to say what it printed', () => {
  const run = new Coding(
    { make: { type: 'command', config: { run: ['make'], timeout_sec: 5 } } },
    'make>done',
  );
  const { context, lease_expires_at } = run.take('make');
  expect([context.timeout_sec, Date.parse(lease_expires_at) - run.nowMs]).toEqual([5, 15_000]);
});

test('uncommitted work that a run starts from is in its view, in each context and before its approvers', () => {
  const run = new Coding({ code: write, gate: 'human_gate' }, 'code>gate gate>done');
  expect(run.view.workspace.uncommitted).toBeNull();
  const uncommitted = { included: true, files: ['a.test.js'], artifact_id: 'mine' };
  run.when((state) => pin(state, { commit: 'c', branch: 'main', submodules: ['lib'], uncommitted }));
  expect(run.do('code', 'one')).toMatchObject({ uncommitted, branch: 'main', submodules: ['lib'] });
  expect(run.view.workspace).toEqual({
    project: 'shop',
    ref: 'HEAD',
    commit: 'c',
    branch: 'main',
    uncommitted,
  });
  expect(run.view.approvals[0].subject.change_set.uncommitted).toEqual(uncommitted);
});

test('a step names the files that it wrote and did not hand on', () => {
  const run = new Coding({ code: write }, 'code>done');
  run.complete(run.take('code'), {}, undefined, { discarded_files: ['.env'] });
  expect(run.view.steps.map((step) => step.discarded_files)).toEqual([['.env'], undefined]);
});

test.each([
  ['approve', 'gate>done', null],
  ['reject', 'gate>done', 'The run was rejected at its gate "gate".'],
  ['reject', 'gate>done gate>done:rejected', 'The run was rejected at its gate "gate".'],
  [undefined, 'gate>done', 'The run has not ended: it is waiting_for_user.'],
])('after the decision %s, with the edges %s, the warning on the patch is %j', (decision, edges, warning) => {
  const run = new Coding({ code: write, gate: 'human_gate' }, `code>gate ${edges}`);
  run.do('code', 'one');
  if (decision) run.decide(decision);
  expect(patchWarning(run.run)).toBe(warning);
});

test('the patch of a failed run has a warning', () => {
  const run = new Coding({ code: write }, 'code>done');
  run.fail(run.take('code'), false);
  expect(patchWarning(run.run)).toBe('The run failed with work.failed.');
});
