import { event, streamKind } from '@synod/contracts';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { eventsOf, schemaVersionOf } from './aggregate.ts';

const through = (step) => (stored) => ({ ...stored, steps: [...stored.steps, step] });
const union = (...types) =>
  z.discriminatedUnion(
    'type',
    types.map((type) => event(type, {})),
  );
const older = streamKind('note', union('Noted', 'Filed'));
const kind = streamKind('note', union('Noted', 'Filed', 'Pinned'), [
  { Noted: through('to 2') },
  { Pinned: 'new' },
  { Noted: through('to 4') },
]);
const eventsNamed = (types) => types.map((type) => ({ type, steps: [] }));
const stored = (schema_version, ...types) => ({
  category: 'note',
  version: 7,
  schema_version,
  events: eventsNamed(types),
});

test.each([
  [[], 1],
  [['Filed'], 1],
  [['Pinned', 'Filed'], 3],
  [['Filed', 'Noted', 'Pinned'], 4],
])('a commit of %j carries version %i, the highest of its events', (types, version) => {
  expect(schemaVersionOf(kind, eventsNamed(types))).toBe(version);
});

test.each([
  [1, ['to 2', 'to 4']],
  [2, ['to 4']],
  [3, ['to 4']],
  [4, []],
])('in a commit of version %i, only the changed event is upcast, through %j', (version, steps) => {
  expect(eventsOf(kind, stored(version, 'Noted', 'Filed'))).toEqual([
    { type: 'Noted', steps },
    { type: 'Filed', steps: [] },
  ]);
});

test('an older replica reads what a newer one stores without its new events', () => {
  const commit = stored(schemaVersionOf(kind, eventsNamed(['Filed'])), 'Filed');
  expect(eventsOf(older, commit)).toEqual(commit.events);
});

test.each([
  [stored(2, 'Noted'), 'does not know schema version 2, in commit 7'],
  [stored(1, 'Filed', 'Pinned'), 'does not know the event Pinned, in commit 7'],
])("a newer release's commit is refused, not guessed at (%#)", (commit, words) => {
  expect(() => eventsOf(older, commit)).toThrow(
    expect.objectContaining({
      code: 'unavailable',
      message: expect.stringContaining(words),
      details: { reason: 'newer_release' },
    }),
  );
});
