import { expect, test } from 'vitest';
import { Matcher } from '../matcher.ts';
import { placeOf } from '../place.ts';
import { Holds } from './holds.ts';

function offer(id, team, more = {}) {
  const needs = { role: 'coder', capabilities: [], distinct_by: 'agent', excluded: [], team, ...more };
  const place = placeOf({ priority: 0, stream_id: id }, 1, id.charCodeAt(0));
  return { org: 'acme', id, stream_id: id, root_id: id, place, needs, since_ms: id.charCodeAt(0) };
}

function claim(rest = {}) {
  const claimer = { principal: 'fleet', agent_id: 'ada', capabilities: [] };
  return { org: 'acme', claimer, declined: new Set(), missed: false, ...rest };
}

/** Enters a claim that waits, and notes in `woken` what it is woken with. */
function wait(matcher, woken, one = claim()) {
  one.wake = (given) => {
    one.wake = undefined;
    woken.push(given?.id ?? one.run_id);
  };
  matcher.enter(one);
  return one;
}

function limited(limits) {
  const holds = new Holds();
  holds.limit('acme', 'red', { max_leases: null, ...limits });
  return { holds, matcher: new Matcher(holds), woken: [] };
}

test("a team at its budget gets no work while another's goes on, and a raise wakes those who wait", () => {
  const { holds, matcher, woken } = limited({ shortage: 'It is spent.' });
  const claims = [1, 2, 3].map(() => wait(matcher, woken));
  for (const each of [offer('a', 'red'), offer('b', 'blue'), offer('c', 'red')]) matcher.post(each);
  expect(woken).toEqual(['b']);
  expect(matcher.list('acme', 9, () => true)).toEqual([]);
  expect(matcher.claimable()).toEqual({ count: 1, forRunners: 0, oldestMs: offer('b').since_ms });
  expect(matcher.holdOn(claims[2])).toBe('It is spent.');
  holds.limit('acme', 'red', { max_leases: null });
  expect(woken).toEqual(['b', 'a', 'c']);
});

test("a claimer is not told of another team's hold", () => {
  const { matcher } = limited({ shortage: 'It is spent.' });
  matcher.post(offer('a', 'red'));
  const { claimer } = claim();
  expect(matcher.holdOn(claim({ claimer: { ...claimer, remit: { teams: ['blue'] } } }))).toBeUndefined();
});

test('claims that come at once do not pass a cap, and a place that is freed goes to the oldest offer', () => {
  const { matcher, woken } = limited({ max_leases: 2 });
  for (const _ of 'abcd') wait(matcher, woken);
  for (const id of 'abdc') matcher.post(offer(id, 'red'));
  expect(woken).toEqual(['a', 'b']);
  matcher.withdraw('a');
  expect(woken).toEqual(['a', 'b', 'c']);
});

test('a reservation that comes to nothing frees its place', () => {
  const { matcher } = limited({ max_leases: 1 });
  matcher.post(offer('a', 'red'));
  matcher.giveBack(matcher.reserve(claim()));
  expect(matcher.reserve(claim()).id).toBe('a');
});

test('a claim that names a run waits for a place, and has it when it wakes', () => {
  const { holds, matcher, woken } = limited({ max_leases: 1 });
  holds.take('acme', 'red', 'lease');
  const [first] = ['a', 'b'].map((run_id) => wait(matcher, woken, claim({ run_id })));
  for (const id of 'ab') matcher.post(offer(id, 'red'));
  holds.free('acme', 'red', 'lease');
  expect(woken).toEqual(['a']);
  expect(matcher.admit(first)).toBe(true);
  matcher.leave(first);
  expect(woken).toEqual(['a', 'b']);
});

test('work items and tasks share a cap in turns', () => {
  const { holds, matcher: work, woken } = limited({ max_leases: 1 });
  const jobs = new Matcher(holds);
  holds.take('acme', 'red', 'lease');
  for (const [matcher, ids] of [
    [work, 'ab'],
    [jobs, 'xy'],
  ] as const) {
    for (const id of ids) {
      wait(matcher, woken);
      matcher.post(offer(id, 'red'));
    }
  }
  holds.free('acme', 'red', 'lease');
  for (const [matcher, id] of [
    [work, 'a'],
    [jobs, 'x'],
    [work, 'b'],
  ] as const)
    matcher.withdraw(id);
  expect(woken).toEqual(['a', 'x', 'b', 'y']);
});

test('a session connects whatever its team has spent', () => {
  const { matcher } = limited({ shortage: 'It is spent.', max_leases: 0 });
  matcher.post(offer('a', 'red', { is_exempt: true }));
  expect(matcher.reserve(claim()).id).toBe('a');
});
