import { expect, test } from 'vitest';
import { Council } from '../../../testing/council.ts';
import { expectRefusal, harness } from '../../../testing/scenario.ts';

const idsOf = ({ proposals }) => proposals.map(({ proposal_id }) => proposal_id);
const twoRounds = { debate: { max_rounds: 2 } };

test('a seat hears nothing of its own round but itself, not even from a completed seat', () => {
  const council = new Council();
  council.round('a', (seat) => council.propose(seat, 'A'));
  const b = council.seat('b');
  council.propose(b, 'B');
  expect(idsOf(council.seenBy(b))).toEqual(['B']);
  expectRefusal(() => council.say(b, 'criticise', { proposal_id: 'A', body: 'No.' }), 'not_found');
  expect(idsOf(council.record)).toEqual(['A']);
});

test('two deliberations share nothing, in one run or in two', () => {
  const debate = (deliberation_key) => ({ type: 'debate', role: 'worker', config: { deliberation_key } });
  const nodes = { first: debate('d'), second: debate('e'), done: 'end' };
  const document = harness(nodes, 'first>second second>done');
  const [one, other] = [new Council({}, document), new Council({}, document)];
  one.round('a', (seat) => one.propose(seat, 'A'));
  other.round('a', (seat) => other.propose(seat, 'B'));
  expect([idsOf(one.record), idsOf(other.record)]).toEqual([['A'], ['B']]);

  const second = one.seat('a');
  expect(idsOf(one.seenBy(second))).toEqual([]);
  expectRefusal(() => one.say(second, 'criticise', { proposal_id: 'A', body: 'No.' }), 'not_found');
});

test('what an attempt said is forgotten when it expires, fails or is released', () => {
  const council = new Council();
  const seats = ['a', 'b', 'c'].map((agent) => council.seat(agent, { lease_sec: 1 }));
  for (const [index, seat] of seats.entries()) council.propose(seat, `lost-${index}`);
  council.fail(seats[0]);
  council.release(seats[1]);
  council.pass(2);
  expect(idsOf(council.proposeAll().record)).toEqual(['A', 'B', 'C']);
});

test('a seat is not told the words with which another agent failed in it', () => {
  const council = new Council();
  council.fail(council.seat('a'));
  expect(JSON.stringify(council.seat('b').context)).not.toContain('It broke.');
});

test('an agent holds one seat of a round, and under distinct_by principal so does a token', () => {
  const council = new Council();
  const a = council.seat('a');
  expect(council.seat('a')).toBe('already_seated');
  council.complete(a, { pass: true });
  expect(council.seat('a')).toBe('already_seated');

  const strict = new Council({ role: { distinct_by: 'principal' } });
  strict.seat('a');
  expect(strict.seat('b')).toBe('already_seated');
  expect(strict.seat('a', { principal: 'other' }).claimed).toBe(true);
});

test('a seat with no proposal in sight must propose or pass', () => {
  const council = new Council(twoRounds);
  const a = council.seat('a');
  expectRefusal(() => council.complete(a), 'proposal.missing');
  council.complete(a, { pass: true });
  council.round('bc', (seat, agent) => council.propose(seat, agent));
  expect(council.complete(council.seat('a')).run_status).toBe('waiting_for_agent');
});

test('an author keeps its label and its proposal across rounds, and each seat has its own order', () => {
  const council = new Council(twoRounds).proposeAll();
  const views = [...'cab'].map((agent) => council.seat(agent).context.deliberation);
  for (const [index, { you, proposals }] of views.entries()) {
    expect(proposals.filter(({ mine }) => mine)).toMatchObject([{ proposal_id: 'CAB'[index], author: you }]);
    expect(you).toMatch(/^member-/);
  }
  expect(new Set(views.map((view) => idsOf(view)[0])).size).toBe(3);
});

test('anonymous: false shows agent ids', () => {
  const council = new Council({ debate: { max_rounds: 2, anonymous: false } }).proposeAll();
  const { you, proposals } = council.seat('b').context.deliberation;
  expect([you, ...proposals.map(({ author }) => author).sort()]).toEqual(['b', 'a', 'b', 'c']);
});

