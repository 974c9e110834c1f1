import { expect, test } from 'vitest';
import { given, sample } from '../testing/scenario.ts';
import { stepsOf } from '../testing/steps.ts';
import {
  add,
  connect,
  disconnect,
  nodes,
  remove,
  replacePolicy,
  replaceSchema,
  roles,
  update,
} from './drafts.ts';

const { apply, applyDraft, change, open } = stepsOf();
const [drafted, published] = [applyDraft(), apply()];
const draftAfter = (...changes) =>
  given(drafted, ...changes.map((one) => change(one))).state.harness.versions[0].document;
const onFailure = { from: 'work', to: 'done', on: 'failed' };

test('a published version cannot be edited', () => {
  given(published)
    .when(change(remove(roles, 'worker')))
    .thenRefuses('version.immutable');
});

test('editing a copy leaves its original alone', () => {
  const { harness } = given(published, open(1))
    .when(change(remove(nodes, 'work'), 2))
    .thenEmits('EdgeRemoved', 'NodeSet');
  expect(harness.versions[0].document).toEqual(sample);
  expect(harness.versions[1].document).toEqual({ ...sample, nodes: { done: { type: 'end' } }, edges: [] });
});

test('parts may be added in any order', () => {
  given(drafted)
    .when(change(connect({ from: 'soon', to: 'later' })))
    .thenEmits('EdgeAdded');
  given(drafted)
    .when(change(add(nodes, 'check', { type: 'review', role: 'later' })))
    .thenEmits('NodeSet');
});

test.each([
  [add(nodes, 'x', { type: 'nap' }), 'node.unknown_type'],
  [add(nodes, 'x', { type: 'end', config: { stauts: 'failed' } }), 'node.invalid_config'],
  [add(nodes, 'x', { type: 'transform', config: { expression: '1 +' } }), 'expression.invalid'],
  [add(roles, '__proto__', {}), 'document.invalid_value'],
  [update(roles, 'worker', { min_instances: 0 }), 'document.invalid_value'],
  [replacePolicy('retry', { attempts: 1 }), 'document.unknown_key'],
  [replaceSchema('input', { type: 'objekt' }), 'output.schema_invalid'],
])('malformed edit %# is refused with its error', (what, code) => {
  expect(given(drafted).when(change(what)).thenRefuses('harness.invalid').details.errors).toMatchObject([
    { code },
  ]);
});

test('an edit past a limit names the limit', () => {
  const { details } = given(drafted)
    .when(change(add(roles, 'crowd', { min_instances: 101 })))
    .thenRefuses('limit.exceeded');
  expect(details).toMatchObject({ limit: 'seats', max: 100 });
});

test('a key is added once, and must exist to be changed', () => {
  given(drafted)
    .when(change(add(roles, 'worker', {})))
    .thenRefuses('state.conflict');
  expect(
    given(drafted)
      .when(change(update(nodes, 'wrok', {})))
      .thenRefuses('not_found').hint,
  ).toContain('mean "work"');
  given(drafted)
    .when(change(remove(roles, 'constructor')))
    .thenRefuses('not_found');
  given(drafted)
    .when(change(add(roles, 'constructor', {})))
    .thenEmits('RoleSet');
});

test('an update replaces the fields given, removes those unset and keeps the rest', () => {
  const draft = draftAfter(
    update(roles, 'worker', { capabilities: ['gpu'], min_instances: 2 }),
    update(roles, 'worker', { min_instances: 3 }, ['instructions']),
  );
  expect(draft.roles.worker).toEqual({ capabilities: ['gpu'], min_instances: 3 });
});

test('an edit that changes nothing stores nothing', () => {
  given(drafted)
    .when(change(connect({ from: 'work', to: 'done', on: 'done' })))
    .thenEmits();
  given(drafted)
    .when(change(update(nodes, 'work', { config: { prompt: null } })))
    .thenEmits();
});

test('an edge is removed by its outcome, which only a choice makes necessary', () => {
  const both = { from: 'work', to: 'done' };
  expect(draftAfter(connect(onFailure), disconnect(both)).edges).toEqual([onFailure]);
  expect(draftAfter(connect(onFailure), disconnect(both), disconnect(both)).edges).toEqual([]);
  given(drafted)
    .when(change(disconnect(onFailure)))
    .thenRefuses('not_found');
});

test('an empty policy or schema removes the one that was set', () => {
  const set = [replacePolicy('retry', { max_attempts: 1 }), replaceSchema('output', { type: 'object' })];
  expect(draftAfter(...set)).toEqual({
    ...sample,
    policies: { retry: { max_attempts: 1 } },
    output_schema: { type: 'object' },
  });
  expect(draftAfter(...set, replacePolicy('retry', {}), replaceSchema('output', {}))).toStrictEqual(sample);
});
