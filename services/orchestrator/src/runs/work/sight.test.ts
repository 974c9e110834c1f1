import { describe, expect, test } from 'vitest';
import { Council, councilHarness } from '../../testing/council.ts';
import { harness, Scenario } from '../../testing/scenario.ts';
import { demandWait, waitsOf } from '../views/waiting-on.ts';

const review = (config = {}) => ({ type: 'review', role: 'worker', config });
const loop = (until) => ({ type: 'loop', config: { until, max_iterations: 3 } });
const ada = { agent_id: 'ada' };
const bob = { agent_id: 'bob' };

describe('a review is barred to the author of', () => {
  const drafted = (between, config = {}, rest = {}) => {
    const run = new Scenario(
      harness(
        { draft: 'task', between, review: review(config), done: 'end' },
        'draft>between between>review review>done',
        rest,
      ),
    );
    run.work('draft', { text: 'Mine.' }, ada);
    if (between === 'task') run.work('between');
    if (between === 'human_gate') run.decide('approve');
    return run;
  };

  test.each([
    ['what a transform hands on', { type: 'transform', config: { expression: 'steps.draft.output.text' } }],
    ['what a gate let pass', 'human_gate'],
    ['what its prompt quotes', 'task', { prompt: '{{ steps.draft.output }}' }],
    ['any step that its prompt may quote', 'task', { prompt: '{{ steps["dr" + "aft"].output }}' }],
    ['what its context policy shows', 'task', {}, { policies: { context: { sections: ['all_steps'] } } }],
  ])('%s', (_name, ...graph) => {
    const run = drafted(...graph);
    expect([run.claim(ada), run.claim(bob).node]).toEqual(['not_eligible', 'review']);
  });

  test("what a transform fetches from before another agent's step", () => {
    const copy = { type: 'transform', config: { expression: 'steps.draft.output' } };
    const nodes = { draft: 'task', aside: 'task', copy, review: review(), done: 'end' };
    const run = new Scenario(harness(nodes, 'draft>aside aside>copy copy>review review>done'));
    run.work('draft', {}, ada);
    run.work('aside');
    expect(run.claim(ada)).toBe('not_eligible');
  });

  test('nothing that another agent has reworked, and the run says whom it waits for', () => {
    expect(drafted('task').claim(ada).node).toBe('review');
    const run = drafted('human_gate');
    const [demand] = waitsOf(run.run, run.nowMs).demands;
    for (const claimers of [[], [{ principal: 'fleet', ...ada, capabilities: [] }]])
      expect(demandWait(demand, claimers).message).toContain(
        'the work of ada, so it takes a claim with another agent_id',
      );
  });

  test('the proposal that won, although it cast no vote', () => {
    const document = councilHarness({ debate: { max_rounds: 1 } });
    document.nodes.review = { type: 'review', role: 'chair' };
    document.edges = [
      ...document.edges.map((edge) => (edge.to === 'done' ? { ...edge, to: 'review' } : edge)),
      { from: 'review', to: 'done' },
    ];
    const council = new Council({}, document).proposeAll().voteAll({ x: 'A', y: 'A', z: 'B' });
    expect([council.seat('a'), council.seat('x'), council.seat('q').node]).toEqual([
      'not_eligible',
      'not_eligible',
      'review',
    ]);
  });
});

test('one agent may review every pass of a loop, although it is shown its own last verdict', () => {
  const nodes = {
    plan: 'task',
    draft: 'task',
    review: review({ prompt: 'You said {{ steps.review.output }}.' }),
    again: loop('steps.review.output.verdict == "approved"'),
    done: 'end',
  };
  const run = new Scenario(
    harness(nodes, 'plan>draft draft>review review>again again>draft:repeat again>done'),
  );
  run.work('plan');
  for (const verdict of ['changes_requested', 'approved']) {
    run.work('draft', {}, ada);
    run.work('review', { verdict }, bob);
  }
  expect(run.view.status).toBe('completed');
});

test("in a loop's second pass, each branch of a fork at its head sees its own draft and the verdict", () => {
  const nodes = {
    plan: 'task',
    fork: 'parallel_group',
    left: 'task',
    right: 'task',
    check: 'task',
    again: loop('false'),
    done: 'end',
  };
  const run = new Scenario(
    harness(
      nodes,
      'plan>fork fork>left fork>right left>check right>check check>again again>fork:repeat again>done',
    ),
  );
  for (const node of ['plan', 'left', 'right', 'check']) run.work(node, { by: node });
  const seen = ['left', 'right', 'check'].map((node) =>
    Object.keys(run.work(node).context.predecessors).sort(),
  );
  expect(seen).toEqual([
    ['check', 'left', 'plan'],
    ['check', 'plan', 'right'],
    ['left', 'right'],
  ]);
});

test("voters and the judge see what the debate's seats saw, and the tally names its proposals", () => {
  const document = councilHarness({
    debate: { max_rounds: 1, prompt: 'Why is {{ steps.look.output.found }}?' },
  });
  document.nodes.look = { type: 'agent_task', role: 'chair' };
  document.edges.push({ from: 'look', to: 'debate' });
  const council = new Council({}, document);
  council.work('look', { found: 'it slow' });
  const contexts = [];
  council.proposeAll().round('abc', (seat, agent) => {
    contexts.push(seat.context);
    council.vote(seat, [{ a: 'B', b: 'C', c: 'A' }[agent]]);
  });
  const judge = council.seat('j').context;
  for (const context of [...contexts, judge])
    expect(context).toMatchObject({
      predecessors: { look: { found: 'it slow' } },
      deliberation: { question: 'Why is it slow?' },
    });
  expect(judge.predecessors.vote.standings).toEqual(
    [...'ABC'].map((id) => ({ proposal_id: id, title: null, summary: id, count: 1 })),
  );
});
