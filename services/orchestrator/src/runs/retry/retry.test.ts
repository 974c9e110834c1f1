import { limits } from '@synod/contracts';
import { describe, expect, test } from 'vitest';
import { Council } from '../../testing/council.ts';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { pin } from '../code/hand-in.ts';
import { askForApproval, passPolicy } from '../work/tools-policy.ts';

const OPERATOR = ['operator'];
const transform = (expression) => ({ type: 'transform', config: { expression } });
const chain = (nodes, rest = {}) => {
  const keys = [...Object.keys(nodes), 'done'];
  return harness(
    { ...nodes, done: 'end' },
    keys
      .slice(1)
      .map((to, at) => `${keys[at]}>${to}`)
      .join(' '),
    rest,
  );
};
const until = { type: 'loop', config: { until: 'steps.check.output.ok', max_iterations: 2 } };
const looped = harness(
  { plan: 'task', draft: 'task', check: 'task', again: until, done: 'end' },
  'plan>draft draft>check check>again again>draft:repeat again>done',
);

function refusalOf(action) {
  try {
    action();
  } catch (error) {
    return error.toJSON();
  }
}

function exhausted() {
  const run = new Scenario(looped);
  run.work('plan');
  for (const pass of [1, 2]) {
    run.work('draft', { pass });
    run.work('check', { ok: false, pass });
  }
  return run;
}

describe('from_node', () => {
  test("the node runs again with the rejection's comment and its own work, also after it fails once more", () => {
    const run = new Scenario(chain({ plan: 'task', draft: 'task', gate: 'human_gate' }));
    run.work('plan', { goal: 1 });
    run.work('draft', { text: 'Long.' });
    run.decide('reject', { comment: 'Shorter.' });
    expect(run.view.error.details).toMatchObject({ decided_by: 'pat', comment: 'Shorter.' });
    run.retry({ from_node: 'draft' }, OPERATOR);
    expect(run.view.steps.map(({ superseded }) => superseded)).toEqual([undefined, true, true, undefined]);
    run.fail(run.claim(), false);
    run.retry({}, OPERATOR);
    expect(run.work('draft', { text: 'Short.' }).context).toMatchObject({
      predecessors: { plan: { goal: 1 } },
      feedback: [{ node: 'gate', outcome: 'rejected', message: 'Shorter.' }],
      before_retry: { draft: { text: 'Long.' } },
    });
    expect(run.view.approvals).toMatchObject([{ subject: { draft: { text: 'Short.' } } }]);
  });

  test('a gate that was approved asks again about the new work', () => {
    const run = new Scenario(chain({ draft: 'task', gate: 'human_gate', send: 'task' }));
    run.work('draft');
    run.decide('approve');
    run.fail(run.claim(), false);
    run.retry({ from_node: 'draft' });
    expect(run.work('draft').context.feedback).toEqual([
      { node: 'send', outcome: 'failed', message: 'It broke.' },
    ]);
    expect(run.view.status).toBe('waiting_for_user');
  });

  test('it must name a node that has run', () => {
    const run = new Scenario(chain({ draft: 'task', send: 'task' }));
    run.fail(run.claim(), false);
    expect(refusalOf(() => run.retry({ from_node: 'darft' }))).toMatchObject({
      code: 'input.invalid',
      hint: expect.stringContaining('"draft"'),
    });
    expect(refusalOf(() => run.retry({ from_node: 'send' }))).toMatchObject({
      code: 'state.conflict',
      hint: 'Pass from_node "draft".',
    });
    expectRefusal(() => run.retry({ ref: 'main' }), 'workspace.required');
  });

  test('undoing a break gives the branch that it cut off its turn again', () => {
    const run = new Scenario(
      harness(
        {
          plan: 'task',
          fork: 'parallel_group',
          draft: 'task',
          check: 'task',
          again: until,
          tidy: 'task',
          done: 'end',
        },
        'plan>fork fork>draft fork>check draft>again check>again again>fork:repeat again>done draft>tidy:failed tidy>done',
      ),
    );
    run.work('plan');
    run.fail(run.claim({ node: 'draft' }), false);
    run.fail(run.claim({ node: 'tidy' }), false);
    run.retry({ from_node: 'draft' });
    run.work('draft');
    run.work('check', { ok: true });
    expect([run.view.status, run.passesOf('tidy')]).toEqual(['completed', ['failed', 'skipped']]);
  });
});

