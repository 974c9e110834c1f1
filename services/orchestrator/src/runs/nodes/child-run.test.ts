import { validateHarness } from '@synod/harness';
import { describe, expect, test } from 'vitest';
import { harness } from '../../testing/scenario.ts';
import { plantTree } from '../../testing/tree.ts';
import { reportUsage } from '../budget/usage.ts';
import { cancel } from '../engine/lifecycle.ts';
import { retry } from '../retry/retry.ts';
import { pause, resume } from '../tree/pause.ts';
import { waitsOf } from '../views/waiting-on.ts';
import { findLease } from '../work/lease-token.ts';

const each = (config) => ({ type: 'child_run', config: { harness: 'leaf', ...config } });
const parentOf = (config, rest?) => harness({ each: each(config), done: 'end' }, 'each>done', rest);
const leaf = harness({ work: 'task', done: 'end' }, 'work>done');
const gated = harness({ work: 'task', gate: 'human_gate', done: 'end' }, 'work>gate gate>done');
const list = (length) => JSON.stringify(Array.from({ length }, (_, index) => index));

async function started(config, below = { leaf }, start = {}) {
  const tree = await plantTree(parentOf(config), below, start);
  await tree.settle();
  return tree;
}

/** A root over two runs that each have two leaves. */
async function threeLevels(config = {}) {
  const tree = await started(
    { harness: 'branch', for_each: list(2), ...config },
    { leaf, branch: parentOf({ for_each: list(2) }) },
  );
  const branches = await tree.children();
  return { tree, branches, leaves: (await Promise.all(branches.map(tree.children))).flat() };
}

