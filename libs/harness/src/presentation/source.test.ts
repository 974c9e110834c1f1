import { expect, test } from 'vitest';
import { readHarness } from '../validation/validate.ts';
import { exportVersion, sourceOf } from './source.ts';

const source = `# The weekly note.
key: note
x-role: &role { instructions: Be brief. }
roles:
  writer: *role # Shared.
nodes:
  # First.
  write: { type: agent_task, role: writer }
  done: { type: end }
edges:
  - { from: write, to: done } # Last.
`;
const { document } = readHarness(source);
const afterEdit = (change) =>
  exportVersion({ source, original: document, document: { ...document, ...change } });

test('a version is exported as it was written, unless another format is asked for', () => {
  expect(exportVersion({ document, source: sourceOf(source) })).toBe(source);
  expect(JSON.parse(exportVersion({ document, source }, 'json'))).toEqual(document);
  const json = JSON.stringify(document, null, 4);
  expect(exportVersion({ document, source: sourceOf(json) })).toBe(json);
  expect(exportVersion({ document, source: json }, 'yaml')).toMatch(/^key: note\n/);
  expect(exportVersion({ document, source: sourceOf(JSON.stringify(document)) })).toMatch(/^key: note\n/);
});

test('an edit of a draft keeps the comments and anchors of the rest', () => {
  const edge = { from: 'write', to: 'done', on: 'failed' };
  expect(afterEdit({ edges: [...document.edges, edge], policies: { retry: { max_attempts: 2 } } })).toBe(
    `${source}  - { from: write, to: done, on: failed }\npolicies:\n  retry:\n    max_attempts: 2\n`,
  );
});

test('an edit that the text cannot show still gives the edited document', () => {
  const merged = source.replace('*role #', '{ <<: *role } #');
  const edited = { ...document, roles: { writer: {} } };
  expect(
    readHarness(exportVersion({ source: merged, original: document, document: edited })).document,
  ).toEqual(edited);
});
