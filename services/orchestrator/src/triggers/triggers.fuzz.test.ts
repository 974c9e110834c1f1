import { argumentReader, isRefusal, putTrigger, startRun } from '@synod/contracts';
import { ExpressionError } from '@synod/harness';
import { damaged, fuzzing, mistyped, oddText, refusalOf } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkCronLine, missedUntil, nextTime, nextTimes } from './cron.ts';
import { checkRecipe, recipeOf } from './recipe.ts';

const HOUR_MS = 3_600_000;

const lines = [
  '30 2 * * MON-FRI',
  '*/15 * * * *',
  '0 0 1,15 JAN-JUN *',
  '0 */5 1-3 * * *',
  '0 0 L * *',
  '0 9 * * 5#2',
  '@weekly',
];
const cron = mistyped(lines, [...'*/,-?#LW+@0 7', '31', '60', 'SUN', '\t', '\u00a0', '*/']);
const zones = ['UTC', 'America/New_York', 'Australia/Lord_Howe', 'Africa/Cairo', 'America/Santiago'];
const timezone = fc.oneof({ arbitrary: fc.constantFrom(...zones), weight: 9 }, oddText);
/** Shortly before clocks change in one of the zones, and before a leap day. */
const moment = fc
  .tuple(
    fc.constantFrom(
      '2030-03-10',
      '2030-11-03',
      '2030-04-06',
      '2030-10-05',
      '2030-04-25',
      '2030-09-07',
      '2032-02-28',
    ),
    fc.noBias(fc.nat(30 * HOUR_MS)),
  )
  .map(([day, ms]) => Date.parse(day) + ms);

test('a cron line is refused with a reason, or its times move on and none that has come is passed over', () => {
  const property = fc.property(cron, timezone, moment, fc.nat(3), (cron, timezone, nowMs, late) => {
    const schedule = { cron, timezone, catch_up_sec: 3600 };
    if (refusalOf(() => checkCronLine(schedule, nowMs), 'input.invalid')) return;
    const times = nextTimes(schedule, nowMs, 5);
    for (const [at, ms] of times.entries()) expect(ms).toBeGreaterThan(times[at - 1] ?? nowMs);
    // A schedule works out each time from the one before.
    expect(times.slice(0, -1).map((ms) => nextTime(schedule, ms))).toEqual(times.slice(1));
    if (late < times.length) expect(missedUntil(schedule, times[0], times[late])).toBe(times[late - 1]);
  });
  fc.assert(property, fuzzing(150));
});

const triggers = [
  {
    key: 'issue',
    harness_id: 'fix',
    webhook: {
      verify: 'github',
      secret: 'hook',
      filter: 'event.headers["x-event"] == "issues" && size(event.body.labels) > 0',
    },
    title: '{{ event.body.title }} ({{ event.body.number + 1 }})',
    labels: { first: '{{ event.body.labels[0].name }}' },
    input: '{"names": event.body.labels.map(label, label.name), "all": event.body}',
    project: '{{ event.body.repository }}',
  },
  {
    key: 'done',
    harness_id: 'fix',
    webhook: { verify: 'bearer', secret: 'hook' },
    input: 'event.body',
    signal: { name: 'go', concurrency_key: '{{ event.body.number }}' },
  },
];
const body = { title: 'It broke', number: 7, labels: [{ name: 'bug' }], repository: 'shop' };

test("a trigger's filter, templates and labels give an order or a named fault, whatever the event", () => {
  const [readTrigger, readStart] = [putTrigger, startRun].map(argumentReader);
  const property = fc.property(damaged(triggers, 1), damaged([body]), (written, body) => {
    if (refusalOf(() => checkRecipe(readTrigger(written)), 'input.invalid', 'limit.exceeded')) return;
    try {
      const order = recipeOf(readTrigger(written))({ body, headers: { 'x-event': 'issues' } });
      if (order?.start) readStart({ harness_id: 'fix', ...order.start });
    } catch (error) {
      if (!(error instanceof ExpressionError) && !isRefusal(error, 'input.invalid', 'limit.exceeded'))
        throw error;
    }
  });
  fc.assert(property, fuzzing(200));
});