describe('starting', () => {
  test('a child gets its settings and what it inherits, and its output is the step’s', async () => {
    const config = { input: '{"n": input.n + 1}', title: 'Bump {{ input.n }}', labels: { own: 'x' } };
    const tree = await started(config, { leaf }, { input: { n: 1 }, priority: 7, labels: { team: 'a' } });
    const [child] = await tree.children();
    expect(await tree.view(child)).toMatchObject({
      parent_run_id: tree.root,
      root_run_id: tree.root,
      input: { n: 2 },
      title: 'Bump 1',
      labels: { team: 'a', own: 'x' },
      priority: 7,
      started_by: 'sam',
    });
    expect(
      await tree.look(tree.root, (run) => [run.status, run.clock.runs, waitsOf(run, 0).known[0].reason]),
    ).toEqual(['running', false, 'children']);
    await tree.work(child, { ok: true });
    expect(await tree.view()).toMatchObject({
      status: 'completed',
      output: { run_id: child, output: { ok: true } },
    });
    expect(await tree.replayedView()).toEqual(await tree.view());
  });

  test('a parent goes on from children that end as they start, however many, and from an empty list', async () => {
    const instant = harness({ done: { type: 'end', config: { output: 'input.n' } } }, '');
    const tree = await started({ for_each: list(450), input: '{"n": item}' }, { leaf: instant });
    expect((await tree.view()).output.results.map(({ output }) => output)).toEqual(JSON.parse(list(450)));
    expect(await tree.look(tree.root, (run) => run.commit.version)).toBeLessThan(10);
    expect((await (await started({ for_each: '[]' })).view()).output).toEqual({ results: [], failures: [] });
  });

  test('a child that waits for a person makes room, up to max_open', async () => {
    const tree = await started({ for_each: list(5), max_concurrency: 2, max_open: 3 }, { leaf: gated });
    const [first, second] = await tree.children();
    expect(await tree.counts()).toMatchObject({ total: 5, started: 2 });
    await tree.work(first);
    await tree.work(second);
    expect(await tree.counts()).toEqual({
      total: 5,
      started: 3,
      waiting_for_user: 2,
      completed: 0,
      failed: 0,
    });
    await tree.decide(first, 'approve');
    expect(await tree.counts()).toMatchObject({ started: 4, waiting_for_user: 1, completed: 1 });
  });

  test('a child is at work for as long as one of its own children is', async () => {
    const branch = parentOf({});
    const tree = await started(
      { harness: 'branch', for_each: list(2), max_concurrency: 1 },
      { leaf: gated, branch },
    );
    expect(await tree.children()).toHaveLength(1);
    const [grandchild] = await tree.children((await tree.children())[0]);
    expect((await tree.view(grandchild)).root_run_id).toBe(tree.root);
    await tree.work(grandchild);
    expect(await tree.children()).toHaveLength(2);
  });

  test('a child starts once, though a try died after starting it and another comes late', async () => {
    const tree = await plantTree(parentOf({ for_each: list(3) }), { leaf });
    const [died, late] = [await tree.beginTry(tree.root), await tree.beginTry(tree.root)];
    await died();
    // It ends before its parent has heard that it started.
    await tree.work((await tree.children())[0]);
    await late();
    await tree.settle();
    expect(await tree.statuses()).toEqual(['completed', 'waiting_for_agent', 'waiting_for_agent']);
    expect(await tree.counts()).toMatchObject({ started: 3, completed: 1 });
  });

  test('a report that comes late or twice changes nothing', async () => {
    const tree = await started({}, { leaf: gated });
    const [child] = await tree.children();
    const claim = await tree.claim(child);
    await tree.change(child, (run) => reportUsage(findLease(run, claim), { cost_usd: 1 }));
    await tree.env.clock.advance(2000);
    const late = await tree.beginTry(child);
    await tree.settle();
    expect((await tree.view()).usage.cost_usd).toBe(1);
    await tree.complete(claim, {}, { cost_usd: 3 });
    await late();
    expect(await tree.view()).toMatchObject({
      usage: { cost_usd: 3 },
      steps: [{ children: { waiting_for_user: 1 }, children_cost_usd: 3 }],
    });
  });

  test('a child whose workspace cannot be made keeps its title, and its labels if they fit', async () => {
    const tree = await started({
      for_each: JSON.stringify(['mail\r', 'x'.repeat(300)]),
      max_failures: 2,
      project: '{{ item }}',
      title: 'Bump {{ index }}',
      labels: { repo: '{{ item.trim() }}' },
    });
    const views = await Promise.all((await tree.children()).map((child) => tree.view(child)));
    expect(views.map(({ title, labels, error }) => [title, labels.repo, error.code])).toEqual([
      ['Bump 0', 'mail', 'expression.failed'],
      ['Bump 1', undefined, 'expression.failed'],
    ]);
  });

  test('an odd element fails its own child, which no retry starts', async () => {
    const strict = { ...leaf, input_schema: { type: 'object', properties: { n: { type: 'number' } } } };
    const for_each =
      '[{"n": "x", "at": "main"}, {}, {"n": 1, "at": "--upload-pack=x"}, {"n": 1, "at": "main"}]';
    const config = {
      for_each,
      input: '{"n": item.n}',
      project: 'shop',
      ref: '{{ item.at }}',
      max_failures: 4,
    };
    const tree = await started(config, { leaf: strict });
    const children = await tree.children();
    expect((await tree.view(children[3])).workspace).toMatchObject({ project: 'shop', ref: 'main' });
    await tree.cancel(children[3]);
    expect((await tree.view()).output).toMatchObject({
      results: [null, null, null, null],
      failures: ['input.schema_violation', 'expression.failed', 'expression.failed', 'child.cancelled'].map(
        (code, index) => ({ index, run_id: children[index], error: { code } }),
      ),
    });
    await expect(tree.retry(children[0])).rejects.toMatchObject({ code: 'state.conflict' });
  });

  test('a list past the limit fails the step before any child starts', async () => {
    const tree = await started(
      { for_each: 'input.all' },
      { leaf },
      { input: { all: JSON.parse(list(10_001)) } },
    );
    expect((await tree.view()).error).toMatchObject({
      code: 'limit.exceeded',
      details: { limit: 'step_children' },
    });
    expect(await tree.children()).toEqual([]);
  });

  test('a review in the parent is barred to the agent that did the child’s work', async () => {
    const document = harness(
      { each: each({}), check: { type: 'review', role: 'worker' }, done: 'end' },
      'each>check check>done',
    );
    const tree = await plantTree(document, { leaf });
    await tree.settle();
    await tree.work((await tree.children())[0]);
    expect(await tree.claim(tree.root)).toMatchObject({ reason: 'not_eligible' });
    expect(await tree.claim(tree.root, 'another')).toMatchObject({ claimed: true });
  });
});