describe('a retry that would fail again at once', () => {
  test("goes back to an exhausted loop's head, which has all of its passes again", () => {
    const run = exhausted();
    run.retry({}, OPERATOR);
    expect(run.work('draft').context).toMatchObject({
      feedback: [{ node: 'again', outcome: 'exhausted' }],
      before_retry: { draft: { pass: 2 }, check: { ok: false, pass: 2 } },
    });
    run.work('check', { ok: false });
    expect(Object.keys(run.work('draft').context)).not.toContain('before_retry');
    run.work('check', { ok: true });
    expect([run.view.status, run.passesOf('plan')]).toEqual(['completed', ['done']]);
  });

  test('goes back to a debate that made no proposal', () => {
    const council = new Council({ debate: { max_rounds: 1 } });
    for (const agent of 'abc') council.complete(council.seat(agent), { pass: true });
    expect(council.view.error.code).toBe('vote.no_proposals');
    council.retry();
    expect(council.proposeAll().voteAll({ a: 'B', b: 'A', c: 'B' }).view.status).toBe('completed');
  });

  test('is refused with the nodes that could mend it, and changes nothing', () => {
    const run = new Scenario(
      chain({
        draft: 'task',
        copy: transform('steps.draft.output'),
        pick: transform('steps.copy.output.text'),
      }),
    );
    run.work('draft');
    const { view } = run;
    for (const request of [{}, { from_node: 'pick' }, { from_node: 'copy' }]) {
      expect(refusalOf(() => run.retry(request))).toMatchObject({
        code: 'state.conflict',
        hint: expect.stringContaining('from_node "draft"'),
      });
    }
    expect(run.view).toEqual(view);
    run.retry({ from_node: 'draft' });
    run.work('draft', { text: 'Here.' });
    expect(run.view.output).toBe('Here.');
  });

  test.each([
    ['max_tokens', 10, { tokens: 50 }, 40, 60],
    ['max_work_items', 1, undefined, 1, 2],
  ])('is refused until %s leaves room', (limit, max, usage, tooLittle, enough) => {
    const run = new Scenario(chain({ a: 'task', b: 'task' }, { policies: { budget: { [limit]: max } } }));
    run.complete(run.claim(), {}, usage);
    for (const request of [{}, { from_node: 'a' }, { budget: { [limit]: tooLittle } }])
      expectRefusal(() => run.retry(request), 'budget.exceeded', { limit });
    run.retry({ budget: { [limit]: enough } });
    expect(run.open).toEqual(['b']);
  });

  test('is refused while a reserve does not fit', () => {
    const rest = {
      roles: { worker: { reserve: { tokens: 100 } } },
      policies: { budget: { max_tokens: 150 } },
    };
    const run = new Scenario(chain({ a: 'task', b: 'task' }, rest));
    run.complete(run.claim(), {}, { tokens: 90 });
    run.claim();
    expectRefusal(() => run.retry({ budget: { max_tokens: 160 } }), 'budget.exceeded');
    run.retry({ budget: { max_tokens: 190 } });
    expect(run.claim().node).toBe('b');
  });
});

test('items that nobody claimed count toward no limit or budget', () => {
  const each = {
    type: 'parallel_group',
    role: 'worker',
    config: { for_each: 'input.list', prompt: 'Do {{ item }}.' },
  };
  const list = Array.from({ length: 5100 }, (_, at) => at);
  const run = new Scenario(chain({ each }, { policies: { budget: { max_work_items: 5101 } } }), {
    input: { list },
  }).goOn();
  const bytes = run.run.data_bytes;
  run.fail(run.claim(), false);
  expect(run.view.usage.work_items).toBe(1);
  run.retry();
  expect(run.goOn().open).toHaveLength(5100);
  expect(run.run.data_bytes - bytes).toBeLessThan(1000);
});

test('a run is retried only so often', () => {
  const run = new Scenario(chain({ a: 'task' }));
  for (let count = 0; count < limits.run_retries.max; count++) {
    run.fail(run.claim(), false);
    run.retry();
  }
  run.fail(run.claim(), false);
  expectRefusal(() => run.retry(), 'limit.exceeded', { limit: 'run_retries' });
});

describe('a rejection', () => {
  function rejected(gate, edges = '') {
    const nodes = { draft: 'task', aside: 'task', copy: transform('steps.draft.output'), gate, done: 'end' };
    const no = edges ? { no: { type: 'end', config: { status: 'failed' } } } : {};
    const run = new Scenario(
      harness({ ...nodes, ...no }, `draft>aside aside>copy copy>gate gate>done ${edges}`),
    );
    run.work('draft');
    run.work('aside');
    run.decide('reject');
    return run;
  }

  test.each([
    ['that failed the run', 'human_gate', ''],
    [
      'of a subject that the gate names',
      { type: 'human_gate', config: { subject: 'steps.draft.output' } },
      '',
    ],
    ['that led to a failing end', 'human_gate', 'gate>no:rejected'],
  ])('%s stands until its subject is reworked, or an approver asks again', (_name, gate, edges) => {
    const run = rejected(gate, edges);
    for (const from_node of ['gate', 'copy', 'aside', ...(edges ? [] : [undefined])]) {
      expect(refusalOf(() => run.retry({ from_node }, OPERATOR))).toMatchObject({
        code: 'auth.forbidden',
        hint: expect.stringContaining('from_node "draft"'),
      });
    }
    run.retry({ from_node: 'draft' }, OPERATOR);
    expect(run.open).toEqual(['draft']);

    const other = rejected(gate, edges);
    other.retry({ from_node: 'gate' }, ['operator', 'approver']);
    expect(other.view.status).toBe('waiting_for_user');
  });

  test('of a plan stands until the plan is made anew', () => {
    const run = new Scenario(chain({ plan: 'task', aside: 'task', board: 'create_flow_nodes' }));
    run.work('plan', { flow_nodes: [{ key: 'a', title: 'A' }] });
    run.work('aside');
    run.decide('reject');
    expectRefusal(() => run.retry({ from_node: 'aside' }, OPERATOR), 'auth.forbidden');
    run.retry({ from_node: 'plan' }, OPERATOR);
    expect(run.open).toEqual(['plan']);
  });

  test.each([
    [OPERATOR, 'policy.denied'],
    [['operator', 'approver'], 'approval.required'],
  ])('of a call is, after a retry by %s, %s', (roles, code) => {
    const run = new Scenario(
      chain({ a: 'task' }, { policies: { tools: { require_approval: ['artifact.put'] } } }),
    );
    const call = { operation: 'artifact.put', input: { name: 'a' } };
    const claim = run.claim();
    run.from(claim, (lease, state) => askForApproval(state, lease, call));
    run.decide('reject');
    run.fail(claim, false);
    run.retry({}, roles);
    expectRefusal(() => run.from(run.claim(), (lease, state) => passPolicy(state, lease, call)), code);
  });
});

