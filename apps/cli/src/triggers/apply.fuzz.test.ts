import { readFileSync } from 'node:fs';
import { damaged, fuzzing, GARBLED, mistyped, YAML_MARKS } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { triggersIn } from './apply.ts';

const files = [
  readFileSync(new URL('../../../../examples/triggers/incident.yaml', import.meta.url), 'utf8'),
  '- key: nightly\n  harness_id: fix\n  labels: { kind: night }\n  schedule: { cron: "30 2 * * *", catch_up_sec: 60 }\n',
];

test('a mutated file gives triggers, or problems that say where', () => {
  const sound = files.map((text) => triggersIn('sound.yaml', text).entries.map(({ trigger }) => trigger));
  expect(sound.map(({ length }) => length)).not.toContain(0);
  const file = fc.oneof(
    mistyped(files, YAML_MARKS),
    damaged(sound).map((value) => JSON.stringify(value, null, 1)),
  );
  const property = fc.property(file, (text) => {
    const { entries, problems } = triggersIn('a.yaml', text);
    expect(entries.length + problems.length).toBeGreaterThan(0);
    for (const line of [...problems, ...entries.map(({ place }) => place)]) {
      expect(line).toMatch(/^a\.yaml:[1-9]\d*:[1-9]\d*/);
      expect(line).not.toMatch(GARBLED);
    }
  });
  fc.assert(property, fuzzing(200));
});