test('only an author revises or withdraws, and a withdrawn proposal is not voted on', () => {
  const council = new Council(twoRounds).proposeAll();
  council.round('abc', (seat, agent) => {
    if (agent === 'a') council.say(seat, 'revise', { proposal_id: 'A', body: 'More.' });
    if (agent === 'b') for (const _ of [1, 2]) council.say(seat, 'withdraw', { proposal_id: 'B' });
    if (agent === 'c')
      expectRefusal(() => council.say(seat, 'withdraw', { proposal_id: 'A' }), 'auth.forbidden');
  });
  expect(council.record.proposals).toMatchObject([
    { summary: 'A', body: 'More.', revision: 2 },
    { withdrawn: true },
    {},
  ]);
  expect(idsOf(council.seat('a').context.deliberation).sort()).toEqual(['A', 'C']);
});

test("a claim's status follows from the evidence that the reader may see", () => {
  const council = new Council(twoRounds);
  council.round('abc', (seat, agent) => {
    council.propose(seat, agent);
    council.say(seat, 'claim', { proposal_id: agent, statement: 'It scales.' }, `claim-${agent}`);
  });
  const give = (seat, claim_id, stance) =>
    council.say(seat, 'giveEvidence', { claim_id, stance, summary: 'See.' });
  const statuses = ({ proposals }) =>
    proposals.toSorted((x, y) => x.summary.localeCompare(y.summary)).map(({ claims }) => claims[0].status);
  council.round('a', (seat) => give(seat, 'claim-a', 'supports'));
  council.round('b', (seat) => {
    give(seat, 'claim-a', 'contradicts');
    give(seat, 'claim-b', 'supports');
    expect(statuses(council.seenBy(seat))).toEqual(['contradicted', 'supported', 'unverified']);
  });
  expect(statuses(council.record)).toEqual(['disputed', 'supported', 'unverified']);
});

test('anyone answers a critique, and only its critic resolves it', () => {
  const council = new Council({ debate: { max_rounds: 3 } }).proposeAll();
  council.round('abc', (seat, agent) => {
    if (agent === 'b')
      council.say(seat, 'criticise', { proposal_id: 'A', body: 'Slow.', severity: 'major' }, 'k');
  });
  council.round('ab', (seat, agent) => {
    const respond = (resolve) => council.say(seat, 'respond', { critique_id: 'k', body: agent, resolve });
    if (agent === 'a') expectRefusal(() => respond(true), 'auth.forbidden');
    respond(agent === 'b');
  });
  expect(council.record.proposals[0].critiques).toMatchObject([
    { resolved: true, responses: [{ body: 'a' }, { body: 'b' }] },
  ]);
});

test('a debate stops early when a later round adds nothing', () => {
  const council = new Council({ debate: { max_rounds: 5 } }).proposeAll().round('abc');
  expect(council.open).toEqual(['vote', 'vote', 'vote']);
  expect(council.view.usage.rounds).toBe(2);
  expect(idsOf(council.view.steps[0].output)).toEqual(['A', 'B', 'C']);
});

test('a deadline closes a round with the seats that have completed', () => {
  const council = new Council({ debate: { deadline_sec: 30 } });
  council.round('a', (seat) => council.propose(seat, 'A'));
  const late = council.seat('b');
  council.propose(late, 'B');
  council.pass(30);
  expectRefusal(() => council.complete(late), 'lease.lost');
  expect(idsOf(council.seat('c').context.deliberation)).toEqual(['A']);
});

test('a round that nobody completed fails the step, and a retry holds that round again', () => {
  const council = new Council({ debate: { deadline_sec: 30, max_rounds: 2 } }).proposeAll();
  council.pass(30);
  expect(council.view.error.code).toBe('debate.no_seats');
  council.retry();
  expect(council.seat('a')).toMatchObject({ round: 2 });
  expect(council.replayedView()).toEqual(council.view);
});

test('a seat that says too much is refused and can still complete', () => {
  const council = new Council();
  const a = council.seat('a');
  for (let count = 0; count < 100; count++) council.propose(a, `P${count}`);
  expectRefusal(() => council.propose(a, 'one more'), 'limit.exceeded', { limit: 'proposals' });
  const criticise = () => council.say(a, 'criticise', { proposal_id: 'P0', body: 'x'.repeat(100_000) });
  expectRefusal(() => Array.from({ length: 30 }, criticise), 'limit.exceeded', {
    limit: 'deliberation_bytes',
  });
  expect(council.complete(a).run_status).toBe('waiting_for_agent');
});
