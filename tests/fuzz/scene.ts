import { noFindings } from '@synod/contracts';
import { profile } from './mock-runner.ts';

const seat = (type) => ({ type, role: 'member', config: { deliberation_key: 'topic' } });
const task = { type: 'agent_task', role: 'member', config: { prompt: 'Do {{ input }}.' } };
const COMMIT = 'c'.repeat(40);

function harness(key, nodes, rest = {}) {
  const keys = [...Object.keys(nodes), 'done'];
  const edges = keys.slice(1).map((to, at) => ({ from: keys[at], to }));
  return { key, roles: { member: {} }, nodes: { ...nodes, done: { type: 'end' } }, edges, ...rest };
}

async function start(call, document, args = {}) {
  await call('harness.apply', { document: JSON.stringify(document) });
  return (await call('council.start_run', { harness_id: document.key, ...args })).run_id;
}

async function claim(call, run_id, agent_id = 'ada') {
  const { lease_token } = await call('work.claim', { run_id, agent_id });
  return (name, args = {}) => call(name, { lease_token, ...args });
}

async function drafts(call) {
  await call('harness.apply', { document: JSON.stringify(harness('draft', { work: task })) });
  const { version_id } = await call('harness.create_version', { harness_id: 'draft' });
  await call('harness.add_role', {
    version_id,
    key: 'spare',
    reserve: { tokens: 1 },
    tools: { deny: ['artifact.*'] },
  });
  await call('harness.set_policy', { version_id, category: 'retry', policy: { max_attempts: 2 } });
  await call('harness.set_input_schema', { version_id, schema: { type: 'object' } });
  await call('harness.add_workflow_node', { version_id, key: 'spare', ...task });
  await call('harness.add_edge', { version_id, from: 'spare', to: 'spare' });
  await call('harness.get_version', { version_id });
}

/** Leaves a seat taken in a debate, in a vote and in a judgement. */
async function councils(call) {
  const document = harness('council', { debate: seat('debate'), vote: seat('vote'), judge: seat('judge') });
  for (const stage of ['debate', 'vote', 'judge']) {
    const run_id = await start(call, document);
    const debater = await claim(call, run_id);
    const { proposal_id } = await debater('council.submit_proposal', { summary: 'A queue.' });
    await debater('council.add_claim', { proposal_id, statement: 'It is fast.' });
    await debater('council.revise_proposal', { proposal_id, summary: 'A fair queue.' });
    await debater('council.submit_critique', { proposal_id, body: 'It is not.' });
    if (stage === 'debate') continue;
    await debater('work.complete');
    const voter = await claim(call, run_id);
    await voter('council.cast_vote', { choices: [proposal_id] });
    if (stage === 'vote') continue;
    await voter('work.complete');
    await claim(call, run_id, 'bob');
  }
}

async function runs(call) {
  const policies = {
    budget: { max_cost_usd: 5, max_duration_sec: 3600 },
    tools: { require_approval: ['task_plan.create'] },
  };
  const roles = { member: { reserve: { tokens: 10, cost_usd: 1 } } };
  const spread = { type: 'parallel_group', role: 'member', config: { for_each: '[1, 2, 3, 4]' } };
  const busy = await start(
    call,
    harness('spread', { spread, tickets: { type: 'create_flow_nodes' } }, { roles, policies }),
  );
  await (await claim(call, busy))('artifact.put', { name: 'notes', text: 'Some notes.' });
  const holder = await claim(call, busy);
  await holder('work.heartbeat', { progress: 'Halfway.' });
  await holder('work.read_context', { part: '/run_input' });

  const failed = await start(call, harness('one', { work: task }));
  await (await claim(call, failed))('work.fail', { error: 'No.', retryable: false });
  const coding = await start(call, harness('one', { work: task }), { workspace: { project: 'shop' } });
  const { lease_token } = await call('runner.claim_work', {
    runner: profile.name,
    offers: ['project:shop'],
    wait_ms: 1000,
  });
  if (lease_token) await call('runner.pin_commit', { lease_token, commit: COMMIT });
  await start(call, harness('one', { work: task }), { hold: true });
  const gated = await start(call, harness('gate', { gate: { type: 'human_gate' } }));
  const pause = { type: 'wait', config: { signal: 'go', timeout_sec: 3600 } };
  const waiting = await start(call, harness('waits', { first: pause, second: pause }));
  await call('council.signal_run', { run_id: waiting, signal: 'go', payload: { n: 1 } });
  await call('council.cancel_run', { run_id: await start(call, harness('waits', { first: pause })) });
  await call('council.retry_runs', { filter: { harness_id: 'one' }, dry_run: true });
  await call('council.cancel_runs', { run_ids: [gated], dry_run: true });
  const each = { type: 'child_run', config: { harness: 'waits', for_each: '[1, 2]' } };
  await call('council.pause_run', {
    run_id: await start(call, harness('parent', { each })),
    reason: 'Wait.',
  });
  await call('council.get_patch', { run_id: coding });
  for (const run_id of [failed, coding, gated, waiting]) await call('council.get_run', { run_id });
  await call('council.list_events', { run_id: busy, limit: 1 });
}

