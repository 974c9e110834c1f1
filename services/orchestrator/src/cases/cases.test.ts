import { readCaseFile, readHarness, untakenEdges, validateHarness, worstCaseOf } from '@synod/harness';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { randomDocument } from '../testing/random-graph.ts';
import { harness } from '../testing/scenario.ts';
import { playCase } from './index.ts';

function documentOf(source) {
  const { document, errors } = readHarness(JSON.stringify(source));
  expect(errors).toEqual([]);
  return document;
}

function play(source, steps, rest = {}, children = []) {
  const file = readCaseFile(JSON.stringify({ harness: 'it.json', cases: [{ name: 'it', steps, ...rest }] }));
  expect(file.errors).toBeUndefined();
  return playCase(file.cases[0], file, documentOf(source), children.map(documentOf));
}

/** A harness of one node, `it`, whose output is the run's. */
const only = (type, config = {}, rest = {}) => {
  const role = ['agent_task', 'review', 'parallel_group', 'judge'].includes(type) ? { role: 'worker' } : {};
  return harness({ it: { type, ...role, config }, done: 'end' }, 'it>done', rest);
};
const ending = ({ errors, run }) => {
  expect(errors.filter(({ code }) => code !== 'case.unmet')).toEqual([]);
  return run.error?.code ?? run.output;
};
const outcome = (document, stub, rest = {}) => ending(play(document, { it: stub }, rest));
const problems = ({ errors }) => errors.map(({ code, path }) => `${code} ${path.replace('cases[0].', '')}`);

const council = (vote = {}, debate = {}) => {
  const seat = (type, config) => ({
    type,
    role: 'worker',
    config: { deliberation_key: 'it', min_instances: 3, ...config },
  });
  return harness({ talk: seat('debate', debate), it: seat('vote', vote), done: 'end' }, 'talk>it it>done');
};
const talk = { proposals: ['red', { title: 'green', summary: 'The colour of grass.' }] };
const watching = (config) =>
  harness(
    {
      write: 'task',
      open: { type: 'pull_request', config: { title: 'Mend it' } },
      it: { type: 'watch_pull_request', config },
      done: { type: 'end', config: { output: 'steps.it.output' } },
    },
    'write>open open>it it>done',
  );

