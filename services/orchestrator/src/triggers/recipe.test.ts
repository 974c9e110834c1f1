import { compileHarness } from '@synod/harness';
import { expect, test } from 'vitest';
import { checkRecipe, recipeOf, rehearse } from './recipe.ts';

const webhook = { verify: 'bearer', secret: 'hook' };
const schedule = { cron: '0 * * * *' };
const event = {
  body: { id: '9007199254740993', repo: 'shop', text: 'é'.repeat(2000) },
  headers: { 'x-kind': 'push' },
};

test.each([
  [{}, 'either a schedule or a webhook'],
  [{ webhook, schedule }, 'either a schedule or a webhook'],
  [{ webhook, ref: 'main' }, 'A ref needs a project.'],
  [{ webhook, title: 'A', signal: { name: 'go', concurrency_key: 'k' } }, 'so it has no title'],
  [{ webhook, input: '{"a": ' }, 'input: In'],
  [{ webhook, input: 'input.a' }, 'There is no "input" here.'],
  [
    { webhook, title: '{{ event.bdy.a }}' },
    'title: There is no "event.bdy" here. Did you mean "event.body"?',
  ],
  [{ schedule, labels: { a: '{{ event.body }}' } }, 'labels.a: There is no "event.body" here.'],
  [{ webhook: { ...webhook, filter: 'event.headers["X-Kind"] == "push"' } }, 'so write "x-kind"'],
])('a trigger that could never fire is refused: %j', (written, message) => {
  expect(() => checkRecipe(written)).toThrow(
    expect.objectContaining({ code: 'input.invalid', message: expect.stringContaining(message) }),
  );
});

test('an event becomes the arguments of a start, and a long title is cut', () => {
  const written = {
    webhook,
    input: '{"id": event.body.id}',
    title: '{{ event.body.text }}',
    labels: { kind: '{{ event.headers["x-kind"] }}' },
    project: '{{ event.body.repo }}',
    ref: 'main',
  };
  expect(recipeOf(written)(event)).toEqual({
    start: {
      input: { id: '9007199254740993' },
      title: 'é'.repeat(1000),
      labels: { kind: 'push' },
      workspace: { project: 'shop', ref: 'main' },
    },
  });
});

test('what the filter leaves out is not evaluated further', () => {
  expect(
    recipeOf({ webhook: { ...webhook, filter: 'false' }, input: 'event.body.none' })(event),
  ).toBeUndefined();
});

test.each([
  [{ webhook: { ...webhook, filter: 'event.body.repo' } }, 'webhook.filter: It must give true or false.'],
  [{ webhook, input: 'event.body.repo' }, 'input: It must give a map'],
  [{ webhook, title: '{{ event.body.none }}' }, 'title: In "event.body.none": There is no key "none"'],
])('a failure names its field: %j', (written, message) => {
  expect(() => recipeOf(written)(event)).toThrow(message);
});

test('an expression of several lines is quoted on one', () => {
  expect(() => recipeOf({ webhook, input: '[\n  event.body.none\n]\n' })(event)).toThrow(
    'In "[ event.body.none ]"',
  );
});

test('a rehearsal finds what would fail each firing, and lets be what depends on a sender', () => {
  const harness = compileHarness({
    key: 'incident',
    input_schema: { type: 'object', required: ['service'] },
    nodes: { calm: { type: 'wait', config: { signal: 'recovered' } }, done: { type: 'end' } },
    edges: [{ from: 'calm', to: 'done' }],
  });
  const of = (written) => () => rehearse(written, harness, 0);
  const signal = (name) => ({ webhook, signal: { name, concurrency_key: 'k' } });
  expect(of({ webhook })).toThrow('service');
  expect(of({ schedule, input: '{"servce": "db"}' })).toThrow('service');
  expect(of({ schedule, input: '{"service": event.scheduled_at + 1}' })).toThrow('input: In');
  expect(of(signal('recoverd'))).toThrow('never waits for "recoverd"');
  for (const sound of [
    signal('recovered'),
    { webhook, input: 'event.body' },
    { schedule, input: '{"service": "db"}' },
  ])
    expect(of(sound)).not.toThrow();
});
