import { expect, test } from 'vitest';
import { unusedStubs } from './coverage.ts';
import { readCaseFile } from './file.ts';

/** Each of `used` is a case's number and the keys below its `steps`, such as `0.draft.1`. */
function unusedIn(text, ...used) {
  const file = readCaseFile(`harness: it.yaml\n${text}`);
  const paths = used.map((one) => one.split('.')).map(([at, ...keys]) => ['cases', at, 'steps', ...keys]);
  return unusedStubs(file.cases, file, paths).map(({ path }) => path);
}

test.each([
  ['a node that never ran', '{ a: {}, b: [{}, {}] }', ['0.a'], ['b']],
  ['the rest of a list, once', '{ a: [{}, {}, {}] }', ['0.a.0'], ['a[1]']],
  ['no entry that holds a later one in its place', '{ a: [[], [{}, {}]] }', ['0.a.1.0'], ['a[1][1]']],
  ["a child's node", '{ a: { steps: { b: {}, c: {} } } }', ['0.a', '0.a.steps.b'], ['a.steps.c']],
  ['nothing in an output', '{ a: { output: { steps: { b: [1] } } } }', ['0.a'], []],
])('the unused stubs name %s', (_what, steps, used, unused) => {
  expect(unusedIn(`cases: [{ name: it, steps: ${steps} }]`, ...used)).toEqual(
    unused.map((path) => `cases[0].steps.${path}`),
  );
});

test('a stub that cases share is used if any of them uses it, and is otherwise named once', () => {
  const text = `x-usual: &usual { a: {}, b: {}, c: {} }
cases:
  - { name: one, steps: *usual }
  - { name: two, steps: { <<: *usual, a: {} } }`;
  expect(unusedIn(text, '0.a', '1.b')).toEqual(['cases[1].steps.c', 'cases[1].steps.a']);
});
