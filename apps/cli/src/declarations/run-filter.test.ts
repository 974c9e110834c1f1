import { Command } from 'commander';
import { expect, test } from 'vitest';
import { withRunFilter } from './run-filter.ts';

function parsed(line: string) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  return withRunFilter(command).parse(line.split(' '), { from: 'user' }).opts();
}

test.each([
  ['--label fleet=may --label fleet=june', 'only one value'],
  ['--status failed --status cancelled', 'only once'],
  ['--harness a --harness b', 'only once'],
  ['--search shop --search api', 'only once'],
  ['--after 1h --after 2d', 'only once'],
  ['--after 2hr', 'an age such as'],
  ['--before yesterday', 'an age such as'],
])('the filter %s is refused', (line, cause) => {
  expect(() => parsed(line)).toThrow(cause);
});

test('every condition of a filter is kept', () => {
  expect(parsed('-l a=1 -l b=2=3 -l a=1 -s FAILED --harness bump --after 2030-01-31')).toEqual({
    label: { a: '1', b: '2=3' },
    status: 'failed',
    harness: 'bump',
    after: '2030-01-31',
  });
});
