import { hasEnded, isRefusal } from '@synod/contracts';
import { validateHarness } from '@synod/harness';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { randomDocument } from '../../testing/random-graph.ts';
import { Scenario } from '../../testing/scenario.ts';
import { pin } from '../code/hand-in.ts';

const GRAPHS = 300;
const MOST_MOVES = 3000;
const AGENTS = ['ada', 'bob', 'cyd', 'dee', 'eve'];
const RUNNER = { runner: { name: 'r1', offers: ['project:shop', 'commands:shop'] } };

/** The nodes that a walk along these edges reaches, with its start. */
function reach(edges, start, [near, far] = ['from', 'to']) {
  const found = new Set([start]);
  for (const key of found) for (const edge of edges) if (edge[near] === key) found.add(edge[far]);
  return found;
}

const forwardEdges = ({ edges }) => edges.filter(({ on }) => on !== 'repeat');

/** Turns most tasks into reviews, and into nodes that pass on some other node's output. */
function withReviews(document, pick) {
  for (const [key, node] of Object.entries(document.nodes).slice(1)) {
    if (node.type !== 'agent_task') continue;
    const before = [...reach(document.edges, key, ['to', 'from'])].filter(
      (other) => document.nodes[other].role,
    );
    const [read, quoted] = [0, 1].map(() => `steps.${before[pick(before.length)]}.output`);
    const prompt = pick(3) === 0 ? { prompt: `{{ ${quoted} }}` } : {};
    const relay = [
      { type: 'transform', config: { expression: `{"yes": iteration > ${pick(2)}, "of": ${read}}` } },
      { type: 'command', config: { run: ['echo', `{{ ${read} }}`] } },
    ][pick(2)];
    const review = { type: 'review', role: 'worker', config: prompt };
    document.nodes[key] = [node, node, node, review, review, relay][pick(6)];
    if (document.nodes[key] !== review || pick(2) === 0) continue;
    document.nodes[`${key}_relay`] = relay;
    for (const edge of document.edges) if (edge.to === key) edge.to = `${key}_relay`;
    document.edges.push({ from: `${key}_relay`, to: key });
  }
  if (pick(5) === 0) document.policies.context = { sections: ['predecessors', 'all_steps'] };
  return document;
}

/** Agents sign their outputs and change sets, so what a context holds tells whose work it is. */
class Signed extends Scenario {
  made = [];
  held = [];
  /** Change sets that a retry has undone. */
  undone = new Set();

  constructor(
    readonly document,
    readonly pick,
    readonly seen,
  ) {
    super(document, { workspace: { project: 'shop', ref: 'HEAD' } });
    // Code bars its authors from every later review, which would hide a bar that is missing for an output.
    this.writes = pick(2) === 0;
    this.when((run) => pin(run, { commit: 'pinned' }));
  }

  move() {
    const { run, pick } = this;
    this.held = this.held.filter((claim) => [...run.leased].some(({ id }) => id === claim.work_item_id));
    const moves = [
      ...this.open.map((node) => () => this.take(node)),
      ...this.held.map((claim) => () => (pick(10) === 0 ? this.fail(claim, false) : this.finish(claim))),
      ...[...run.pending].map(
        ({ view: { approval_id } }) =>
          () =>
            this.decide(pick(3) ? 'approve' : 'reject', { approval_id }),
      ),
      ...(run.effects.has('continue') ? [() => this.goOn()] : []),
    ];
    expect(moves.length, 'a run that has not ended waits for somebody').toBeGreaterThan(0);
    moves[pick(moves.length)]();
  }

  take(node) {
    const { requirements } = [...this.run.open.values()].find(({ step }) => step.node.key === node);
    let agent_id = AGENTS[this.pick(AGENTS.length)];
    let claim = this.claim({ node, agent_id, ...(requirements.runner && RUNNER) });
    if (claim === 'not_eligible') {
      this.seen.barred++;
      agent_id = `stranger${this.commits.length}`;
      claim = this.claim({ node, agent_id });
    }
    const code = claim.context.workspace.change_sets.map(({ artifact_id }) => artifact_id);
    expect(
      code.filter((id) => this.undone.has(id)),
      `${node} got code that was undone`,
    ).toEqual([]);
    if (claim.kind === 'review') {
      const { all_steps: _byClaimer, ...sameForAll } = claim.context;
      const signersOf = (value) =>
        [...JSON.stringify(value).matchAll(/(\w+)@(\w+)/g)].flatMap(([, signer, at]) =>
          at === node ? [] : signer,
        );
      expect(signersOf(claim.context), `${node} went to an author`).not.toContain(agent_id);
      // Any other author might have come first.
      const barred = requirements.excluded.map((agent) => agent.agent_id);
      expect(
        signersOf(sameForAll).filter((signer) => !barred.includes(signer)),
        `${node} is open to authors`,
      ).toEqual([]);
      this.seen.reviews++;
    }
    this.held.push({ ...claim, agent_id });
  }

