import { expect, test } from 'vitest';
import { countsOverTime } from './pull-request-counts.ts';

const reported = (sec, run_id, pull_request?) => ({
  type: 'ChildReported',
  at: new Date(sec * 1000).toISOString(),
  data: { run_id, report: { pull_request } },
});

test("each child's pull request counts once, as it stood then, also after the parent's end", () => {
  const events = [
    reported(0, 'a'),
    reported(10, 'a', 'open'),
    reported(15, 'b', 'open'),
    reported(20, 'a', 'failing'),
    reported(25, 'b', 'merged'),
    reported(40, 'a', 'closed'),
  ];
  expect(countsOverTime(events, 30_000, 4).map(({ atMs, counts }) => [atMs, counts])).toEqual([
    [10_000, { open: 1, failing: 0, merged: 0, closed: 0 }],
    [20_000, { open: 1, failing: 1, merged: 0, closed: 0 }],
    [30_000, { open: 0, failing: 1, merged: 1, closed: 0 }],
    [40_000, { open: 0, failing: 0, merged: 1, closed: 1 }],
  ]);
  expect(countsOverTime(events.slice(0, 1), 30_000, 4)).toEqual([]);
});
