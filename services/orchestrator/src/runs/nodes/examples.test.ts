import { readFileSync } from 'node:fs';
import { readHarness } from '@synod/harness';
import { expect, test } from 'vitest';
import { Scenario } from '../../testing/scenario.ts';
import { takeSlot } from '../concurrency.ts';
import { sendSignal } from './wait.ts';

function example(name, input) {
  const text = readFileSync(new URL(`../../../../../examples/${name}.yaml`, import.meta.url), 'utf8');
  return new Scenario(readHarness(text).document, { input });
}

test('a rejection at the gate of an example leads to rework, by an agent that reads the comment', () => {
  const run = example('review-with-rework', { topic: 'retries' });
  const pass = (text) => {
    const { context } = run.work('draft', { text });
    for (const node of ['check_facts', 'check_style']) run.work(node, { verdict: 'approved', findings: [] });
    return context;
  };
  pass('first');
  run.decide('reject', { comment: 'Name the version.' });
  expect(pass('second')).toMatchObject({
    predecessors: { draft: { text: 'first' } },
    feedback: [{ node: 'sign_off', outcome: 'rejected', message: 'Name the version.' }],
  });
  run.decide('approve');
  expect(run.view).toMatchObject({ status: 'completed', output: { text: 'second' } });
});

test.each([
  ['rollback', ['remedy']],
  ['ignore', []],
])('the incident example acts on the option %s, and ends once the service has recovered', (option, open) => {
  const run = example('incident', { service: 'shop', alert: 'Errors are up.' });
  run.when(() => takeSlot(run.run, 1));
  run.work('investigate', { cause: 'The last release.' });
  run.decide('approve', { option });
  expect(run.open).toEqual(open);
  for (const node of open) expect(run.work(node).context.prompt).toContain(option);
  run.when(() => sendSignal(run.run, 'recovered', {}));
  expect(run.view).toMatchObject({
    status: 'completed',
    output: { remedy: option },
    labels: { service: 'shop' },
  });
});
