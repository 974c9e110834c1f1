import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Matcher } from './matcher.ts';
import { placeOf } from './place.ts';

function offer(id, { org = 'acme', root = id, priority = 0, atMs = id.charCodeAt(0), ...needs } = {}) {
  const defaults = { role: 'coder', capabilities: [], distinct_by: 'agent', excluded: [] };
  const place = placeOf({ priority, stream_id: id }, 1, atMs);
  return {
    org,
    id,
    stream_id: 'run',
    root_id: root,
    place,
    since_ms: atMs,
    needs: { ...defaults, ...needs },
  };
}

function claim(agent_id, { capabilities = [], role = undefined, ...rest } = {}) {
  const claimer = { principal: 'fleet', agent_id, capabilities, role };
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

const drain = (matcher, one) => Array.from({ length: 99 }, () => matcher.reserve(one)?.id).filter(Boolean);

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
  matcher.post(offer('c', { atMs: 999 }));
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

const rooted = (root, ids, rest = {}) => [...ids].map((id) => offer(id, { root, ...rest }));

test('within a priority root runs take turns, and each gives its oldest', () => {
  const matcher = matcherWith(
    ...rooted('big', 'abcd'),
    ...rooted('small', 'ef'),
    ...rooted('urgent', 'xy', { priority: 1 }),
    offer('g'),
  );
  expect(drain(matcher, claim('ada')).join('')).toBe('xyaegbfcd');
});

test('a root has one turn, however many lanes its work lies in', () => {
  const matcher = matcherWith(...[...'abcde'].map((id) => offer(id, { root: 'big', role: id })));
  expect(matcher.reserve(claim('ada')).id).toBe('a');
  matcher.post(offer('z'));
  expect(drain(matcher, claim('ada')).join('')).toBe('bzcde');
});

test("a root's turns with one sort of claimer cost it none with another", () => {
  const critic = { role: 'critic' };
  const matcher = matcherWith(...rooted('busy', 'ab'), ...rooted('busy', 'c', critic), offer('d', critic));
  expect(drain(matcher, claim('ada', { role: 'coder' })).join('')).toBe('ab');
  expect(drain(matcher, claim('bob', critic)).join('')).toBe('cd');
});

test('a stream of new runs does not starve an old one', () => {
  const matcher = matcherWith(...rooted('old', 'abc'));
  const claimed = [...'uvwxyz'].map((id) => {
    matcher.post(offer(id));
    return matcher.reserve(claim('ada')).id;
  });
  expect(claimed.join('')).toBe('aubvwc');
});

test('teams take turns before their roots do, so many runs win a team no more work', () => {
  const matcher = matcherWith(
    ...[...'abcd'].map((id) => offer(id, { team: 'busy', role: id })),
    ...rooted('one', 'ef', { team: 'quiet' }),
    offer('g', { team: 'quiet' }),
    offer('h'),
    offer('z', { team: 'busy', priority: 1 }),
  );
  expect(drain(matcher, claim('ada')).join('')).toBe('zaehbgcfd');
});

test('a team whose items come one at a time waits for one turn of a team with a backlog', () => {
  const matcher = matcherWith(...[...'abcdefgh'].map((id) => offer(id, { team: 'busy' })));
  const claimed = [...'xyz'].flatMap((id) => {
    matcher.post(offer(id, { team: 'quiet' }));
    return [1, 2].map(() => matcher.reserve(claim('ada')).id);
  });
  expect(claimed.join('')).toBe('axbycz');
});

test('the pages of a list are the order of the claims to come', () => {
  const offers = fc.array(fc.record({ root: fc.nat(8), role: fc.constantFrom('a', 'b', 'c') }), {
    maxLength: 40,
  });
  fc.assert(
    fc.property(offers, fc.nat(5), fc.integer({ min: 1, max: 7 }), (specs, claimsBefore, pageSize) => {
      const matcher = matcherWith(
        ...specs.map(({ root, role }, atMs) =>
          offer(`o${atMs}`, {
            root: `r${root}`,
            priority: root % 2,
            team: [undefined, 'a', 'b'][root % 3],
            role,
            atMs,
          }),
        ),
      );
      for (let count = 0; count < claimsBefore; count++)
        matcher.reserve(claim('ada', { role: 'abc'[count % 3] }));
      const listed = [];
      const nextPage = () => matcher.list('acme', pageSize, () => true, listed.at(-1)?.position);
      for (let page = nextPage(); page.length > 0; page = nextPage()) listed.push(...page);
      expect(listed.map(({ offer }) => offer.id)).toEqual(drain(matcher, claim('bob')));
    }),
    { seed: 16, numRuns: 300 },
  );
});

test('the figures are those of all offers, queued or reserved, whose team is not held', () => {
  const step = fc.record({
    act: fc.constantFrom('post', 'post', 'withdraw', 'reserve', 'hold', 'lift'),
    id: fc.constantFrom(...'abcdefghijklmnop'),
    org: fc.constantFrom('acme', 'other'),
    team: fc.constantFrom('red', 'blue', undefined),
    atMs: fc.nat(5),
    is_exempt: fc.boolean(),
    runner: fc.constantFrom({ agent: 'claude' }, undefined),
  });
  fc.assert(
    fc.property(fc.array(step, { size: 'medium' }), (steps) => {
      const matcher = new Matcher();
      const open = new Map();
      for (const { act, id, ...rest } of steps) {
        if (act === 'post') matcher.post(open.set(id, offer(id, rest)).get(id));
        else if (act === 'withdraw') {
          open.delete(id);
          matcher.withdraw(id);
        } else if (act === 'reserve') matcher.reserve(claim('ada'));
        else matcher.holds.limit(rest.org, 'red', { max_leases: act === 'hold' ? 0 : null });
        const free = [...open.values()].filter(
          ({ org, needs }) => needs.is_exempt || !matcher.holds.isHeld(org, needs.team),
        );
        expect(matcher.claimable()).toEqual({
          count: free.length,
          forRunners: free.filter(({ needs }) => needs.runner).length,
          oldestMs: Math.min(...free.map(({ since_ms }) => since_ms)),
        });
      }
    }),
  );
});

test('the figures cost one look for each team, however many offers it has', () => {
  const matcher = matcherWith(
    ...Array.from({ length: 500 }, (_, n) => offer(`o${n}`, { team: `t${n % 2}`, atMs: n })),
  );
  const isHeld = vi.spyOn(matcher.holds, 'isHeld');
  expect(matcher.claimable().count).toBe(500);
  expect(isHeld).toHaveBeenCalledTimes(2);
});

test('the oldest offer is known in whichever order offers come and go', () => {
  const turns = fc.array(fc.tuple(fc.nat(99), fc.nat(99)), { size: 'medium' });
  fc.assert(
    fc.property(turns, (pairs) => {
      const open = pairs.map(([atMs, leaves], n) => ({ ...offer(`o${n}`, { atMs }), leaves }));
      const matcher = matcherWith(...open);
      for (open.sort((a, b) => a.leaves - b.leaves); open.length > 0; matcher.withdraw(open.pop().id))
        expect(matcher.claimable().oldestMs).toBe(Math.min(...open.map(({ since_ms }) => since_ms)));
    }),
  );
});
