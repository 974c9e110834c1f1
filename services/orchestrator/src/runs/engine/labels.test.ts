import { validateHarness } from '@synod/harness';
import { expect, test } from 'vitest';
import { expectRefusal, Scenario } from '../../testing/scenario.ts';

const labelled = (labels) => ({ key: 'test', labels, nodes: { done: { type: 'end' } } });
const numbered = (prefix, length) =>
  Object.fromEntries(Array.from({ length }, (_, at) => [`${prefix}${at}`, 'x']));

test("a starter's labels come before the harness's, and those before inherited ones", () => {
  const harness = labelled({ repo: '{{ input.repo }}', by: '{{ run.started_by }}', tier: 1, env: 'test' });
  const { view } = new Scenario(harness, {
    input: { repo: 'shop' },
    labels: { env: 'prod' },
    inherited_labels: { tier: '9', fleet: 'may' },
  });
  expect(view.labels).toEqual({ repo: 'shop', by: 'starter', tier: '1', env: 'prod', fleet: 'may' });
});

test('a label that cannot be rendered refuses the start, unless the starter gives it', () => {
  const harness = labelled({ repo: '{{ input.repo }}' });
  expectRefusal(() => new Scenario(harness), 'input.invalid');
  expect(new Scenario(harness, { labels: { repo: 'shop' } }).view.labels).toEqual({ repo: 'shop' });
});

test('the limits hold for all labels together, and as they are rendered', () => {
  const tooMany = () => new Scenario(labelled(numbered('a', 11)), { labels: numbered('b', 10) });
  expectRefusal(tooMany, 'limit.exceeded', { limit: 'labels' });
  const tooLong = () => new Scenario(labelled({ a: '{{ input.a }}' }), { input: { a: 'x'.repeat(257) } });
  expectRefusal(tooLong, 'limit.exceeded', { limit: 'label_chars' });
});

test.each([
  [{ a: '{{ steps.done.status }}' }, /steps/],
  [{ a: '{{ input.' }, /never closed/],
  [{ a: ['x'] }, /labels.a must be text/],
  [['a'], /labels must be a map/],
  [{ '': 'x' }, /must have a name/],
  [numbered('a', 21), /at most 20/],
])('a harness with the labels %j is refused', (labels, message) => {
  expect(validateHarness(labelled(labels)).errors).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});
