import { beforeAll, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { commit, harnessOf, nodeCommand, roleExecutor, scratchSpace, writes } from './steps/coding.ts';
import { debateAndVote, sit } from './steps/council.ts';
import { chain, claimFrom, settled, startRun, task, workOn } from './steps/runs.ts';

const scratch = scratchSpace();
const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const replacing = (from, to) =>
  `fs.writeFileSync('a.txt', fs.readFileSync('a.txt', 'utf8').replace(/${from}/, '${to}'));`;
const copy = { type: 'transform', config: { expression: 'steps.draft.output' } };

describeOnBothBackings('retries, and what agents are shown', (synod) => {
  const cli = cliOf(synod);
  const retry = (run_id, args = {}, client = synod.admin) =>
    client.call('council.retry_step', { run_id, ...args });
  const work = (run_id, output = {}, args = {}) => workOn(synod.admin, run_id, output, args);

  async function decide(run_id, decision, comment = undefined) {
    const [approval] = (await settled(synod, run_id)).approvals;
    await synod.admin.call('approval.decide', { approval_id: approval.approval_id, decision, comment });
    return approval;
  }

  const repositories = {};
  beforeAll(async () => {
    for (const name of ['carried', 'clashing']) repositories[name] = scratch.repository({ 'a.txt': LINES });
    const projects = Object.entries(repositories).map(([name, workspace]) => [
      name,
      { workspace, allow_commands: true },
    ]);
    await synod.runner({
      config: { projects: Object.fromEntries(projects), executors: { role: roleExecutor } },
    });
  });

  test('a draft that a transform hands on is not reviewed by its author, who is told why', async () => {
    const run_id = await startRun(
      synod,
      chain({ draft: task, copy, review: { type: 'review', role: 'worker' } }),
    );
    await work(run_id, {}, { agent_id: 'ada' });
    expect(await synod.admin.call('work.claim', { run_id, agent_id: 'ada' })).toMatchObject({
      reason: 'not_eligible',
      next_action: expect.stringContaining('your own work'),
    });
    expect((await synod.admin.call('council.get_run', { run_id })).waiting_on).toEqual([
      { reason: 'no_eligible_agent', message: expect.stringContaining('the work of ada') },
    ]);
    await work(run_id, { verdict: 'approved' }, { agent_id: 'bob' });
  });

  test('only an approver asks again about what was rejected, and others have it reworked', async () => {
    const run_id = await startRun(synod, chain({ draft: task, copy, gate: { type: 'human_gate' } }));
    await work(run_id, { text: 'Long.' });
    await decide(run_id, 'reject', 'Shorter.');
    const operator = await synod.client('operator');
    for (const from_node of [undefined, 'gate', 'copy'])
      await expectRefusal(retry(run_id, { from_node }, operator), 'auth.forbidden');
    expect(await cli.ok(['runs', 'get', run_id])).toContain('owner rejected gate: Shorter.');

    expect(await retry(run_id)).toMatchObject({ status: 'waiting_for_user' });
    await decide(run_id, 'reject', 'Still too long.');
    await cli.ok(['runs', 'retry', run_id, '--from-node', 'draft'], { token: operator.token });
    expect((await work(run_id, { text: 'Short.' })).context).toMatchObject({
      feedback: [{ node: 'gate', outcome: 'rejected', message: 'Still too long.' }],
      before_retry: { draft: { text: 'Long.' } },
    });
    expect(await decide(run_id, 'approve')).toMatchObject({
      subject: { copy: { text: 'Short.' } },
      earlier_decisions: [{ comment: 'Shorter.' }, { comment: 'Still too long.' }],
    });
  });

  test("a loop's head sees its draft and the verdict, and an exhausted loop goes back to it", async () => {
    const again = { type: 'loop', config: { until: 'steps.check.output.ok', max_iterations: 2 } };
    const document = chain({ plan: task, draft: task, check: task, again });
    document.edges.push({ from: 'again', to: 'draft', on: 'repeat' });
    const run_id = await startRun(synod, document);
    for (const output of [{}, { text: 'First.' }, { ok: false }]) await work(run_id, output);
    expect((await work(run_id)).context.predecessors).toEqual({
      plan: {},
      draft: { text: 'First.' },
      check: { ok: false },
    });
    await work(run_id, { ok: false });
    expect((await retry(run_id)).steps.at(-1)).toMatchObject({
      node: 'draft',
      iteration: 1,
      status: 'running',
    });
  });

  test('a vote without proposals goes back to the debate, and voters see what it saw', async () => {
    const { nodes, roles } = debateAndVote({ debate: { max_rounds: 1 } });
    const run_id = await startRun(
      synod,
      chain({ look: task, debate: nodes.debate, vote: nodes.vote }, { roles: { ...roles, worker: {} } }),
    );
    await work(run_id, { found: 'A slow query.' });
    for (const agent_id of 'abc') await work(run_id, { pass: true }, { agent_id });
    expect((await settled(synod, run_id)).error.code).toBe('vote.no_proposals');
    await retry(run_id);
    const made = await sit(synod.admin, run_id, ({ call }, seat) =>
      call('council.submit_proposal', { summary: `Plan ${seat}` }),
    );
    await sit(synod.admin, run_id, ({ call, context }, seat) => {
      expect(context.predecessors).toEqual({ look: { found: 'A slow query.' } });
      return call('council.cast_vote', { choices: [made[seat === 0 ? 1 : 0].proposal_id] });
    });
    expect((await settled(synod, run_id)).output.standings).toMatchObject(
      [2, 1, 0].map((count, at) => ({ summary: `Plan ${at}`, count })),
    );
  });

  test('a retry with the budget that was passed is refused, and a cancel says who and why', async () => {
    const run_id = await startRun(synod, chain({ a: task, b: task }), { budget: { max_tokens: 10 } });
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('work.complete', { lease_token, usage: { tokens: 50 } });
    expect(await cli.run(['runs', 'retry', run_id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('a higher max_tokens'),
    });
    // This one is found out only as its commit is made, which must leave no trace.
    await expectRefusal(retry(run_id, { budget: { max_tokens: 20 } }), 'budget.exceeded');
    expect(await settled(synod, run_id)).toMatchObject({
      status: 'failed',
      budget: { max_tokens: 10 },
      cancelled: null,
    });

    await retry(run_id, { budget: { max_tokens: 100 } });
    expect((await synod.admin.call('council.cancel_run', { run_id, reason: 'Too dear' })).cancelled).toEqual({
      by: 'owner',
      reason: 'Too dear',
    });
    expect(await cli.ok(['runs', 'get', run_id])).toMatch(/Cancelled +by owner: Too dear/);
  });

  test('one failed element of 5,100 can be retried', async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.list' } };
    const run_id = await startRun(synod, chain({ each }), { input: { list: Array(5100).fill(0) } });
    const items = async () => (await synod.admin.call('council.get_run', { run_id })).usage.work_items;
    await expect.poll(items).toBe(5100);
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('work.fail', { lease_token, error: 'No.', retryable: false });
    expect(await items()).toBe(1);
    await retry(run_id);
    await expect.poll(items).toBe(5101);
    await synod.admin.call('council.cancel_run', { run_id });
  });

  const check = nodeCommand(
    "if (!fs.existsSync('fix.txt')) { console.log('fix.txt is missing'); process.exit(1) }",
  );

  test("a ref takes the branches' changes along, and the gate that approved them asks again", async () => {
    const roles = {
      base: writes(`${replacing('one', 'base')} fs.writeFileSync('new.txt', 'a\\nb\\nc\\n');`),
      left: writes("fs.writeFileSync('new.txt', 'left\\nb\\nc\\n');"),
      right: writes(replacing('four', 'right')),
      same: writes("fs.writeFileSync('same.txt', 'same');"),
    };
    const edges = 'base>left base>right base>same left>gate right>gate same>gate gate>check check>done';
    const run_id = await startRun(synod, harnessOf(roles, { gate: { type: 'human_gate' }, check }, edges), {
      workspace: { project: 'carried' },
    });
    await decide(run_id, 'approve');
    expect((await settled(synod, run_id)).error.code).toBe('command.failed');
    expect(await cli.ok(['runs', 'get', run_id])).toContain('fix.txt is missing');

    const moved = commit(repositories.carried, {
      'a.txt': LINES.replace('seven', 'moved'),
      'fix.txt': '',
      'same.txt': 'same',
    });
    await cli.ok(['runs', 'retry', run_id, '--ref', 'HEAD']);
    expect((await decide(run_id, 'approve')).subject.change_set).toMatchObject({
      commit: moved,
      changed_files: ['a.txt', 'new.txt'],
    });
    const { status, steps, change_set } = await settled(synod, run_id);
    expect([status, change_set.length, steps.filter(({ type }) => type === 'agent_task').length]).toEqual([
      'completed',
      3,
      4,
    ]);
    expect(await scratch.patched(synod, run_id, repositories.carried)).toEqual({
      'a.txt': 'base\ntwo\nthree\nright\nfive\nsix\nmoved\n',
      'new.txt': 'left\nb\nc\n',
      'fix.txt': '',
      'same.txt': 'same',
    });
  });

  test('changes that clash with a ref are kept, until their node does them anew there', async () => {
    const roles = {
      write: writes(`${replacing('^.*', 'mine')} return section('feedback')?.[0].message ?? 'First.';`),
    };
    const run_id = await startRun(synod, harnessOf(roles, { check }, 'write>check check>done'), {
      workspace: { project: 'clashing' },
    });
    const before = await settled(synod, run_id);
    await retry(run_id, { ref: 'no-such-branch' });
    expect((await settled(synod, run_id)).error.code).toBe('workspace.unavailable');

    const ref = commit(repositories.clashing, { 'a.txt': LINES.replace('one', 'theirs'), 'fix.txt': '' });
    await retry(run_id, { ref });
    expect(await settled(synod, run_id)).toMatchObject({
      error: { code: 'workspace.conflict', details: { files: ['a.txt'] } },
      workspace: before.workspace,
      change_set: before.change_set,
    });
    await expectRefusal(retry(run_id), 'state.conflict');
    await retry(run_id, { from_node: 'write' });
    const { workspace, steps } = await settled(synod, run_id);
    expect(workspace.commit).toBe(ref);
    expect(steps.findLast(({ node }) => node === 'write').output.summary).toContain(
      'clash with its new base in a.txt',
    );
    expect(await scratch.patched(synod, run_id, repositories.clashing)).toEqual({
      'a.txt': LINES.replace('one', 'mine'),
      'fix.txt': '',
    });
  });
});