async function board(call) {
  const { node_id } = await call('board.create_node', { title: 'Epic' });
  await call('board.create_node', { title: 'Task', parent_id: node_id });
  await call('board.update_node', { node_id, status: 'in_progress' });
  const flow_nodes = [
    { key: 'a', title: 'A' },
    { title: 'B', depends_on: ['a'] },
  ];
  await call('task_plan.create', { flow_nodes });
  await call('task_plan.confirm', {
    task_plan_id: (await call('task_plan.create', { flow_nodes })).task_plan_id,
  });
  await call('artifact.put', { name: 'image', base64: 'AAEC', media_type: 'image/png' });
  await call('board.list_nodes', { limit: 1 });
}

async function takeJob(call, offers) {
  const { runner_id, name: runner, lease_sec } = profile;
  for (;;) {
    const { job } = await call('runner.claim', { runner_id, runner, offers, lease_sec, wait_ms: 1000 });
    if (job) return job.lease_token;
  }
}

/** Leaves a task that has ended, one that runs and one that waits. */
async function tasks(call) {
  const order = {
    prompt: 'Tidy up.',
    agent: 'mock',
    project: 'shop',
    mode: 'workspace-write',
    wait_for_result: false,
  };
  const findings = { ...noFindings(), changed_files: ['a.txt'] };
  for (const stage of ['ended', 'running', 'queued']) {
    const { run_id } = await call('run_subagent', order);
    if (stage === 'queued') continue;
    const lease_token = await takeJob(call, ['runner:mock', 'executor:mock', 'project:shop']);
    await call('runner.start_task', { lease_token, workspace_path: '/shop' });
    await call('runner.renew_task', { lease_token });
    if (stage === 'running') continue;
    const logs = { stdout: '', stderr: '', executor_log: '' };
    await call('runner.finish_task', {
      lease_token,
      status: 'completed',
      changes_known: true,
      findings,
      logs,
    });
    await call('get_task_result', { run_id });
  }
}

/**
 * Leaves a session that is idle and one that waits for an approval and an answer, both kept by the mock
 * runner. A third is there for its lease, since a session whose reports are noise confirms no order.
 */
async function sessions(call, { runner, memory }) {
  const options = [{ option_id: 'yes', name: 'Yes', kind: 'allow_once' }];
  const items = [
    {
      id: 'item_1',
      type: 'approval',
      approval_id: 'item_1',
      title: 'Edit',
      kind: 'edit',
      input: {},
      options,
      status: 'pending',
    },
    {
      id: 'item_2',
      type: 'question',
      question_id: 'item_2',
      message: 'Which?',
      requested_schema: {},
      status: 'pending',
    },
  ];
  const config_options = [
    { config_id: 'mode', name: 'Mode', value: 'ask', choices: [{ value: 'ask', name: 'Ask' }] },
  ];
  for (const stage of ['idle', 'asking', 'loose']) {
    const { session } = await call('session.open', { subagent: 'mock', project: 'shop', reuse: false });
    const lease_token = await takeJob(call, ['sessions:mock']);
    const report = (number, news) =>
      call('runner.report_session', { lease_token, number, news: { items: [], settled: [], ...news } });
    await report(1, { native_id: 'n', config_options });
    if (stage !== 'idle') await call('session.prompt', { session, text: 'Go on.' });
    await report(2, stage === 'idle' ? {} : { items });
    memory.hide(stage === 'loose' ? session : lease_token);
    if (stage !== 'loose') runner.keepSession(lease_token, 2);
  }
  runner.takeSessions();
}

async function triggers(call) {
  const schedule = { cron: '0 0 1 1 *', timezone: 'Europe/Paris' };
  await call('trigger.put', {
    key: 'yearly',
    harness_id: 'gate',
    title: '{{ event.scheduled_at }}',
    schedule,
  });
  for (const key of ['hook', 'spare'])
    await call('trigger.put', { key, harness_id: 'gate', webhook: { verify: 'bearer', secret: 'hook' } });
  await call('trigger.fire', { key: 'hook', event: { body: { n: 1 } } });
  await call('trigger.preview', schedule);
  await call('trigger.get', { key: 'hook' });
  await call('trigger.delete', { key: 'spare' });
}

/** Leaves the ids of a run and a task that are erased. */
async function erasures(call) {
  const run_id = await start(call, harness('one', { work: task }), { hold: true });
  await call('council.cancel_run', { run_id });
  await call('council.erase_run', { run_id });
  const queued = await call('run_subagent', {
    prompt: 'Forget it.',
    agent: 'mock',
    project: 'shop',
    wait_for_result: false,
  });
  for (const name of ['cancel_subagent_run', 'erase_task']) await call(name, { run_id: queued.run_id });
  await call('admin.set_retention', { team: 'legal', runs_days: 3650 });
}

/** Fills an organisation with one of everything that a call can name. `call` throws a refusal. */
export async function setScene(call, cast) {
  await call('runner.register', { runner: profile });
  await call('admin.create_token', { name: 'spare', roles: ['viewer'] });
  await call('team.put', { key: 'payments', name: 'Payments', max_leases: 100 });
  await call('board.create_node', { title: 'Theirs', team: 'payments' });
  await call('team.list', {});
  // Its secret is missing, so nothing is ever called.
  await call('connection.put', { key: 'chat', type: 'slack', secret: 'unset' });
  await call('connection.test', { key: 'chat' });
  await call('connection.put', { key: 'old', type: 'slack', secret: 'unset' });
  await call('connection.delete', { key: 'old' });
  await call('subscription.put', { key: 'gates', connection: 'chat', events: ['approval.requested'] });
  for (const part of [erasures, drafts, councils, runs, triggers, board, tasks, sessions])
    await part(call, cast);
}
