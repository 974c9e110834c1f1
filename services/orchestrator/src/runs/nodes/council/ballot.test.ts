import { expect, test } from 'vitest';
import { Council } from '../../../testing/council.ts';
import { expectRefusal } from '../../../testing/scenario.ts';

const voting = (ballot = {}, rest = {}) => new Council({ ballot, ...rest }).proposeAll();

test('a decision keeps its tally, rationales and dissent', () => {
  const council = voting().voteAll({ a: 'B', b: 'B', c: 'C' });
  const [decision] = council.record.decisions;
  expect(decision).toMatchObject({
    outcome: 'decided',
    proposal_id: 'B',
    tally: { A: 0, B: 2, C: 1 },
    dissent: [{ voter: 'c', choices: ['C'], rationale: 'c says so.' }],
  });
  expect(decision.rationales).toHaveLength(3);
  expect(council.view.output).toMatchObject({
    winner: { summary: 'B' },
    tally: decision.tally,
    decision_id: decision.decision_id,
  });
});

test('votes are hidden from everyone until the ballot closes, and a seat may change its own', () => {
  const council = voting().voteAll({ a: 'A' });
  const b = council.seat('b');
  council.vote(b, ['C']);
  council.vote(b, ['A']);
  expect(council.seenBy(b).ballots).toMatchObject([{ status: 'open', votes: [{ choices: ['A'] }] }]);
  expect(council.record.ballots[0].votes).toEqual([]);
  council.complete(b);
  expect(council.voteAll({ c: 'C' }).record.decisions[0].tally).toEqual({ A: 2, B: 0, C: 1 });
});

test("a voter's context holds the proposals once, in its own order", () => {
  const { context } = voting({}, { policies: { context: { sections: ['predecessors', 'all_steps'] } } }).seat(
    'a',
  );
  expect(context).toMatchObject({ deliberation: { rule: 'majority', self_vote: true } });
  expect([context.predecessors, context.all_steps]).toEqual([{}, {}]);
});

test('a bad vote is refused, and the seat can still vote', () => {
  const council = voting({ self_vote: false, rule: 'ranked' });
  const a = council.seat('a');
  expectRefusal(() => council.complete(a), 'vote.missing');
  expectRefusal(() => council.vote(a, ['Z']), 'not_found');
  expectRefusal(() => council.vote(a, ['B', 'B']), 'input.invalid');
  expectRefusal(() => council.vote(a, ['A', 'B']), 'vote.self_vote');
  council.vote(a, ['B', 'A']);
  expect(council.complete(a).run_status).toBe('waiting_for_agent');
});

test('under approval, every listed proposal is a first choice', () => {
  const council = voting({ self_vote: false, rule: 'approval' });
  expectRefusal(() => council.vote(council.seat('a'), ['B', 'A']), 'vote.self_vote');
});

test('abstentions count towards the quorum and not towards the majority', () => {
  const council = voting({ quorum: 3 }).voteAll({ a: '', b: '', c: 'A' });
  expect(council.passesOf('vote')).toEqual(['decided']);
});

test('seats that miss the deadline or run out of attempts are absent', () => {
  const council = voting({ deadline_sec: 10 }).voteAll({ a: 'A' });
  council.fail(council.seat('b'), false);
  council.vote(council.seat('c'), ['A']);
  council.pass(10);
  expect(council.view.error.code).toBe('vote.no_quorum');
  council.retry();
  expect(council.voteAll({ a: 'B', b: 'B', c: 'B' }).view.output.winner.summary).toBe('B');
});

test('a ballot without proposals fails', () => {
  const council = new Council();
  for (const agent of 'abc') council.complete(council.seat(agent), { pass: true });
  expect(council.view.error.code).toBe('vote.no_proposals');
});

test('a tie goes to a judge who wrote none of the proposals, and who must decide', () => {
  const council = voting().voteAll({ a: 'A', b: 'B', c: 'C' });
  expect(council.seat('a')).toBe('not_eligible');
  const judge = council.seat('j');
  expect(judge.context.deliberation.decisions).toMatchObject([{ outcome: 'undecided', proposal_id: null }]);
  expectRefusal(() => council.complete(judge), 'decision.missing');
  expectRefusal(() => council.rule(judge, 'Z'), 'not_found');
  council.rule(judge, 'C', 'Simplest.');
  council.complete(judge);
  expect(council.view.output).toMatchObject({ winner: { summary: 'C' }, rationale: 'Simplest.' });
  expect(council.record.decisions[1]).toMatchObject({ judge: 'j', rule: null, proposal_id: 'C' });
  expect(council.replayedView()).toEqual(council.view);
});

test('allow_authors lets an author judge', () => {
  const council = voting({}, { judge: { allow_authors: true } }).voteAll({ a: 'A', b: 'B', c: 'C' });
  expect(council.seat('a').kind).toBe('judge');
});
