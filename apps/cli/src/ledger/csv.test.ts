import { expect, test } from 'vitest';
import { csvOf } from './csv.ts';

test('a row has numbers as they are, text in quotes, and nothing for a null', () => {
  const rows = [{ team: null, agent: 'say "hi", Zoë', cost_usd: 0.000001 }];
  expect(csvOf(['team', 'agent', 'cost_usd'], rows)).toBe(
    'team,agent,cost_usd\n,"say ""hi"", Zoë",0.000001\n',
  );
});

test('without rows there are still headings', () => {
  expect(csvOf(['team', 'cost_usd'], [])).toBe('team,cost_usd\n');
});

test.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['＝1', "'＝1"],
  ['  =1', "'  =1"],
  ['a;=1', "a;'=1"],
  ['a\t=1', "a\t'=1"],
  ['a\r\n=1', 'a\\r\\n=1'],
  ['gpt-5=best', 'gpt-5=best'],
])('%j is no formula', (agent, cell) => {
  expect(csvOf(['agent'], [{ agent }])).toBe(`agent\n"${cell}"\n`);
});
