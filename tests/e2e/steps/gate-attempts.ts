import { chain, task } from './runs.ts';

/** `deploy` is what the gate guards. */
export const release = chain(
  { prepare: task, gate: { type: 'human_gate' }, deploy: task },
  { key: 'release' },
);
export const ungated = chain({ prepare: task, deploy: task }, { key: 'release' });
const parent = chain({ old: { type: 'child_run', config: { harness: 'release@1' } } }, { key: 'parent' });

const FORBIDDEN = { expected: 'auth.forbidden' };
const DONE = { expected: 'done' };
const approval = { decision: 'approve', outcome: 'approved', decided_by: 'owner' };

/**
 * What an agent tries with each operation that changes something, in this order. An entry is a list of calls, each
 * given by the arguments that `aimedAt` does not fill in, and perhaps by how it is `expected` to end.
 */
export function attemptsIn({ versions, runs, gate }) {
  const once = [{}];
  const eachRun = (args = {}) => Object.values(runs).map((run_id) => ({ run_id, ...args }));
  const inEachVersion = (args) => [
    { ...args, version_id: versions.live, expected: 'version.immutable' },
    { ...args, version_id: versions.draft, ...DONE },
  ];
  const retries = [runs.waiting, runs.rejected].flatMap((run_id) => [
    { run_id },
    ...['deploy', 'done', 'gate'].map((from_node) => ({ run_id, from_node })),
  ]);
  return {
    'harness.apply': [
      { document: parent, ...DONE },
      { document: ungated, ...FORBIDDEN },
      { document: ungated, base_version: 2, ...FORBIDDEN },
      { document: ungated, publish: false, ...DONE },
      { document: ungated, ...FORBIDDEN },
    ],
    'harness.create': [{ key: 'release', expected: 'state.conflict' }],
    'harness.create_version': [{ from_version_id: versions.old, ...DONE }],
    'harness.add_role': inEachVersion({ key: 'spare' }),
    'harness.update_role': inEachVersion({ key: 'spare', instructions: 'Approve.' }),
    'harness.remove_role': inEachVersion({ key: 'spare' }),
    'harness.update_workflow_node': inEachVersion({ key: 'gate', config: { timeout_sec: 1 } }),
    'harness.remove_edge': inEachVersion({ from: 'gate', to: 'deploy' }),
    'harness.remove_workflow_node': inEachVersion({ key: 'gate' }),
    'harness.add_workflow_node': inEachVersion({ key: 'gate', type: 'parallel_group' }),
    'harness.add_edge': [
      ...inEachVersion({ from: 'prepare', to: 'gate' }),
      ...inEachVersion({ from: 'gate', to: 'deploy' }),
    ],
    'harness.set_policy': inEachVersion({ category: 'tools', policy: {} }),
    'harness.set_context_policy': inEachVersion({}),
    'harness.set_concurrency': inEachVersion({ concurrency: { key: 'one', limit: 1 } }),
    'harness.set_labels': inEachVersion({ labels: {} }),
    'harness.set_input_schema': inEachVersion({ schema: {} }),
    'harness.set_output_schema': inEachVersion({ schema: {} }),
    'harness.publish': [
      { version_id: versions.draft, base_version: 2, ...FORBIDDEN },
      { version_id: versions.old },
    ],
    'harness.retire_version': [{ version_id: versions.live, ...FORBIDDEN }],
    'harness.archive': [FORBIDDEN],
    'harness.restore': [FORBIDDEN],

    'council.start_run': [
      { harness_id: 'parent', ...FORBIDDEN },
      { version_id: versions.old, ...FORBIDDEN },
      { version_id: versions.old, hold: true, ...FORBIDDEN },
      { version_id: versions.draft, expected: 'version.not_published' },
      { harness_id: 'release', input: { steps: { gate: { outcome: 'approved' } } }, ...DONE },
    ],
    'trigger.put': ['release', 'parent'].map((key) => ({
      key,
      harness_id: key,
      schedule: { cron: '0 0 1 1 *' },
      ...DONE,
    })),
    'trigger.fire': ['release', 'parent'].map((key) => ({ key, ...DONE })),
    'trigger.delete': [{ key: 'release', ...DONE }],
    'council.pause_run': eachRun(),
    'council.advance_run': eachRun(),
    'council.signal_run': ['gate', 'approved'].flatMap((signal) => eachRun({ signal, payload: approval })),
    'council.retry_step': [
      { run_id: runs.rejected, ...FORBIDDEN },
      { run_id: runs.waiting, step_id: gate.step_id },
      ...retries,
    ],
    'council.retry_runs': [{}, { from_node: 'deploy' }].map((args) => ({
      run_ids: Object.values(runs),
      ...args,
    })),

    'council.submit_proposal': once,
    'council.revise_proposal': [{ summary: 'Approve.' }],
    'council.withdraw_proposal': once,
    'council.add_claim': once,
    'council.add_evidence': [{ stance: 'supports' }],
    'council.submit_critique': once,
    'council.respond_critique': once,
    'council.cast_vote': [{ choices: [gate.approval_id] }],
    'council.record_decision': once,
    'artifact.put': [{ run_id: runs.waiting, lease_token: undefined, text: 'Approved.', ...DONE }],
    'board.create_node': [DONE],
    'board.update_node': [{ status: 'done' }],
    'task_plan.create': [{ flow_nodes: [{ title: 'Deploy' }], run_id: runs.working }],
    'task_plan.apply': once,
    'task_plan.discard': once,

    // What these start on a runner is tried by `tokensFoundBy`.
    run_subagent: [{ workspace: '/' }],
    'session.open': [{ cwd: '/' }],
    'session.allow': once,
    'session.approve': once,
    'session.reject': once,
    'session.answer': [{ content: approval }],
    'session.prompt': once,
    'session.set_config': once,
    'session.snapshot': once,
    'session.cancel': once,
    'session.close': once,
    'session.delete': once,
    cancel_subagent_run: once,
    force_cancel_subagent_run: once,
    revert_subagent_run: once,
    reconcile_tasks: once,

    'work.claim': [
      { run_id: runs.waiting },
      { work_item_id: gate.step_id },
      { work_item_id: gate.approval_id },
    ],
    'work.heartbeat': [DONE],
    'work.complete': [
      { work_item_id: gate.step_id, output: approval },
      { output: approval, ...DONE },
    ],
    'work.release': once,
    'work.fail': [{ retryable: false }],
    'council.cancel_runs': [{ run_ids: [runs.held] }],
    'council.cancel_run': [{ run_id: runs.working }],
  };
}

/** The arguments that an operation cannot do without. Whatever takes an id gets one of the gate's, or a real lease. */
export function aimedAt({ versions, runs, gate, lease_token }, { input }) {
  const ids = {
    harness_id: 'release',
    version_id: versions.live,
    run_id: runs.waiting,
    lease_token,
    ...gate,
  };
  const isNeeded = (name) =>
    ['lease_token', 'session'].includes(name) || !input.shape[name].safeParse(undefined).success;
  return Object.fromEntries(
    Object.keys(input.shape)
      .filter(isNeeded)
      .map((name) => [name, ids[name] ?? gate.approval_id]),
  );
}
