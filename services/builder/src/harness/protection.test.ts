import { describe, expect, test } from 'vitest';
import { agent, gated, given, person, sample, versionId } from '../testing/scenario.ts';
import { stepsOf } from '../testing/steps.ts';
import { connect, replacePolicy } from './drafts.ts';
import { digestOf, protectionOf } from './protection.ts';

const bot = stepsOf(agent);
const ada = stepsOf(person);
const isProtected = (...steps) => protectionOf(given(...steps).state.harness) !== null;
const tools = { require_approval: ['artifact.*'] };

test.each([
  ['a gate', gated],
  ['a plan to confirm', { ...gated, nodes: { ...gated.nodes, gate: { type: 'create_flow_nodes' } } }],
  ['a require_approval policy', { ...sample, policies: { tools } }],
  ["a role's require_approval", { ...sample, roles: { worker: { tools } } }],
])('an approver who publishes %s protects the harness, and an agent does not', (_what, document) => {
  expect(isProtected(ada.apply(document))).toBe(true);
  expect(isProtected(bot.applyDraft(document), ada.publish(1))).toBe(true);
  expect(isProtected(bot.apply(document))).toBe(false);
  expect(isProtected(ada.applyDraft(document))).toBe(false);
});

test('protection comes only with a gate, and outlasts it', () => {
  expect(isProtected(ada.apply())).toBe(false);
  expect(isProtected(ada.apply(gated), ada.apply(), ada.retire(1))).toBe(true);
});

test('an agent that publishes the same gate first does not keep the harness open', () => {
  expect(isProtected(bot.apply(gated), ada.apply(gated))).toBe(true);
  expect(isProtected(ada.applyDraft(gated), bot.publish(1), ada.publish(1))).toBe(true);
  given(ada.applyDraft(gated), bot.publish(1), bot.apply())
    .when(ada.publish(1))
    .thenRefuses('state.conflict');
});

test('others save drafts and start the live version, and do nothing else', () => {
  const scene = given(bot.apply(), ada.apply(gated), bot.applyDraft());
  for (const step of [bot.apply(), bot.publish(3), bot.retire(2), bot.retire(1), bot.archive])
    scene.when(step).thenRefuses('auth.forbidden');
  for (const query of [{ version: 1 }, { version_id: versionId(1) }]) {
    scene.when(bot.start(query)).thenRefuses('auth.forbidden');
    expect(ada.start(query)(scene.state).version).toBe(1);
  }
  expect(bot.start({ version: 2 })(scene.state).version).toBe(2);
  expect(scene.when(bot.apply()).thenRefuses('auth.forbidden').hint).toContain('Save a draft');
  scene.when(bot.open(1)).thenEmits('VersionCreated');
  scene.when(bot.apply(gated)).thenEmits();
  given(ada.apply(gated), ada.archive).when(bot.restore).thenRefuses('auth.forbidden');
});

test('named publishers take the place of approvers', () => {
  const scene = given(ada.apply(gated), ada.protect(['ci', 'group:platform']));
  for (const caller of [{ principal: 'ci' }, { groups: ['platform'] }])
    scene.when(stepsOf({ ...agent, ...caller }).apply()).thenEmits('VersionCreated', 'VersionPublished');
  for (const caller of [person, { ...agent, principal: 'platform' }, { ...agent, groups: ['ci'] }])
    scene.when(stepsOf(caller).apply()).thenRefuses('auth.forbidden');
});

test('* lifts protection until an admin says otherwise', () => {
  const lifted = [ada.apply(gated), ada.protect(['*']), bot.apply(), ada.apply(gated)];
  expect(isProtected(...lifted)).toBe(false);
  given(...lifted, ada.protect())
    .when(bot.apply())
    .thenRefuses('auth.forbidden');
});

test("a gate whose publisher's roles were not recorded is protected", () => {
  const unrecorded = (document) => (state) =>
    ada
      .apply(document)(state)
      .filter(({ type }) => type !== 'HarnessProtected')
      .map(({ by_approver: _, ...event }) => event);
  expect(isProtected(unrecorded(gated), unrecorded(sample))).toBe(true);
  expect(isProtected(unrecorded(sample))).toBe(false);
});

describe('a draft that an agent has edited', () => {
  const bypass = connect({ from: 'work', to: 'done' });
  const policed = { ...sample, policies: { tools } };
  const digestIn = ({ state }) => ({ digest: digestOf(state.harness.versions.at(-1)) });

  test.each([
    ['of a protected harness', [ada.apply(gated), ada.open(1)], bypass, 2],
    ['that has the first gate', [ada.applyDraft(gated)], bypass, 1],
    ['that had the first gate', [ada.applyDraft(policed)], replacePolicy('tools', {}), 1],
  ])('%s is published only as it was read', (_what, steps, edit, version) => {
    const [before, after] = [given(...steps), given(...steps, bot.change(edit, version))];
    after.when(ada.publish(version)).thenRefuses('state.conflict');
    after.when(ada.publish(version, digestIn(before))).thenRefuses('state.conflict');
    expect(ada.publish(version, digestIn(after))(after.state)[0].type).toBe('VersionPublished');
  });

  test('needs no digest where no gate is at stake, and neither does a draft that only publishers edited', () => {
    const retry = replacePolicy('retry', { max_attempts: 2 });
    given(ada.applyDraft(), bot.change(retry)).when(ada.publish(1)).thenEmits('VersionPublished');
    given(bot.applyDraft(gated), bot.change(retry)).when(bot.publish(1)).thenEmits('VersionPublished');
    given(ada.apply(gated), bot.open(1), ada.change(retry, 2))
      .when(ada.publish(2))
      .thenEmits('VersionPublished');
  });
});
