import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Council } from '../../../testing/council.ts';
import { proposalOrder } from './proposal-order.ts';
import { countVotes } from './vote-rules.ts';

const RULES = ['plurality', 'majority', 'supermajority', 'unanimous', 'approval', 'ranked'];
const settings = { seed: 20, numRuns: 400 };

const elections = fc.integer({ min: 1, max: 5 }).chain((size) => {
  const ids = [...'ABCDE'].slice(0, size);
  return fc.record({
    ids: fc.constant(ids),
    votes: fc.array(fc.shuffledSubarray(ids, { minLength: 1 }), { maxLength: 9 }),
  });
});

/** Schulze by its definition: try every path. */
function schulzeWinners(ids, votes) {
  const rank = (vote, id) => (vote.includes(id) ? vote.indexOf(id) : ids.length);
  const prefer = (a, b) => votes.filter((vote) => rank(vote, a) < rank(vote, b)).length;
  const link = (a, b) => (prefer(a, b) > prefer(b, a) ? prefer(a, b) : 0);
  const strength = (from, to, others) =>
    Math.max(
      link(from, to),
      ...others.map((via) =>
        Math.min(
          link(from, via),
          strength(
            via,
            to,
            others.filter((id) => id !== via),
          ),
        ),
      ),
    );
  const path = (a, b) =>
    strength(
      a,
      b,
      ids.filter((id) => id !== a && id !== b),
    );
  return ids.filter((a) => ids.every((b) => a === b || path(a, b) >= path(b, a)));
}

function referenceWinner(rule, ids, votes) {
  const firsts = (id) => votes.filter(([first]) => first === id).length;
  const listings = (id) => votes.filter((vote) => vote.includes(id)).length;
  const top = (score) => ids.filter((a) => ids.every((b) => score(a) >= score(b)));
  const winners = {
    plurality: () => top(firsts),
    majority: () => ids.filter((id) => firsts(id) > votes.length - firsts(id)),
    supermajority: () => ids.filter((id) => firsts(id) >= 2 * (votes.length - firsts(id))),
    unanimous: () => ids.filter((id) => votes.every(([first]) => first === id)),
    approval: () => top(listings),
    ranked: () => schulzeWinners(ids, votes),
  }[rule]();
  return votes.length > 0 && winners.length === 1 ? winners[0] : null;
}

test.each(RULES)('%s agrees with a plain count, in any order of votes and proposals', (rule) => {
  fc.assert(
    fc.property(elections, fc.gen(), ({ ids, votes }, gen) => {
      const shuffled = (list) => gen(fc.shuffledSubarray, list, { minLength: list.length });
      const count = countVotes({ rule }, ids, votes);
      expect(count.winner).toBe(referenceWinner(rule, ids, votes));
      expect(JSON.stringify(countVotes({ rule }, shuffled(ids), shuffled(votes)))).toBe(
        JSON.stringify(count),
      );
    }),
    settings,
  );
});

test.each([
  [0.55, 55, 'A'],
  [0.55, 54, null],
  [0.5, 50, null],
  [1, 100, 'A'],
])('a threshold of %s with %s of 100 votes gives %s', (threshold, forA, winner) => {
  const votes = Array.from({ length: 100 }, (_, index) => [index < forA ? 'A' : 'B']);
  expect(countVotes({ rule: 'supermajority', threshold }, ['A', 'B'], votes).winner).toBe(winner);
});

test('a decision recomputed from the events equals the stored one', () => {
  const attempt = fc.record({
    votes: fc.array(fc.shuffledSubarray([...'ABC']), { minLength: 1, maxLength: 2 }),
    completes: fc.constantFrom(true, true, true, false),
  });
  fc.assert(
    fc.property(fc.constantFrom(...RULES), fc.array(attempt, { maxLength: 7 }), (rule, attempts) => {
      const ballot = { rule, min_instances: 7, quorum: 3, deadline_sec: 9 };
      const council = new Council({ ballot }).proposeAll();
      for (const [index, { votes, completes }] of attempts.entries()) {
        const seat = council.seat(`voter-${index}`);
        for (const choices of votes) council.vote(seat, choices);
        if (completes) council.complete(seat);
        else council.fail(seat);
      }
      council.pass(9);

      const { events } = council;
      const ofType = (type) => events.filter((event) => event.type === type);
      const cast = ofType('WorkItemCompleted').flatMap(
        ({ work_item_id, attempt }) =>
          ofType('VoteCast').findLast(
            (vote) => vote.work_item_id === work_item_id && vote.attempt === attempt,
          ) ?? [],
      );
      const votes = cast.map(({ choices }) => choices).filter(({ length }) => length > 0);
      const ids = ofType('RoundOpened').find(({ node }) => node === 'vote').proposal_ids;
      const winner_id = cast.length >= 3 ? referenceWinner(rule, ids, votes) : null;
      const outcome = cast.length < 3 ? 'no_quorum' : winner_id ? 'decided' : 'undecided';
      expect(ofType('DecisionMade')).toMatchObject([
        { outcome, winner_id, tally: countVotes({ rule }, ids, votes).tally },
      ]);
    }),
    { ...settings, numRuns: 150 },
  );
});

test('no two seats share an order while there are orders to spare, and each proposal leads equally often', () => {
  fc.assert(
    fc.property(fc.integer({ min: 3, max: 12 }), fc.string(), (size, stepId) => {
      const ids = Array.from({ length: size }, (_, index) => `p${index}`);
      const orders = Array.from({ length: size * 2 }, (_, seat) => proposalOrder(ids, stepId, 1, seat + 1));
      expect(new Set(orders.map(String)).size).toBe(size * 2);
      expect(orders.map(([first]) => first).sort()).toEqual([...ids, ...ids].sort());
    }),
    { ...settings, numRuns: 50 },
  );
});