describe('ref', () => {
  const runner = { runner: { name: 'r1', offers: ['project:shop', 'executor:claude'] } };
  const write = { type: 'agent_task', role: 'coder' };
  const roles = { coder: { executor: { agent: 'claude', mode: 'workspace-write' } } };
  const diff = { artifact_id: 'whole', tree: 't' };
  const carried = (change_set, artifact_id) => ({ change_set, artifact_id, tree: 't' });

  /** `first` and `second` change the code, and `last` fails. */
  function failed(between = {}) {
    const run = new Scenario(chain({ first: write, second: write, ...between, last: write }, { roles }), {
      workspace: { project: 'shop', ref: 'HEAD' },
    });
    run.when((state) => pin(state, { commit: 'old' }));
    for (const change_set of ['one', 'two'])
      run.complete(run.claim(runner), {}, undefined, { change_set, diff });
    if (run.run.pending.size > 0) run.decide('approve');
    run.fail(run.claim(runner), false);
    return run;
  }

  test('the kept changes are carried, and one that the new base has already is left out', () => {
    const run = failed();
    run.retry({ ref: 'main' });
    const join = run.claim(runner);
    expect(join.context.workspace).toMatchObject({ commit: 'old', carry_to: 'main' });
    expectRefusal(() => run.complete(join, {}, undefined, { diff }), 'input.invalid');
    expectRefusal(
      () => run.when((state) => pin(state, { commit: 'new', carried: [carried('one', 'uno')] })),
      'input.invalid',
    );
    run.when((state) =>
      pin(state, { commit: 'new', carried: [carried('one', null), carried('two', 'dos')] }),
    );
    run.complete(join, {}, undefined, { diff });
    expect(run.claim(runner).context.workspace).toMatchObject({
      ref: 'main',
      commit: 'new',
      change_sets: [{ artifact_id: 'dos', node: 'second', parents: [] }],
    });
    expect(run.replayedView()).toEqual(run.view);
  });

  test('a gate that approved the code asks again', () => {
    const run = failed({ gate: 'human_gate' });
    run.retry({ ref: 'main' }, OPERATOR);
    const join = run.claim(runner);
    run.when((state) =>
      pin(state, { commit: 'new', carried: [carried('one', 'uno'), carried('two', 'dos')] }),
    );
    run.complete(join, {}, undefined, { diff });
    expect(run.view.approvals).toMatchObject([{ subject: { change_set: { commit: 'new' } } }]);
  });

  test.each([
    ['a command on the commit asks again', {}, 'waiting_for_user'],
    ['an agent that has yet to write the code does not', { write }, 'waiting_for_agent'],
  ])('a gate before %s', (_name, between, status) => {
    const deploy = { type: 'command', config: { run: ['deploy'] } };
    const run = new Scenario(chain({ gate: 'human_gate', ...between, deploy }, { roles }), {
      workspace: { project: 'shop', ref: 'v1' },
    });
    run.decide('approve');
    run.fail(
      run.claim({ runner: { name: 'r1', offers: [...runner.runner.offers, 'commands:shop'] } }),
      false,
    );
    run.retry({ ref: 'other' }, OPERATOR);
    expect(run.view.status).toBe(status);
  });

  test('a clash loses nothing, and the move stays due until the work is done anew', () => {
    const run = failed();
    run.retry({ ref: 'main' });
    run.fail(run.claim(runner), false, { code: 'workspace.conflict', details: { files: ['a.txt'] } });
    expect(run.view).toMatchObject({ workspace: { commit: 'old' }, change_set: ['one', 'two'] });
    for (const request of [{}, { from_node: 'last' }])
      expect(refusalOf(() => run.retry(request)).hint).toMatch(/from_node "first" or "second".*another ref/);
    run.retry({ from_node: 'first' });
    expect(run.claim(runner).context.workspace).toMatchObject({ ref: 'main', commit: null, change_sets: [] });
  });
});