describe('failures and retries', () => {
  test('past max_failures no more start, the live finish, and then the step fails', async () => {
    const tree = await started({ for_each: list(5), max_concurrency: 2, max_failures: 1 });
    await tree.fail((await tree.children())[0]);
    const [, second, third] = await tree.children();
    await tree.cancel(second);
    expect(await tree.view()).toMatchObject({
      status: 'running',
      steps: [{ children: { started: 3, failed: 2 } }],
    });
    await tree.work(third);
    expect((await tree.view()).error).toMatchObject({
      code: 'child.failed',
      details: {
        failures: [
          { index: 0, error: { code: 'work.failed' } },
          { index: 1, error: { code: 'child.cancelled' } },
        ],
      },
    });
  });

  test('a retry keeps the completed, retries the failed but not what a person stopped, and starts the rest', async () => {
    const tree = await started({ for_each: list(5), max_open: 4, max_failures: 2 }, { leaf: gated });
    const [broken, rejected, cancelled, good] = await tree.children();
    await tree.fail(broken);
    await tree.work(rejected);
    await tree.decide(rejected, 'reject');
    await tree.cancel(cancelled);
    const finish = async (id) => {
      await tree.work(id);
      await tree.decide(id, 'approve');
    };
    await finish(good);
    await finish((await tree.children())[4]);
    expect((await tree.view()).status).toBe('failed');

    await tree.retry();
    expect(await tree.statuses()).toEqual([
      'waiting_for_agent',
      'failed',
      'cancelled',
      'completed',
      'completed',
    ]);
    await finish(broken);
    const { output, steps } = await tree.view();
    expect(output.failures.map(({ run_id }) => run_id)).toEqual([rejected, cancelled]);
    expect(steps.slice(0, 2).map(({ children }) => children.failed)).toEqual([3, 2]);
    expect(await tree.replayedView()).toEqual(await tree.view());
  });

  test('a retry starts the rest, but does not take the run past a rejection', async () => {
    const tree = await started({ for_each: list(2), max_open: 1 }, { leaf: gated });
    const [first] = await tree.children();
    await tree.work(first);
    await tree.decide(first, 'reject');
    await tree.retry();
    const [, second] = await tree.children();
    await tree.work(second);
    await tree.decide(second, 'approve');
    expect((await tree.view()).error.code).toBe('child.failed');
    await expect(tree.retry()).rejects.toMatchObject({ code: 'state.conflict' });
  });

  test('a child that a retry cannot help stays failed, and holds up no other', async () => {
    const nodes = {
      odd: { type: 'condition', config: { expression: 'input.n == 0' } },
      work: 'task',
      no: { type: 'end', config: { status: 'failed' } },
      done: 'end',
    };
    const picky = harness(nodes, 'odd>no:true odd>work:false work>done');
    const tree = await started({ for_each: list(2), input: '{"n": item}', max_open: 1 }, { leaf: picky });
    await tree.retry();
    expect(await tree.statuses()).toEqual(['failed', 'waiting_for_agent']);
  });

  test('a child that was retried by hand counts with its new result', async () => {
    const tree = await started({});
    const [child] = await tree.children();
    await tree.fail(child);
    await tree.retry(child);
    await tree.work(child, { second: true });
    await tree.retry();
    expect(await tree.view()).toMatchObject({
      status: 'completed',
      output: { run_id: child, output: { second: true } },
    });
  });

  test('a retry reaches the failed leaf of a tree, once', async () => {
    const { tree, leaves } = await threeLevels();
    for (const id of leaves.slice(1)) await tree.work(id);
    await tree.fail(leaves[0]);
    await tree.change(tree.root, (run) => retry(run, {}, { roles: ['operator'] }));
    const late = await tree.beginTry(tree.root);
    await tree.settle();
    await tree.fail(leaves[0]);
    await late();
    expect(await tree.statuses()).toEqual(['failed', 'completed']);
    await tree.retry();
    await tree.work(leaves[0]);
    expect(await tree.view()).toMatchObject({ status: 'completed', usage: { work_items: 6 } });
  });
});