describe('stubs', () => {
  test('a failure is final, unless it is retryable and so uses every attempt', () => {
    const failing = { fail: 'boom', usage: { cost_usd: 1 } };
    expect(play(only('agent_task'), { it: failing }).run).toMatchObject({
      error: { code: 'work.failed', message: 'boom' },
      usage: { cost_usd: 1 },
    });
    const patient = only('agent_task', {}, { policies: { retry: { max_attempts: 4, backoff_sec: 3600 } } });
    expect(play(patient, { it: { ...failing, retryable: true } }).run).toMatchObject({
      error: { code: 'work.attempts_exhausted' },
      usage: { cost_usd: 4 },
    });
  });

  test.each([
    ['agent_task', {}, {}, 'work.attempts_exhausted'],
    ['human_gate', {}, { decision: 'approve' }, 'approval.expired'],
    ['wait', { signal: 'go' }, {}, 'wait.expired'],
  ])('%s takes an answer until its time limit, and none at it', (type, config, stub, code) => {
    const document = only(type, { ...config, timeout_sec: 60 });
    expect(play(document, { it: { ...stub, after_sec: 59.999 } }).errors).toEqual([]);
    expect(outcome(document, { ...stub, after_sec: 60 })).toBe(code);
    expect(outcome(document, { expire: true })).toBe(code);
  });

  test('the time that agents take counts towards max_duration_sec, and that of people does not', () => {
    const rest = { budget: { max_duration_sec: 100 } };
    expect(outcome(only('agent_task'), { after_sec: 101 }, rest)).toBe('budget.exceeded');
    expect(play(only('human_gate'), { it: { decision: 'approve', after_sec: 101 } }, rest).errors).toEqual(
      [],
    );
  });

  test('after_sec decides a race, here against a time that the input gives', () => {
    const end = (output) => ({ type: 'end', config: { output } });
    const nodes = {
      fork: 'parallel_group',
      work: 'task',
      alarm: { type: 'wait', config: { until: 'input.by' } },
      made: end('"made"'),
      missed: end('"missed"'),
    };
    const document = harness(nodes, 'fork>work fork>alarm work>made alarm>missed');
    const rest = { input: { by: '2031-05-01T13:00:00Z' }, started_at: '2031-05-01T12:00:00Z' };
    expect(ending(play(document, { work: { after_sec: 3599 } }, rest))).toBe('made');
    expect(ending(play(document, { work: { after_sec: 3601 } }, rest))).toBe('missed');
  });

  test('a gate gets as many approvers as it needs, also those that come only with its escalation', () => {
    const gate = (config) => only('human_gate', { min_approvals: 2, allow_requester: false, ...config });
    const approve = { decision: 'approve' };
    expect(outcome(gate({ approvers: ['group:sre'] }), approve)).toMatchObject({ decided_by: 'approver-2' });
    const listed = gate({ approvers: ['ada', 'bob'] });
    expect(outcome(listed, { ...approve, decided_by: 'ada' })).toMatchObject({ decided_by: 'ada' });
    const escalating = gate({ approvers: ['ada'], escalate: { after_sec: 900, add: ['bob'] } });
    expect(outcome(escalating, approve)).toMatchObject({ decided_by: 'bob' });
  });

  test('a list of lists goes by pass and then by element', () => {
    const nodes = {
      it: { type: 'parallel_group', role: 'worker', config: { for_each: '[1, 2]' } },
      again: { type: 'loop', config: { until: 'iteration == 2', max_iterations: 2 } },
      done: 'end',
    };
    const stubs = [1, 3].map((first) => [{ output: { n: first } }, { output: { n: first + 1 } }]);
    expect(outcome(harness(nodes, 'it>again again>it:repeat again>done'), stubs).results).toEqual([
      { n: 3 },
      { n: 4 },
    ]);
  });

  test('a vote is counted by its own rule', () => {
    const vote = (config, it) => ending(play(council(config), { talk, it }));
    expect(vote({}, { votes: ['green', 'red', 'green'] }).winner.title).toBe('green');
    expect(vote({ rule: 'unanimous' }, { votes: ['green', 'red', 'green'] })).toBe('vote.undecided');
    expect(vote({}, { votes: ['green', 'red', []] })).toBe('vote.undecided');
    expect(vote({ deadline_sec: 60 }, { expire: true })).toBe('vote.no_quorum');
    expect(vote({ self_vote: false }, { winner: 'red' }).standings[0]).toMatchObject({
      summary: 'red',
      count: 2,
    });
  });

  test('a call is tried as often as on a server, and has the same time limit', () => {
    const call = (config = {}) => only('http', { connection: 'api', timeout_sec: 5, ...config });
    expect(outcome(call(), { output: { body: [1] } })).toEqual({ status: 200, body: [1] });
    expect(outcome(call({ check: false }), { output: { status: 404 } })).toEqual({ status: 404, body: null });
    for (const it of [{ output: { status: 503 } }, { fail: 'No route.' }, { after_sec: 5 }])
      expect(play(call(), { it }).run.error).toMatchObject({ code: 'http.failed', details: { attempts: 3 } });
  });

  test('a watch ends with its event, expires or fails', () => {
    const watch = (it) => ending(play(watching({ timeout_sec: 60 }), { write: {}, open: {}, it }));
    expect(watch({ output: { event: 'checks_failed', checks: [{ name: 'lint' }] } })).toEqual({
      event: 'checks_failed',
      url: 'https://forge.example/project/pulls/1',
      checks: [{ name: 'lint', state: 'failed', summary: '', url: null }],
      comments: [],
    });
    expect(watch({ expire: true })).toBe('wait.expired');
    expect(watch({ output: { event: 'merged' }, after_sec: 60 })).toBe('wait.expired');
    expect(watch({ fail: 'Gone.', code: 'forge.not_found' })).toBe('forge.not_found');
    expect(ending(play(watching({}), { write: {}, open: { fail: 'No.' } }))).toBe('forge.refused');
  });

  test('a gate is shown the files that parallel branches have changed', () => {
    const writer = { executor: { agent: 'claude', mode: 'workspace-write' } };
    const nodes = { fork: 'parallel_group', a: 'task', b: 'task', it: 'human_gate', done: 'end' };
    const document = harness(nodes, 'fork>a fork>b a>it b>it it>done', { roles: { worker: writer } });
    const steps = {
      a: { changed_files: ['a.ts'] },
      b: { changed_files: ['b.ts'] },
      it: { decision: 'approve' },
    };
    expect(JSON.stringify(ending(play(document, steps)))).toContain('"changed_files":["a.ts","b.ts"]');
  });

  test('a plan is confirmed, rejected or refused by the board', () => {
    const document = harness({ plan: 'task', it: 'create_flow_nodes', done: 'end' }, 'plan>it it>done');
    const plan = { output: { flow_nodes: [{ title: 'One' }, { title: 'Two' }] } };
    const apply = (it) => ending(play(document, { plan, it }));
    expect(apply({ decision: 'approve' }).node_ids).toHaveLength(2);
    expect(apply({ decision: 'reject' })).toBe('approval.rejected');
    expect(apply({ fail: 'The board has no such node.' })).toBe('task_plan.invalid');
  });

  test('a case gives the same result each time', () => {
    const [first, second] = [1, 2].map(() => play(council(), { talk, it: { winner: 'red' } }).run);
    expect(first).toEqual(second);
  });
});

