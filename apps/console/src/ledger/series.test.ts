import { expect, test } from 'vitest';
import { daysOf, roundedUp, seriesOf } from './series.ts';

test('a chart has every day, and draws all but the five largest series as one', () => {
  const row = (day, team, cost_usd) => ({ day, team, cost_usd, tokens: 0, model_calls: 0 });
  const rows = [...'abcdefg'].map((team, at) => row('2030-03-01', team, at + 1));
  rows.push(row('2030-02-27', null, 50), row('2030-02-27', 'g', 1));
  const series = seriesOf(rows, 'team', 'cost_usd');
  expect(series.slice(0, 2)).toMatchObject([
    { name: null, cost_usd: 50 },
    { name: 'g', cost_usd: 8 },
  ]);
  expect(daysOf(rows, series, { by: 'team', measure: 'cost_usd', last: '2030-03-01', length: 3 })).toEqual([
    { day: '2030-02-27', total: 51, parts: [50, 1, 0, 0, 0, 0] },
    { day: '2030-02-28', total: 0, parts: [0, 0, 0, 0, 0, 0] },
    { day: '2030-03-01', total: 28, parts: [0, 7, 6, 5, 4, 6] },
  ]);
});

test('an axis ends at a round number', () => {
  expect([0, 0.031, 1, 51, 812].map(roundedUp)).toEqual([1, 0.04, 1, 60, 1000]);
});
