import { readdirSync, readFileSync } from 'node:fs';
import { isRefusal } from '@synod/contracts';
import { canonicalForm, compileHarness, exportVersion, readHarness, renderMermaid } from '@synod/harness';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { describeOnBothBackings } from '../support/index.ts';
import { damaged } from './damage.ts';
import { fuzzing } from './length.ts';
import { mistyped, YAML_MARKS } from './typing.ts';
import { Witness } from './witness.ts';
import { GARBLED } from './wording.ts';

const folder = new URL('../../examples/', import.meta.url);
const examples = readdirSync(folder)
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => readFileSync(new URL(name, folder), 'utf8'));

/** The settings that no example has. */
const rarities = `key: rarities
input_schema:
  $defs: { word: { type: string, pattern: "^\\\\w+$", format: email } }
  properties: { a: { $ref: "#/$defs/word" }, b: { anyOf: [{ enum: [1] }, { const: 2, multipleOf: 2 }] } }
output_schema: { type: object, dependentRequired: { a: [b] }, patternProperties: { x: { uniqueItems: true } } }
roles:
  worker: { reserve: { tokens: 5, cost_usd: 0.5 }, tools: { deny: ["artifact.*"] }, distinct_by: principal }
nodes:
  shape: { type: transform, config: { expression: '[1, 2].map(x, {"n": x * 2, "is": run.id.matches("^r")})' } }
  check: { type: condition, config: { expression: 'input.?a.orValue("") == "" && size(steps) > 0' } }
  each: { type: parallel_group, role: worker, config: { for_each: steps.shape.output, max_failures: 1, max_concurrency: 1, prompt: "{{ item.n }}", timeout_sec: 60 } }
  talk: { type: debate, role: worker, config: { deadline_sec: 60, anonymous: false } }
  gate: { type: human_gate, config: { subject: steps.each.output, min_approvals: 1, timeout_sec: 60 } }
  done: { type: end, config: { output: '{"all": steps.each.output}', message: "{{ iteration }}" } }
edges:
  - { from: shape, to: check }
  - { from: check, to: each, on: true }
  - { from: check, to: done, on: false }
  - { from: each, to: talk }
  - { from: talk, to: gate }
  - { from: gate, to: done }
policies:
  retry: { max_attempts: 2, backoff_sec: 1 }
  context: { sections: [all_steps], exclude: [n], max_tokens: 50 }
  budget: { max_duration_sec: 600, max_tokens: 100, max_rounds: 3, max_model_calls: 9 }
`;
const texts = [...examples, rarities];

const byText = mistyped(texts, YAML_MARKS);
const byStructure = fc
  .tuple(
    damaged(texts.map((text) => parse(text))),
    fc.constantFrom(JSON.stringify, (value) => stringify(value, { doubleQuotedAsJSON: true })),
  )
  .map(([document, write]) => write(document));
const asBytes = fc
  .tuple(byText, fc.constantFrom('utf16le', 'latin1'), fc.nat(1))
  .map(([text, encoding, skipped]) => Buffer.from(text, encoding).subarray(skipped));

test('the files that are mutated are valid', () => {
  expect(texts.flatMap((text) => readHarness(text).errors)).toEqual([]);
});

test('a mutated file gets errors that say where, or else compiles and survives an export', {
  timeout: 0,
}, () => {
  const source = fc.oneof({ arbitrary: fc.oneof(byText, byStructure), weight: 9 }, asBytes);
  const property = fc.property(source, (text) => {
    const { valid, errors, warnings, document } = readHarness(text);
    for (const { code, message, hint, line } of [...errors, ...warnings]) {
      expect(`${message} ${hint}`).not.toMatch(GARBLED);
      if (code !== 'limit.exceeded') expect(line).toBeGreaterThan(0);
    }
    if (valid) compileHarness(document);
    if (!document) return;
    expect(renderMermaid(document)).toMatch(/^flowchart/);
    const again = readHarness(exportVersion({ document }));
    expect([again.valid, canonicalForm(again.document)]).toEqual([valid, canonicalForm(document)]);
  });
  fc.assert(property, fuzzing(200));
});

// The suite's organisation has no runner, so no command of a mutated file is ever run.
describeOnBothBackings('a mutated harness that is valid', (synod) => {
  const input = { question: 'Why?', topic: 'Tides', questions: ['a', 'b'], ticket: 'Fix it.' };
  const mayStopAStart = ['input.schema_violation'];
  const MOST_STEPS = 4;

  test('is published, starts, and takes work', { timeout: 0 }, async () => {
    const witness = new Witness();
    const call = (name, args) => witness.call(synod.admin, name, args);
    const valid = fc.oneof(byText, byStructure).filter((text) => readHarness(text).valid);
    let started = 0;
    for (const document of fc.sample(valid, fuzzing(20))) {
      const { version_id } = await synod.publish(document);
      const run = await call('council.start_run', { version_id, input, workspace: { project: 'absent' } });
      if (isRefusal(run)) {
        expect(mayStopAStart, document).toContain(run.code);
        continue;
      }
      started++;
      const { run_id } = run;
      for (let step = 0; step < MOST_STEPS; step++) {
        const { lease_token } = await call('work.claim', { run_id, agent_id: `agent-${step}` });
        if (!lease_token) break;
        const output = { pass: true, verdict: 'approved', text: 'Done.' };
        await call('work.complete', { lease_token, output, usage: { tokens: 1, cost_usd: 0.01 } });
      }
      await call('council.get_run', { run_id });
      await call('council.cancel_run', { run_id });
    }
    expect(witness.faults).toEqual([]);
    // Many examples want an input of their own.
    expect(started).toBeGreaterThan(4);
  });
});
