import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { TraceExport } from './export.ts';
import { runTraces } from './runs.ts';

const step = { step_id: 's', node: 'n' };
const item = { work_item_id: 'w' };
const granted = { type: 'LeaseGranted', ...item, agent: {} };
const usage = { tokens: 1, cost_micro_usd: 1, model_calls: 1 };
const opened = [
  { type: 'StepStarted', ...step },
  { type: 'WorkItemOpened', ...step, ...item, kind: 'agent_task', requirements: { role: 'r' } },
];

async function spansOf(events) {
  const env = await openTestEnvironment();
  await storeCommit(env, { org: 'o', category: 'run', key: 'one', version: 1 }, events);
  const spans = [];
  await new TraceExport(
    env,
    { record: (span) => spans.push(span), flush: async () => {} },
    runTraces,
  ).advance();
  return spans;
}

test.each([
  [true, [1, undefined, 1]],
  [undefined, [undefined, undefined, undefined]],
])(
  'an attempt without its whole cost is marked if its run counts those: %s',
  async (counts_unreported, marks) => {
    const spans = await spansOf([
      {
        type: 'RunCreated',
        harness_key: 'h',
        trace_id: 'a'.repeat(32),
        trace_flags: '01',
        counts_unreported,
      },
      ...opened,
      ...[false, true].flatMap((priced) => [
        granted,
        { type: 'UsageReported', ...item, usage, priced },
        { type: 'AttemptFailed', ...item },
      ]),
      granted,
      { type: 'WorkItemWithdrawn', ...item },
    ]);
    const attempts = spans.filter(({ name }) => name === 'invoke_agent r');
    expect(attempts.map(({ attributes }) => attributes['synod.usage.unreported'])).toEqual(marks);
  },
);

test('a run tells what it started from, and an attempt how many files it did not hand on', async () => {
  const spans = await spansOf([
    { type: 'RunCreated', harness_key: 'h', trace_id: 'a'.repeat(32), trace_flags: '01' },
    ...opened,
    granted,
    { type: 'CommitPinned', commit: 'c', uncommitted: { included: true, files: ['a', 'b'] } },
    { type: 'WorkItemCompleted', ...item, discarded_files: ['.env'] },
    { type: 'RunCompleted' },
  ]);
  expect(Object.fromEntries(spans.map(({ name, attributes }) => [name, attributes]))).toMatchObject({
    'run h': { 'synod.code.commit': 'c', 'synod.code.uncommitted_files': 2 },
    'invoke_agent r': { 'synod.code.discarded_files': 1 },
  });
});

test("a child's trace is its own, and links to its parent's step", async () => {
  const [parentTrace, stepSpan] = ['b'.repeat(32), 'c'.repeat(16)];
  const [root] = await spansOf([
    {
      type: 'RunCreated',
      harness_key: 'h',
      trace_id: 'a'.repeat(32),
      trace_flags: '01',
      ancestors: ['run_root', 'run_parent'],
      parent_step: { traceparent: `00-${parentTrace}-${stepSpan}-01` },
    },
  ]);
  expect(root).toMatchObject({
    own: { traceId: 'a'.repeat(32) },
    link: { traceId: parentTrace, spanId: stepSpan },
    attributes: { 'synod.parent_run_id': 'run_parent', 'synod.root_run_id': 'run_root' },
  });
});

test("a run's labels are on its own spans", async () => {
  const trace = { trace_id: 'a'.repeat(32), trace_flags: '01' };
  const spans = await spansOf([
    { type: 'RunCreated', harness_key: 'h', labels: { fleet: 'may' }, ...trace },
    { type: 'RunCompleted' },
  ]);
  expect(spans.map(({ name, attributes }) => [name, attributes['synod.label.fleet']])).toEqual([
    ['invoke_workflow h', 'may'],
    ['run h', 'may'],
  ]);
});