describe('children', () => {
  const parent = only('child_run', { harness: 'child@2', input: '{"n": input.n}' });
  const child = {
    ...only('agent_task'),
    key: 'child',
    input_schema: { type: 'object', properties: { n: { type: 'number' } } },
    output_schema: { type: 'object', required: ['text'] },
  };
  const withChild = (it, n = 1) => play(parent, it ? { it } : {}, { input: { n } }, [child]);

  test('a child runs with stubs of its own, and its edges and its spending count', () => {
    const { run, taken } = withChild({ steps: { it: { output: { text: 'hi' }, usage: { cost_usd: 2 } } } });
    expect(run).toMatchObject({ output: { output: { text: 'hi' } }, usage: { work_items: 1, cost_usd: 2 } });
    expect([...taken.keys()].map(({ key }) => key)).toEqual(['test', 'child']);
  });

  test("a stubbed child is held to its harness's schemas, if that is at hand", () => {
    expect(problems(withChild({ output: {} }))).toEqual([
      expect.stringMatching(/^case.stub_invalid steps.it.output/),
    ]);
    expect(ending(withChild({ output: { text: 'hi' } }, 'one'))).toBe('child.failed');
    expect(outcome(parent, { output: 7 }, { input: { n: 1 } })).toMatchObject({ output: 7 });
  });

  test("a child's missing stub is looked for under its parent's", () => {
    expect(problems(withChild(undefined))).toEqual(['case.stub_missing steps.it.steps']);
  });

  test('a harness that starts itself is not played for ever', () => {
    const looping = only('child_run', { harness: 'test' });
    expect(play(looping, {}, {}, [looping]).errors[0].message).toBe('A server would not start test > test.');
  });

  test('a step that loses a race cancels its children', () => {
    const nodes = {
      head: 'parallel_group',
      real: { type: 'child_run', config: { harness: 'child' } },
      stubbed: { type: 'child_run', config: { harness: 'other' } },
      quick: 'task',
      again: { type: 'loop', config: { max_iterations: 1 } },
      later: 'task',
      done: 'end',
    };
    const edges = 'head>real head>stubbed head>quick real>again stubbed>again quick>again again>head:repeat';
    const slow = { output: { text: 'late' }, after_sec: 100, usage: { cost_usd: 1 } };
    const steps = {
      real: { steps: { it: slow } },
      stubbed: slow,
      quick: { fail: 'Stop.', after_sec: 1 },
      later: { after_sec: 1000 },
    };
    const { errors, run } = play(harness(nodes, `${edges} quick>later:failed later>done`), steps, {}, [
      child,
    ]);
    expect(errors).toEqual([]);
    expect(run.usage.cost_usd).toBe(0);
  });
});

