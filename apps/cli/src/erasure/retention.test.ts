import { expect, test } from 'vitest';
import { warningAboutDropped } from './retention.ts';

const legal = { team: 'legal', runs_days: null, tasks_days: 7, sessions_days: null };
const before = { runs_days: 90, tasks_days: null, sessions_days: null, audit_days: 730, teams: [legal] };

test('the periods that a call drops are named as the options that bring them back', () => {
  expect(warningAboutDropped(before, { tasks_days: 30 })).toMatch(/with --runs-days 90 --audit-days 730\.$/);
  expect(warningAboutDropped(before, { runs_days: 1, audit_days: 2 })).toBeUndefined();
});

test("a team drops its own periods, or else the organisation's, but never the audit log's", () => {
  expect(warningAboutDropped(before, { sessions_days: 1 }, 'legal')).toMatch(/with --tasks-days 7\.$/);
  expect(warningAboutDropped(before, { sessions_days: 1 }, 'sales')).toMatch(/with --runs-days 90\.$/);
});
