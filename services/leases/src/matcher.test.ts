import { expect, test } from 'vitest';
import { Matcher } from './matcher.ts';

function offer(id, { org = 'acme', place = id, ...needs } = {}) {
  const defaults = { role: 'coder', capabilities: [], distinct_by: 'agent', excluded: [] };
  return { org, id, stream_id: 'run', place, needs: { ...defaults, ...needs } };
}

function claim(agent_id, { capabilities = [], ...rest } = {}) {
  const claimer = { principal: 'fleet', agent_id, capabilities };
  return { org: 'acme', claimer, declined: new Set(), missed: false, ...rest };
}

/** Enters a claim that waits, and returns the ids that it is woken with. */
function waiting(matcher, one) {
  const woken = [];
  one.wake = (given) => {
    one.wake = undefined;
    woken.push(given?.id);
  };
  matcher.enter(one);
  return woken;
}

function matcherWith(...offers) {
  const matcher = new Matcher();
  for (const each of offers) matcher.post(each);
  return matcher;
}

const drain = (matcher, one) => Array.from({ length: 4 }, () => matcher.reserve(one)?.id).filter(Boolean);

test('offers are reserved once each, in order of place across lanes', () => {
  const matcher = matcherWith(
    offer('c'),
    offer('a', { capabilities: ['gpu'] }),
    offer('b', { role: 'critic' }),
  );
  expect(drain(matcher, claim('ada', { capabilities: ['gpu'] }))).toEqual(['a', 'b', 'c']);
});

test('a claimer passes over what it lacks the means for, is excluded from, or is not of its organisation', () => {
  const excluded = [{ principal: 'fleet', agent_id: 'ada' }];
  const matcher = matcherWith(
    offer('a', { capabilities: ['gpu'] }),
    offer('b', { excluded }),
    offer('c', { org: 'other' }),
    offer('d'),
  );
  expect(drain(matcher, claim('ada'))).toEqual(['d']);
  expect(drain(matcher, claim('bob'))).toEqual(['b']);
});

test('one new offer wakes one claimer: one that names its run, or else the longest waiting', () => {
  const matcher = new Matcher();
  const woken = [claim('ada'), claim('bob'), claim('cy', { run_id: 'run' })].map((one) =>
    waiting(matcher, one),
  );
  matcher.post(offer('a'));
  matcher.post(offer('b'));
  expect(woken).toEqual([['b'], [], ['a']]);
  expect(drain(matcher, claim('dee'))).toEqual([]);
});

test('an offer that is given back keeps its place, unless it was withdrawn or replaced meanwhile', () => {
  const matcher = matcherWith(offer('a'), offer('b'), offer('c'), offer('d'));
  const reserved = [1, 2, 3].map(() => matcher.reserve(claim('ada')));
  matcher.withdraw('b');
  matcher.post(offer('c', { place: 'z' }));
  for (const each of reserved) matcher.giveBack(each);
  expect(drain(matcher, claim('ada'))).toEqual(['a', 'd', 'c']);
});

test("a run's claimer that was busy learns that it missed an offer, and a waiting one that the run ended", () => {
  const matcher = new Matcher();
  const busy = claim('ada', { run_id: 'run' });
  matcher.enter(busy);
  matcher.post(offer('a'));
  expect(busy.missed).toBe(true);
  const woken = waiting(matcher, claim('bob', { run_id: 'run' }));
  matcher.runEnded('acme', 'run');
  expect(woken).toEqual([undefined]);
});