describe('mistakes', () => {
  const texts = only(
    'agent_task',
    {},
    { roles: { worker: { output_schema: { properties: { 'a/b': { type: 'string' } } } } } },
  );
  const fanOut = only('parallel_group', { for_each: '[1, 2]' });

  test.each([
    ['no stub', only('agent_task'), {}, 'case.stub_missing steps'],
    ['too few elements', fanOut, { it: [{}] }, 'case.stub_missing steps.it'],
    ['an empty list', only('review'), { it: [] }, 'case.stub_missing steps.it'],
    ['an unknown node', only('agent_task'), { ti: {} }, 'case.stub_invalid steps.ti'],
    [
      'a node that waits for nobody',
      only('wait', { duration_sec: 1 }),
      { it: {} },
      'case.stub_invalid steps.it',
    ],
    [
      'an output in place of a stub',
      only('agent_task'),
      { it: { text: 'hi' } },
      'case.stub_invalid steps.it.text',
    ],
    ['a word in place of a stub', only('human_gate'), { it: 'approve' }, 'case.stub_invalid steps.it'],
    ['a list of lists without for_each', only('agent_task'), { it: [[{}]] }, 'case.stub_invalid steps.it[0]'],
    ['passes and elements mixed', fanOut, { it: [[{}], {}] }, 'document.invalid_value steps.it[1]'],
    ['a broken schema', texts, { it: { output: { 'a/b': 1 } } }, 'case.stub_invalid steps.it.output["a/b"]'],
    ['no verdict', only('review'), { it: {} }, expect.stringMatching(/^case.stub_invalid steps.it.output/)],
    [
      'an output beside a failure',
      only('agent_task'),
      { it: { output: {}, fail: 'x' } },
      'case.stub_invalid steps.it.fail',
    ],
    ['no time limit', only('human_gate'), { it: { expire: true } }, 'case.stub_invalid steps.it.expire'],
    ['no decision', only('human_gate'), { it: {} }, 'case.stub_invalid steps.it'],
    [
      'no option',
      only('human_gate', { options: ['a'] }),
      { it: { decision: 'approve' } },
      'case.stub_invalid steps.it',
    ],
    [
      'an unknown proposal',
      council(),
      { talk, it: { votes: ['red', 'gren'] } },
      'case.stub_invalid steps.it.votes[1]',
    ],
    [
      'a vote for oneself',
      council({ self_vote: false }),
      { talk, it: { votes: ['red'] } },
      'case.stub_invalid steps.it.votes[0]',
    ],
    [
      'too many votes',
      council(),
      { talk, it: { votes: [[], [], [], []] } },
      'case.stub_invalid steps.it.votes',
    ],
    [
      'an event that is not awaited',
      watching({}),
      { it: { output: { event: 'approved' } } },
      'case.stub_invalid steps.it.output.event',
    ],
    [
      'steps for a child that is not at hand',
      only('child_run', { harness: 'x' }),
      { it: { steps: {} } },
      'case.stub_invalid steps.it.steps',
    ],
    [
      'changes without a workspace',
      only('agent_task'),
      { it: { changed_files: ['a'] } },
      'case.stub_invalid steps.it.changed_files',
    ],
  ])('%s fails the case, at its place', (_what, document, steps, problem) => {
    expect(problems(play(document, steps))).toEqual([problem]);
  });

  test('an output in place of a stub is told where it belongs', () => {
    expect(play(only('agent_task'), { it: { text: 'hi' } }).errors).toMatchObject([
      { hint: 'Put the answer under output, as in it: { output: { text: … } }.' },
    ]);
  });

  test('an input that a server would refuse fails the case', () => {
    const document = only('agent_task', {}, { input_schema: { properties: { n: { type: 'number' } } } });
    expect(problems(play(document, { it: {} }, { input: { n: 'one' } }))).toEqual([
      'case.start_refused input.n',
    ]);
  });
});

