import { failureCodes, hasEnded } from '@synod/contracts';
import { validateHarness } from '@synod/harness';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { randomDocument } from '../../testing/random-graph.ts';
import { Scenario } from '../../testing/scenario.ts';

const GRAPHS = 600;
const MOST_MOVES = 2000;

/** One thing that an agent, a person or the clock could do next. */
function move(scenario, held, pick) {
  const { run } = scenario;
  const current = held.filter((claim) => [...run.leased].some(({ id }) => id === claim.work_item_id));
  const moves = [
    ...scenario.open.map((node) => () => held.push(scenario.claim({ node }))),
    ...current.map((claim) => () => {
      held.splice(held.indexOf(claim), 1);
      if (pick(12) === 0) scenario.fail(claim, pick(2) === 0);
      else scenario.complete(claim, { yes: pick(2) === 0 });
    }),
    ...[...run.pending].map(
      ({ view: { approval_id } }) =>
        () =>
          scenario.decide(pick(4) ? 'approve' : 'reject', { approval_id }),
    ),
  ];
  expect(moves.length, 'a run that has not ended waits for somebody').toBeGreaterThan(0);
  moves[pick(moves.length)]();
}

/** Judged from the events alone: between two turns of a node, a loop around it repeated, or the run was retried. */
function expectOneTurnAnIteration({ events, run }) {
  const hadTurn = new Set();
  const running = new Set();
  for (const event of events) {
    if (event.type === 'StepStarted' || event.type === 'StepSkipped') {
      expect(hadTurn.has(event.node) && !event.retry_of, `${event.node} had a second turn`).toBe(false);
      const waitsFor = run.harness.nodes.get(event.node).incoming.map(({ from }) => from);
      expect(
        waitsFor.filter((node) => running.has(node)),
        `${event.node} began early`,
      ).toEqual([]);
      hadTurn.add(event.node);
    }
    if (event.type === 'StepStarted') running.add(event.node);
    if (['StepCompleted', 'StepFailed', 'StepCancelled'].includes(event.type)) running.delete(event.node);
    if (event.type === 'RunRetried') for (const node of event.nodes ?? []) hadTurn.delete(node);
    if (event.outcome === 'repeat')
      for (const node of run.harness.loops.get(event.node).body) hadTurn.delete(node);
  }
  expect([...running]).toEqual([]);
}

test('a random valid graph ends under any outcomes in any order, and no node runs twice in an iteration', () => {
  const seen = { valid: 0, repeats: 0, nested: 0, breaks: 0, completed: 0, retried: 0 };
  fc.assert(
    fc.property(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat(1_000_000)))), (numbers) => {
      const pick = (count) => numbers.next().value % count;
      const document = randomDocument(pick);
      if (!validateHarness(document).valid) return;

      const scenario = new Scenario(document);
      const held = [];
      for (let moves = 0, retries = pick(3); ; moves++) {
        expect(moves).toBeLessThan(MOST_MOVES);
        const { status, unrouted } = scenario.run;
        if (!hasEnded(status)) move(scenario, held, pick);
        else if (unrouted && unrouted.node.type !== 'end' && retries-- > 0) scenario.retry();
        else break;
      }

      const { run, view, events } = scenario;
      if (view.status !== 'completed') expect(Object.keys(failureCodes)).toContain(view.error.code);
      expect([run.open.size, run.leased.size, run.pending.size]).toEqual([0, 0, 0]);
      expectOneTurnAnIteration(scenario);
      expect(scenario.replayedView()).toEqual(view);

      const tookBreak = ({ node, outcome }) =>
        node.outgoing.some((edge) => edge.on === outcome && edge.leaves.some(({ key }) => key !== node.key));
      seen.valid++;
      seen.completed += Number(view.status === 'completed');
      seen.repeats += Number(events.some(({ outcome }) => outcome === 'repeat'));
      seen.nested += Number(
        run.steps.some(({ node, outcome }) => outcome === 'repeat' && node.loops.length > 1),
      );
      seen.breaks += Number(run.steps.some(tookBreak));
      seen.retried += Number(events.some(({ type }) => type === 'RunRetried'));
    }),
    { seed: 20261225, numRuns: GRAPHS },
  );
  // The generator must keep reaching the hard cases, or the property says little.
  for (const [kind, count] of Object.entries(seen)) expect(count, kind).toBeGreaterThan(30);
});
