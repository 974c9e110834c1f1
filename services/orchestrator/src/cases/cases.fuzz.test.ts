import { readdirSync, readFileSync } from 'node:fs';
import { readCaseFile, readHarness } from '@synod/harness';
import { damaged, fuzzing, GARBLED, mistyped, YAML_MARKS } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { playCase } from './index.ts';

const folder = new URL('../../../../examples/tests/', import.meta.url);

/** An example's case file, mutated as text or in one of its cases, with the harnesses that it is meant for. */
function mutantsOf(name) {
  const text = readFileSync(new URL(name, folder), 'utf8');
  const { harness, harnesses, cases } = readCaseFile(text);
  const documents = [harness, ...harnesses].map(
    (path) => readHarness(readFileSync(new URL(path, folder))).document,
  );
  const byStructure = damaged(cases.map(({ path, ...one }) => one)).map((one) =>
    JSON.stringify({ harness, cases: [one] }, null, 1),
  );
  const source = fc.oneof(mistyped([text], YAML_MARKS), { arbitrary: byStructure, weight: 3 });
  return fc.record({ source, documentsOf: fc.constant(() => documents) });
}

test('a mutated case file is played to an end, or gets errors that say where', { timeout: 0 }, () => {
  const property = fc.property(fc.oneof(...readdirSync(folder).map(mutantsOf)), ({ source, documentsOf }) => {
    const [root, ...others] = documentsOf();
    const file = readCaseFile(source);
    const errors = file.errors ?? playCase(file.cases.at(-1), file, root, others).errors;
    for (const { code, message, hint, line } of errors) {
      expect(`${message} ${hint}`).not.toMatch(GARBLED);
      if (code !== 'limit.exceeded') expect(line).toBeGreaterThan(0);
    }
  });
  fc.assert(property, fuzzing(150));
});