describe('expectations', () => {
  const document = only('agent_task', { prompt: 'Write about cats.' });
  const unmet = (expected, it = { output: { list: [{ a: 1, b: 2 }], none: null } }) =>
    play(document, { it }, { expect: expected }).errors.map(({ message }) => message);

  test('a map may have more keys, a list no more entries, and null is not nothing', () => {
    expect(unmet({ output: { list: [{ a: 1 }], none: null } })).toEqual([]);
    expect(unmet({ output: { list: [{ a: '1' }], other: null } })).toEqual([
      'output.list[0].a: expected "1", got 1.',
      'output.other: expected null, got nothing.',
    ]);
    expect(unmet({ output: { list: [] } })).toEqual(['output.list: expected [], got [{"a":1,"b":2}].']);
    expect(unmet({ output: null })).toHaveLength(1);
  });

  test('a case that names no ending expects the run to complete', () => {
    expect(unmet({}, { fail: 'boom' })).toEqual(['status: expected "completed", got "failed".']);
    expect(unmet({ error_code: 'work.failed' })).toEqual(['status: expected "failed", got "completed".']);
    expect(unmet({ error_code: 'run.failed' }, { fail: 'boom' })).toEqual([
      'error_code: expected "run.failed", got "work.failed".',
    ]);
  });

  test('visits and prompts are of nodes that exist', () => {
    expect(unmet({ visits: { ti: 0 } })).toEqual(['test has no node "ti".']);
    expect(unmet({ prompts: { it: 'dogs', done: '' } })).toEqual([
      'prompts.it: expected to hold "dogs", got "Write about cats.".',
      'prompts.done: expected to hold "", got nothing.',
    ]);
    expect(unmet({ prompts: { it: ['cats', 'cats'] } })).toHaveLength(1);
  });

  test('of two edges between the same nodes, only the one whose outcome came about is taken', () => {
    const source = harness({ it: 'human_gate', done: 'end' }, 'it>done it>done:rejected');
    const [[root, taken]] = play(source, { it: { decision: 'reject' } }).taken;
    expect(untakenEdges(root, JSON.stringify(source), taken)).toMatchObject([{ path: 'edges[0]', line: 1 }]);
  });
});

test('no run passes its worst case, whatever runs side by side', () => {
  const reserve = { cost_usd: 0.3 };
  const child = {
    ...only('parallel_group', { for_each: '[1, 2, 3]' }),
    key: 'child',
    roles: { worker: { reserve } },
  };
  let atTheBound = 0;
  const property = fc.property(fc.gen(), (gen) => {
    const pick = (count) => gen(fc.nat, { max: count - 1 });
    const document = randomDocument(pick);
    fc.pre(validateHarness(document).valid);
    document.roles.worker = { reserve };
    document.policies.budget = [{}, { max_work_items: 1 + pick(12) }, { max_cost_usd: 1 + pick(4) }][pick(3)];
    const answer = () => ({
      ...(pick(10) === 0 ? { fail: 'boom', retryable: true } : { output: { yes: pick(3) === 0 } }),
      usage: reserve,
      after_sec: pick(4),
    });
    const steps = {};
    for (const [key, node] of Object.entries(document.nodes)) {
      if (node.type === 'human_gate') steps[key] = { decision: 'approve' };
      if (node.role) steps[key] = answer();
      if (!node.config?.for_each || pick(3) === 0) continue;
      const budget = pick(2) ? { budget: { max_work_items: 3, max_cost_usd: 0.9 } } : {};
      document.nodes[key] = {
        type: 'child_run',
        config: { harness: 'child', for_each: node.config.for_each, ...budget },
      };
      steps[key] = { steps: { it: answer() } };
    }
    const result = play(document, steps, {}, [child]);
    ending(result);
    for (const [measure, most] of Object.entries(worstCaseOf(documentOf(document)))) {
      expect(result.run.usage[measure]).toBeLessThanOrEqual(most ?? Number.POSITIVE_INFINITY);
      atTheBound += Number(result.run.usage[measure] === most);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(atTheBound).toBeGreaterThan(0);
});
