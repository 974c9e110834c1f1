import { isoTime } from '@synod/contracts';
import { expect, test } from 'vitest';
import { checkCronLine, missedUntil, nextTimes } from './cron.ts';

const NOW = Date.UTC(2030, 0, 1);
const york = (cron) => ({ cron, timezone: 'America/New_York' });
const times = (line, after, count) =>
  nextTimes(line, Date.parse(after), count).map((ms) => isoTime(ms).slice(5, 16));

test.each([
  ['* * *', 'has 3 fields, and needs five or six'],
  ['0 0 0 * * * 2031', 'has 7 fields'],
  ['', 'has 0 fields'],
  ['2031-01-01T00:00:00', 'has 1 field,'],
  ['0 9:30 * * *', 'has a colon'],
  ['61 * * * *', 'Invalid value for minute: 61'],
  ['0 0 * * FUNDAY', 'is not valid'],
  ['0 9 * * MON–FRI', 'its weekday field has a character'],
  ['H 2 * * *', 'its minute field has a character'],
  ['0 12 * * ? *', 'seems to end in a year'],
  ['0 12 ? * MON *', 'seems to end in a year'],
  ['CRON_TZ=Europe/Paris 0 9 * * *', 'belongs in timezone'],
  ['*/0 * * * *', 'is not valid'],
  ['@reboot', 'is not valid'],
  ['0 0 30 2 *', 'a day that never comes'],
])('the cron line "%s" is refused with its fault', (cron, fault) => {
  expect(() => checkCronLine({ cron, timezone: 'UTC' }, NOW)).toThrow(
    expect.objectContaining({ code: 'input.invalid', message: expect.stringContaining(fault) }),
  );
});

test.each([
  ' 30  9 * *\tMON-FRI\n',
  '@daily',
  '0 0 12 * * ?',
  '0 0 12 ? * MON',
  '0/15 * * * *',
  '*/5 * * * * *',
  '0 0 29 2 *',
  '0 0 * * 7',
])('the cron line %j is taken', (cron) =>
  expect(() => checkCronLine({ cron, timezone: 'UTC' }, NOW)).not.toThrow(),
);

test('a time zone must have an IANA name, and a near miss is told the right one', () => {
  const check = (timezone) => () => checkCronLine({ cron: '0 0 * * *', timezone }, NOW);
  expect(check('Europe/Pariss')).toThrow(
    expect.objectContaining({ hint: expect.stringContaining('mean "Europe/Paris"') }),
  );
  expect(check('+01:00')).toThrow('There is no time zone "+01:00".');
});

test('asked from inside the repeated hour, a daily time that has fired is tomorrow, and a frequent one is next', () => {
  const inside = '2030-11-03T06:10:00Z';
  expect(times(york('30 1 * * *'), inside, 1)).toEqual(['11-04T06:30']);
  expect(times(york('30 1,13 * * *'), inside, 1)).toEqual(['11-03T18:30']);
  expect(times(york('* * * * *'), inside, 2)).toEqual(['11-03T06:11', '11-03T06:12']);
});

test.each([
  ['on time', 0.05, 0, undefined],
  ['late, within catch_up_sec', 3000, 3000, undefined],
  ['late, past catch_up_sec', 3001, 3000, 0],
  ['when the next has just come', 3600, 3600, 0],
  ['after an outage', 5 * 3600 + 60, 3600, 4],
  ['after an outage, with the latest too old', 5 * 3600 + 60, 30, 5],
])('an hourly time %s', (_when, lateSec, catch_up_sec, hours) => {
  const schedule = { cron: '0 * * * *', timezone: 'UTC', overlap: 'skip', catch_up_sec };
  expect(missedUntil(schedule, NOW, NOW + lateSec * 1000)).toBe(
    hours === undefined ? hours : NOW + hours * 3_600_000,
  );
});

test.each(['30 1 * * *', '30 2 * * *', '0 * * * *', '*/20 * * * *'])(
  'an outage that ends around a change of the clocks misses all of "%s" but the latest time',
  (cron) => {
    const schedule = { ...york(cron), overlap: 'skip', catch_up_sec: 200_000 };
    for (const change of ['2030-03-10T07:00:00Z', '2030-11-03T06:00:00Z'].map(Date.parse)) {
      const isDaily = cron.startsWith('30');
      const all = nextTimes(schedule, change - (isDaily ? 72 : 5) * 3_600_000, isDaily ? 5 : 24);
      for (let nowMs = change - 5_400_000; nowMs <= change + 5_400_000; nowMs += 900_000)
        expect(missedUntil(schedule, all[0], nowMs), isoTime(nowMs)).toBe(
          all.filter((ms) => ms <= nowMs).at(-2),
        );
    }
  },
);