describe('cancelling', () => {
  test('a cancel reaches every live descendant', async () => {
    const { tree, branches, leaves } = await threeLevels();
    await tree.work(leaves[0]);
    await tree.cancel();
    expect(await Promise.all([tree.root, ...branches].map(tree.statuses))).toEqual([
      ['cancelled', 'cancelled'],
      ['completed', 'cancelled'],
      ['cancelled', 'cancelled'],
    ]);
    expect((await tree.counts()).failed).toBe(0);
  });

  test.each(['before', 'after'])(
    'a child whose start lands %s its parent’s cancel is cancelled, with its own',
    async (order) => {
      const tree = await plantTree(parentOf({ harness: 'branch' }), { leaf, branch: parentOf({}) });
      const starting = await tree.beginTry(tree.root);
      await tree.change(tree.root, (run) => cancel(run, null));
      if (order === 'after') await tree.settle();
      await starting();
      await tree.settle();
      expect(await tree.statuses()).toEqual(['cancelled']);
      expect(await tree.statuses((await tree.children())[0])).toEqual(order === 'after' ? [] : ['cancelled']);
    },
  );

  test('a leaf that is retried by hand below a failed run does not outlive the root', async () => {
    const { tree, branches, leaves } = await threeLevels({ max_failures: 1 });
    await tree.fail(leaves[0]);
    await tree.fail(leaves[1]);
    await tree.retry(leaves[0]);
    await tree.cancel();
    await tree.retry(leaves[1]);
    expect(await tree.statuses(branches[0])).toEqual(['cancelled', 'cancelled']);
  });

  test('a failure elsewhere cancels the step’s children, and a retry replaces them', async () => {
    const nodes = { fork: 'parallel_group', each: each({ for_each: list(2) }), other: 'task', done: 'end' };
    const tree = await plantTree(harness(nodes, 'fork>each fork>other each>done other>done'), { leaf });
    await tree.settle();
    await tree.work((await tree.children())[0]);
    await tree.fail(tree.root);
    await tree.retry();
    expect(await tree.statuses()).toEqual(['completed', 'cancelled', 'waiting_for_agent']);
  });
});

describe('budgets', () => {
  const budgetsOf = async (tree) =>
    Promise.all((await tree.children()).map(async (id) => (await tree.view(id)).budget.max_cost_usd));

  test('children with a budget start only while it fits, and a retry with more goes on', async () => {
    const tree = await started(
      { for_each: list(4), budget: { max_cost_usd: 2 } },
      { leaf },
      { budget: { max_cost_usd: 5 } },
    );
    expect(await budgetsOf(tree)).toEqual([2, 2]);
    await tree.work((await tree.children())[0], {}, { cost_usd: 1 });
    const [, second, third] = await tree.children();
    await tree.work(second, {}, { cost_usd: 2 });
    await tree.work(third, {}, { cost_usd: 2 });
    expect(await tree.view()).toMatchObject({ error: { code: 'budget.exceeded' }, usage: { cost_usd: 5 } });
    await tree.retry(tree.root, { budget: { max_cost_usd: 7 } });
    expect(await tree.counts()).toMatchObject({ started: 4, completed: 3 });
  });

  test('a child without one gets what is left, and overspending together stops them all', async () => {
    const tree = await started(
      { for_each: list(4), max_concurrency: 2 },
      { leaf },
      { budget: { max_cost_usd: 5 } },
    );
    await tree.work((await tree.children())[0], {}, { cost_usd: 3 });
    expect(await budgetsOf(tree)).toEqual([5, 5, 2]);
    await tree.work((await tree.children())[1], {}, { cost_usd: 3 });
    expect((await tree.view()).error.code).toBe('budget.exceeded');
    expect(await tree.statuses()).toEqual(['completed', 'completed', 'cancelled']);
  });
});

