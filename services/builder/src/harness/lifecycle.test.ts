import { readHarness, sourceOf } from '@synod/harness';
import { describe, expect, test } from 'vitest';
import { given, sample, versionId } from '../testing/scenario.ts';
import { stepsOf } from '../testing/steps.ts';
import { decideCreate } from './lifecycle.ts';

const { apply, applyDraft, open, publish, retire, archive, restore, start } = stepsOf();
const create =
  (identity = { key: 'sample', name: 'Sample' }) =>
  (state) =>
    decideCreate(state, identity);
const revised = { ...sample, roles: { worker: { instructions: 'Work well.' } } };

test('a key is taken once', () => {
  given(create()).when(create()).thenRefuses('state.conflict');
});

test('a malformed key is refused', () => {
  given()
    .when(create({ key: 'a b' }))
    .thenRefuses('harness.invalid');
});

test('the first apply creates, versions and publishes at once', () => {
  const state = given().when(apply()).thenEmits('HarnessCreated', 'VersionCreated', 'VersionPublished');
  expect(start()(state)).toMatchObject({ harness_key: 'sample', version: 1, document: sample });
});

test('a document that differs only in form makes no new version', () => {
  const { work, done } = sample.nodes;
  const reworded = { ...sample, nodes: { done, work }, edges: [{ to: 'done', from: 'work', on: 'done' }] };
  given(apply()).when(apply(reworded)).thenEmits();
  given(apply()).when(applyDraft(reworded)).thenEmits();
  given(applyDraft()).when(applyDraft(reworded)).thenEmits();
});

test("applying a draft's document publishes that draft", () => {
  given(apply(), applyDraft(revised)).when(apply(revised)).thenEmits('VersionPublished');
});

test('applying an older document goes back to it, as a new version', () => {
  const state = given(apply(), apply(revised)).when(apply()).thenEmits('VersionCreated', 'VersionPublished');
  expect(start()(state)).toMatchObject({ version: 3, document: sample });
});

test('runs start from the version published last, whatever its number', () => {
  const { state } = given(applyDraft(), apply(revised), publish(1, { base_version: 2 }), publish(2));
  expect(start()(state).version).toBe(1);
  expect(start({ version_id: versionId(2) })(state).document).toEqual(revised);
});

test('a harness takes the name of what it publishes, and keeps its own otherwise', () => {
  const renamed = { ...sample, name: 'Renamed' };
  expect(given(create(), applyDraft(renamed), apply()).state.harness.name).toBe('Sample');
  const state = given(create(), applyDraft(renamed))
    .when(publish(1))
    .thenEmits('VersionPublished', 'HarnessDescribed');
  expect(state.harness.name).toBe('Renamed');
});

test('a new draft is empty, or a copy of the version named', () => {
  const { versions } = given(apply(), open(), open(1)).state.harness;
  expect(versions[1].document).toEqual({ key: 'sample', name: 'sample', roles: {}, nodes: {}, edges: [] });
  expect(versions[2]).toMatchObject({ document: sample, published: null });
  given(apply()).when(open(2)).thenRefuses('not_found');
});

test('an incomplete draft cannot be published', () => {
  const { details } = given(create(), open()).when(publish(1)).thenRefuses('harness.invalid');
  expect(details.errors.map(({ code }) => code)).toEqual(['graph.no_start', 'graph.no_end']);
});

test('a draft cannot be started', () => {
  given(applyDraft()).when(start()).thenRefuses('version.not_published');
  given(apply(), applyDraft(revised))
    .when(start({ version_id: versionId(2) }))
    .thenRefuses('version.not_published');
});

test('an archived harness is neither started nor changed, until it is restored', () => {
  const archived = given(apply(), applyDraft(revised), archive);
  for (const step of [start(), start({ version_id: versionId(1) }), apply(), open(), publish(2), retire(1)]) {
    archived.when(step).thenRefuses('state.conflict');
  }
  archived.when(archive).thenEmits();
  expect(start()(archived.when(restore).thenEmits('HarnessRestored')).version).toBe(1);
});

const third = { ...sample, description: 'Third.' };

describe('two editors', () => {
  test('the second to publish from one base is refused, and told what is live', () => {
    const { details } = given(apply(), apply(revised, { base_version: 1 }))
      .when(apply(third, { base_version: 1 }))
      .thenRefuses('state.conflict');
    expect(details).toMatchObject({
      base_version: 1,
      published_version: 2,
      published_version_id: versionId(2),
    });
  });

  test('a new key is taken by the first', () => {
    given(apply(sample, { base_version: 0 }))
      .when(apply(revised, { base_version: 0 }))
      .thenRefuses('state.conflict');
    given()
      .when(apply(sample, { base_version: 3 }))
      .thenRefuses('state.conflict');
  });

  test('a call whose answer was lost can be repeated', () => {
    const step = apply(revised, { base_version: 1 });
    given(apply(), step).when(step).thenEmits();
  });

  test('a stale draft, its text and its copy are published only with the current number', () => {
    const stale = given(apply(), applyDraft(revised), apply(third), open(2));
    for (const step of [publish(2), publish(2, { base_version: 1 }), apply(revised), publish(4)])
      stale.when(step).thenRefuses('state.conflict');
    stale.when(publish(2, { base_version: 3 })).thenEmits('VersionPublished');
    stale.when(apply(revised, { base_version: 3 })).thenEmits('VersionCreated', 'VersionPublished');
  });

  test('a copy of an older version goes back to it on purpose', () => {
    given(apply(), apply(revised), open(1)).when(publish(3)).thenEmits('VersionPublished');
  });
});

describe('source text', () => {
  const text = '# Why.\nkey: sample\nnodes:\n  done: { type: end }\n';
  const applyText = (sent) => apply(readHarness(sent).document, { source: sourceOf(sent) });

  test('a change of comments alone makes a version', () => {
    given(applyText(text))
      .when(applyText(text.replace('Why', 'How')))
      .thenEmits('VersionCreated', 'VersionPublished');
  });

  test.each([
    ['line ends', text.replaceAll('\n', '\r\n')],
    ['no last line end', text.trimEnd()],
    ['a byte-order mark', `\ufeff${text}`],
    ['a Markdown fence', `\`\`\`yaml\n${text}\`\`\``],
    ["a program's JSON", JSON.stringify(readHarness(text).document)],
    ['its export as JSON', JSON.stringify(readHarness(text).document, null, 2)],
  ])('%s makes none', (_what, sent) => {
    given(applyText(text)).when(applyText(sent)).thenEmits();
  });
});

describe('retiring', () => {
  test('a retired version can be neither started nor published again', () => {
    const retired = given(apply(), apply(revised), retire(1));
    retired.when(start({ version: 1 })).thenRefuses('version.not_published');
    retired.when(publish(1)).thenRefuses('state.conflict');
    retired.when(retire(1)).thenEmits();
    expect(start()(retired.state).version).toBe(2);
  });

  test('the live one gives way to the one published before it that is not retired', () => {
    const steps = [applyDraft(), apply(revised), apply(third), publish(1, { base_version: 3 }), retire(3)];
    expect(start()(given(...steps, retire(1)).state).version).toBe(2);
    given(...steps, retire(1), retire(2))
      .when(start())
      .thenRefuses('version.not_published');
  });

  test('a draft is not retired, nor a version by someone who takes another to be live', () => {
    given(applyDraft()).when(retire(1)).thenRefuses('version.not_published');
    given(apply(), apply(revised))
      .when(retire(1, { base_version: 1 }))
      .thenRefuses('state.conflict');
  });
});
