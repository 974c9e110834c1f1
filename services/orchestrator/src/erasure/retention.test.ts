import { expect, test } from 'vitest';
import {
  changeRetention,
  DAY_MS,
  keptForMs,
  retentionAggregate,
  retentionOf,
  shortestKeptMs,
} from './retention.ts';

function after(...inputs) {
  const policy = retentionAggregate.initial();
  for (const input of inputs)
    for (const event of changeRetention(policy, input)) retentionAggregate.evolve(policy, event);
  return policy;
}
const daysOf = (policy, category, team?) => keptForMs(retentionOf(policy), category, team) / DAY_MS;

test('everything is kept for ever until a period is set, and again once it is left out', () => {
  expect(shortestKeptMs(retentionOf(after()), 'run')).toBe(Number.POSITIVE_INFINITY);
  const policy = after({ runs_days: 3 }, { tasks_days: 5 });
  expect([daysOf(policy, 'run'), daysOf(policy, 'task')]).toEqual([Number.POSITIVE_INFINITY, 5]);
});

test("a team's periods replace all of the organisation's, until it inherits them again", () => {
  const inputs = [
    { runs_days: 30, tasks_days: 30 },
    { team: 'legal', tasks_days: 2 },
  ];
  const policy = after(...inputs);
  expect(['legal', 'other', undefined].map((team) => daysOf(policy, 'run', team))).toEqual([
    Number.POSITIVE_INFINITY,
    30,
    30,
  ]);
  expect(shortestKeptMs(retentionOf(policy), 'task')).toBe(2 * DAY_MS);
  expect(daysOf(after(...inputs, { team: 'legal', inherit: true }), 'run', 'legal')).toBe(30);
});

test('setting what is set already stores nothing', () => {
  expect(changeRetention(after({ runs_days: 3 }), { runs_days: 3, tasks_days: null })).toEqual([]);
});

test.each([{ inherit: true }, { team: 'a', inherit: true, runs_days: 1 }, { team: 'a', audit_days: 1 }])(
  '%o is refused',
  (input) => {
    expect(() => after(input)).toThrow(expect.objectContaining({ code: 'input.invalid' }));
  },
);