describe('pausing', () => {
  const paused = (run) => pause(run, 'Freeze');

  test('a pause stops leases and starts in the whole tree, and lets leases that are out finish', async () => {
    const { tree, branches, leaves } = await threeLevels({ for_each: list(3), max_concurrency: 2 });
    const out = [await tree.claim(leaves[0]), await tree.claim(leaves[1])];
    await tree.when(tree.root, paused);
    expect(await tree.claim(leaves[2])).toMatchObject({ claimed: false });
    expect((await tree.view(leaves[2])).paused).toEqual({ run_id: tree.root, by: 'pat', reason: 'Freeze' });
    expect(
      await tree.look(leaves[2], (run) => [
        run.clock.runs,
        waitsOf(run, 0).known.map(({ reason }) => reason),
      ]),
    ).toEqual([false, ['paused']]);
    for (const claim of out) await tree.complete(claim);
    expect(await tree.counts()).toMatchObject({ started: 2, completed: 1 });

    await tree.when(branches[1], resume);
    expect(await tree.claim(leaves[2])).toMatchObject({ claimed: false });
    await tree.when(tree.root, resume);
    expect(await tree.claim(leaves[2])).toMatchObject({ claimed: true });
    expect(await tree.counts()).toMatchObject({ started: 3 });
  });

  test('a child that was being started is paused too, and a late pause does not undo a resumption', async () => {
    const tree = await plantTree(parentOf({}), { leaf });
    await tree.change(tree.root, paused);
    const late = await tree.beginTry(tree.root);
    await tree.settle();
    const [child] = await tree.children();
    expect(await tree.claim(child)).toMatchObject({ claimed: false });
    await tree.when(tree.root, resume);
    await late();
    expect(await tree.claim(child)).toMatchObject({ claimed: true });
  });

  test('a child keeps its own pause when its parent is resumed', async () => {
    const tree = await started({});
    const [child] = await tree.children();
    await tree.when(child, paused);
    await tree.when(tree.root, paused);
    await tree.when(tree.root, resume);
    expect((await tree.view(child)).paused.run_id).toBe(child);
  });

  test("neither waiting for children nor a pause uses a run's duration", async () => {
    const document = harness({ each: each({}), work: 'task', done: 'end' }, 'each>work work>done');
    const tree = await plantTree(document, { leaf }, { budget: { max_duration_sec: 10 } });
    await tree.settle();
    await tree.env.clock.advance(60_000);
    await tree.work((await tree.children())[0]);
    await tree.when(tree.root, paused);
    await tree.env.clock.advance(60_000);
    await tree.when(tree.root, resume);
    await tree.env.clock.advance(3000);
    await tree.work(tree.root);
    expect(await tree.view()).toMatchObject({ status: 'completed', usage: { duration_sec: 3 } });
  });

  test('a debate does not run out of time during a pause', async () => {
    const debate = { type: 'debate', role: 'worker', config: { deadline_sec: 10 } };
    const tree = await plantTree(harness({ debate, done: 'end' }, 'debate>done'), {});
    await tree.when(tree.root, paused);
    await tree.env.clock.advance(60_000);
    await tree.when(tree.root, resume);
    expect(await tree.claim(tree.root)).toMatchObject({ claimed: true, kind: 'debate' });
  });
});

test.each([
  [{ harness: 'leaf@latest' }, 'node.invalid_config', 'harness'],
  [{ max_open: 3 }, 'node.invalid_config', 'max_open'],
  [{ ref: 'main' }, 'node.invalid_config', 'ref'],
  [{ budget: { max_cost: 1 } }, 'node.invalid_config', 'budget.max_cost'],
  [{ title: '{{ item }}' }, 'expression.invalid', 'title'],
  [{ for_each: '[1]', labels: { repo: '{{ itme }}' } }, 'expression.invalid', 'labels.repo'],
])('validation refuses %j', (config, code, setting) => {
  expect(validateHarness(parentOf(config)).errors).toMatchObject([
    { code, path: `nodes.each.config.${setting}` },
  ]);
});