  finish(claim) {
    const { kind, node, agent_id, context } = claim;
    const yes = this.pick(2) === 0;
    if (kind === 'join')
      return this.complete(claim, {}, undefined, { diff: { artifact_id: 'whole', tree: 't' } });
    if (kind === 'command')
      return this.complete(claim, {
        yes,
        exit_code: 0,
        passed: this.pick(6) > 0,
        output_tail: context.command[1],
      });
    const change_set = this.writes && this.pick(2) === 0 ? `${agent_id}@code${this.made.length}` : undefined;
    if (change_set) this.made.push({ change_set, node });
    this.complete(claim, { yes, verdict: 'approved', by: `${agent_id}@${node}` }, undefined, { change_set });
  }

  /** Retries from a node that has run, and checks that against the document alone. */
  goBack() {
    const ran = this.run.steps.filter(({ status }) => status !== 'skipped');
    const earlier = ran[this.pick(ran.length)];
    const { key: from_node, loops } = earlier.node;
    const before = {
      steps: this.run.steps.length,
      code: this.view.change_set,
      latest: new Map(this.run.latest),
    };
    try {
      this.retry({ from_node });
    } catch (error) {
      if (!isRefusal(error, 'state.conflict')) throw error;
      expect(this.view.status).toBe('failed');
      return;
    }

    const after = reach(forwardEdges(this.document), from_node);
    const { nodes } = this.events.findLast(({ type }) => type === 'RunRetried');
    // From inside a loop, what its further passes may lead to comes after the node too.
    const atMost = loops.length > 0 ? reach(this.document.edges, from_node) : after;
    expect([...after].filter((key) => !nodes.includes(key))).toEqual([]);
    expect(nodes.filter((key) => !atMost.has(key))).toEqual([]);
    for (const key of after)
      expect(this.run.latest.get(key)?.number ?? Infinity).toBeGreaterThan(before.steps);

    const outsideLoops = ({ node }) => this.run.harness.nodes.get(node).loops.length === 0;
    for (const { change_set, node } of this.made) {
      if (after.has(node) && (loops.length === 0 || outsideLoops({ node }))) this.undone.add(change_set);
      else if (!atMost.has(node) && before.latest.get(node)?.status === 'completed' && outsideLoops({ node }))
        expect(this.view.change_set.includes(change_set)).toBe(before.code.includes(change_set));
    }
    expect(this.view.change_set.filter((id) => this.undone.has(id))).toEqual([]);
    if (loops.length === 0) {
      const [first, again] = [
        ran.findLast(({ node }) => node.key === from_node),
        this.run.steps.slice(before.steps).find(({ node }) => node.key === from_node),
      ];
      // An end waits until all else that is ready has begun, and another may win.
      if (first.node.type !== 'end') expect(again.heads).toEqual(first.heads);
    }
    this.seen[loops.length > 0 ? 'fromInsideLoop' : 'fromOutsideLoops']++;
    this.seen.undidCode += Number(before.code.length > this.view.change_set.length);
    this.seen.keptCode += Number(this.view.change_set.length > 0);
  }

  /** Only a loop or a retry that names it gives a finished node another turn. */
  expectNothingElseRanAgain() {
    const finished = new Set();
    for (const { type, node, next, outcome, nodes = [] } of this.events) {
      if (type === 'StepStarted' || type === 'StepSkipped')
        expect(finished.has(node), `${node} ran again`).toBe(false);
      if (type === 'StepSkipped' || next?.length > 0) finished.add(node);
      for (const key of outcome === 'repeat' ? this.run.harness.loops.get(node).body : nodes)
        finished.delete(key);
    }
  }
}

test('in a random graph no review goes to an author of what it sees, and from_node runs exactly what follows, with its code', () => {
  const seen = {
    reviews: 0,
    barred: 0,
    fromInsideLoop: 0,
    fromOutsideLoops: 0,
    undidCode: 0,
    keptCode: 0,
    mended: 0,
  };
  fc.assert(
    fc.property(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat(1_000_000)))), (numbers) => {
      const pick = (count) => numbers.next().value % count;
      const document = withReviews(randomDocument(pick), pick);
      if (!validateHarness(document).valid) return;

      const run = new Signed(document, pick, seen);
      for (let moves = 0, retries = 3; ; moves++) {
        expect(moves).toBeLessThan(MOST_MOVES);
        if (!hasEnded(run.run.status)) run.move();
        else if (run.run.status === 'failed' && retries-- > 0) run.goBack();
        else break;
      }
      run.expectNothingElseRanAgain();
      expect(run.replayedView()).toEqual(run.view);
      seen.mended += Number(run.view.status === 'completed' && run.run.retries.length > 0);
    }),
    { seed: 20261230, numRuns: GRAPHS },
  );
  // The generator must keep reaching the hard cases, or the property says little.
  for (const [kind, count] of Object.entries(seen)) expect(count, kind).toBeGreaterThan(30);
});
