import { jsonBytes, limits, workContext } from '@synod/contracts';
import { expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { contextMentions, readContext } from './context.ts';
import { findLease } from './lease-token.ts';

function read(scenario, claim, part) {
  const lease = findLease(scenario.run, claim);
  let [text, cursor] = ['', undefined];
  do {
    const page = readContext(scenario.run, lease, { part, cursor, max_chars: 300_000 });
    [text, cursor] = [text + page.text, page.next_cursor];
  } while (cursor);
  return JSON.parse(text);
}

const keys = Array.from({ length: 10 }, (_, at) => `n${at}`);
const outputOf = (key) => ({ secret: 'hush', text: 'x'.repeat(1_000_000), last: `end of ${key}` });

function afterLargeOutputs(context = {}, last = 'task') {
  const nodes = { fork: 'parallel_group', ...Object.fromEntries(keys.map((key) => [key, 'task'])) };
  const edges = `${keys.map((key) => `fork>${key} ${key}>last`).join(' ')} last>end`;
  const scenario = new Scenario(harness({ ...nodes, last, end: 'end' }, edges, { policies: { context } }), {
    input: { topic: 'tides' },
  });
  for (const key of keys) scenario.work(key, outputOf(key));
  return { scenario, claim: scenario.claim() };
}

test('what a context has no room for is marked, and its lease reads it in pages', () => {
  const { scenario, claim } = afterLargeOutputs();
  const { context } = claim;
  expect(jsonBytes(workContext.parse(context))).toBeLessThanOrEqual(limits.context_bytes.max);
  expect(context.omitted).toEqual(
    ['n8', 'n9'].map((key) => ({ part: `/predecessors/${key}`, reason: 'too_large' })),
  );
  expect(context).toMatchObject({
    run_input: { topic: 'tides' },
    predecessors: { n0: outputOf('n0'), n9: { truncated: true, see: 'work.read_context' } },
  });
  expect(read(scenario, claim, '/predecessors/n9')).toEqual(outputOf('n9'));
  expect(contextMentions(scenario.run, findLease(scenario.run, claim), 'end of n9')).toBe(true);
  expectRefusal(() => read(scenario, claim, '/all_steps/n9'), 'not_found');
});

test('pages show nothing that the context policy keeps back', () => {
  const { scenario, claim } = afterLargeOutputs({ exclude: ['secret'] });
  expect(JSON.stringify(claim.context).includes('hush')).toBe(false);
  expect(Object.keys(read(scenario, claim, '/predecessors/n9'))).toEqual(['text', 'last']);
  expectRefusal(() => read(scenario, claim, '/predecessors/n9/secret'), 'not_found');
  expect(contextMentions(scenario.run, findLease(scenario.run, claim), 'hush')).toBe(false);

  const capped = afterLargeOutputs({ max_tokens: 1000 });
  expect(capped.claim.context.omitted).toBeUndefined();
  expect(read(capped.scenario, capped.claim, '/predecessors/n9')).toEqual(
    capped.claim.context.predecessors.n9,
  );
});

test('a prompt past the limit is cut short too', () => {
  const prompt = keys.map((key) => `{{ steps.${key}.output.text }}`).join('');
  const { scenario, claim } = afterLargeOutputs(
    {},
    { type: 'agent_task', role: 'worker', config: { prompt } },
  );
  expect(claim.context.omitted).toContainEqual({ part: '/prompt', reason: 'too_large' });
  expect(read(scenario, claim, '/prompt').length).toBe(10_000_000);
});

test.each([
  ['input.job.files', '/run_input/job/files', (context) => context.run_input],
  [
    'steps.plan.output.job.files.filter(file, true)',
    '/predecessors/plan/job/files',
    (context) => context.predecessors.plan,
  ],
])('an element of %s is sent a short list, but not a long one', (for_each, part, holderIn) => {
  const claimWith = (files) => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each, max_concurrency: 1 } };
    const data = { job: { files, goal: 'lint' } };
    const document = harness({ plan: 'task', each, end: 'end' }, 'plan>each each>end');
    const scenario = new Scenario(document, { input: data });
    scenario.work('plan', data);
    return { scenario, claim: scenario.claim() };
  };
  expect(holderIn(claimWith(['a', 'b']).claim.context).job.files).toEqual(['a', 'b']);

  const files = Array.from({ length: 2000 }, (_, at) => `src/file-${at}.ts`);
  const { scenario, claim } = claimWith(files);
  expect(claim.context).toMatchObject({ item: files[0], omitted: [{ part, reason: 'for_each_list' }] });
  expect(holderIn(claim.context).job).toMatchObject({ goal: 'lint', files: { truncated: true } });
  expect(read(scenario, claim, part)).toEqual(files);
});
