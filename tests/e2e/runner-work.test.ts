import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { repositoryRoot } from '../support/cli.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { harnessOf, heldIn, holdIn, letGo, reads, roleExecutor, scratchSpace } from './steps/coding.ts';
import { claimFrom, historyOf, settled, startRun } from './steps/runs.ts';
import { isRunning, SHORT_SEC } from './steps/tasks.ts';

const scratch = scratchSpace();
const once = { retry: { max_attempts: 1 } };
const counted = { type: 'object', required: ['count'], properties: { count: { type: 'integer' } } };
const alone = (role, policies = {}) =>
  harnessOf({ role }, { step: { type: 'agent_task', role: 'role' } }, 'step>done', { policies });

/** Proposes, then takes on the others and revises. As a voter it first tries its own proposal. */
const MEMBER = `
  const { proposals, you, rule, round } = section('deliberation');
  const own = proposals.find(({ mine }) => mine);
  const [other] = proposals.filter(({ mine }) => !mine).sort((a, b) => a.summary.localeCompare(b.summary));
  const claims = [{ statement: 'It is quick.', evidence: [{ stance: 'supports', summary: 'Timed.' }] }];
  if (rule) return { choices: [(/own proposal/.test(prompt) ? other : own).proposal_id], rationale: 'The first.' };
  if (round === 1) return { proposal: { summary: 'Plan of ' + you, claims } };
  if (round === 3) return { responses: own.critiques.map(({ critique_id }) => ({ critique_id, body: 'Not so.' })) };
  return {
    proposal: { summary: own.summary, body: 'In full.', claims },
    critiques: [{ proposal_id: other.proposal_id, body: 'Too dear.' }],
    evidence: [{ claim_id: other.claims[0].claim_id, stance: 'contradicts', summary: 'Timed again.' }],
  };`;

const VENDOR = `
  const prompt = fs.readFileSync(0, 'utf8');
  const { proposals } = JSON.parse(/<deliberation>\\n(.*)/.exec(prompt)[1]);
  const other = proposals.find(({ mine }) => !mine);
  const answer = process.argv[1] === 'gemini'
    ? { rationale: proposals.flatMap(({ critiques }) => critiques).length + ' critiques', proposal_id: proposals.find(({ summary }) => summary === 'codex').proposal_id }
    : /Check the claims/.test(prompt)
      ? { critiques: [{ proposal_id: other.proposal_id, body: 'No.' }] }
      : { proposal: { summary: process.argv[1] } };
  console.log(JSON.stringify(answer));`;

describeOnBothBackings('a runner as a worker', (synod) => {
  const finish = async (document, args = {}) => settled(synod, await startRun(synod, document, args));
  const untilEnded = async (run_id) => {
    await expect.poll(async () => (await settled(synod, run_id)).status).toMatch(/completed|failed/);
    return settled(synod, run_id);
  };

  beforeAll(async () => {
    const vendors = ['claude', 'codex', 'gemini'].map((name) => [
      name,
      { type: 'command', command: [process.execPath, '-e', VENDOR, name] },
    ]);
    const executors = { role: roleExecutor, ...Object.fromEntries(vendors) };
    await synod.runner({ config: { name: 'solo', slots: 1, executors } });
  });

  test('with one slot fills a council of three, and corrects a vote that is refused', async () => {
    const nodes = {
      debate: { type: 'debate', role: 'member', config: { deliberation_key: 'it', max_rounds: 3 } },
      vote: { type: 'vote', role: 'member', config: { deliberation_key: 'it', self_vote: false } },
    };
    const run = await finish(
      harnessOf({ member: reads(MEMBER, { min_instances: 3 }) }, nodes, 'debate>vote vote>done'),
    );
    expect(run).toMatchObject({ status: 'completed', usage: { model_calls: 15 } });
    const { deliberation_id } = run.steps[0];
    const { members, proposals } = await synod.admin.call('council.get_deliberation', { deliberation_id });
    expect(members.map(({ agent_id }) => agent_id).sort()).toEqual(
      [1, 2, 3].map((seat) => `solo/member/${seat}`),
    );
    expect(proposals).toHaveLength(3);
    const criticised = { body: 'Too dear.', responses: [{ body: 'Not so.' }] };
    expect(proposals.toSorted((a, b) => a.summary.localeCompare(b.summary))[0]).toMatchObject({
      proposal_id: run.output.winner.proposal_id,
      revision: 2,
      claims: [{ status: 'disputed', evidence: [{}, {}, {}] }],
      critiques: [criticised, criticised],
    });
  });

  test("takes the example's council of three vendors to a decision", async () => {
    const document = readFileSync(join(repositoryRoot, 'examples/vendor-council.yaml'), 'utf8');
    const run = await finish(document, { input: { question: 'Tabs or spaces?' } });
    expect(run.output).toMatchObject({ winner: { summary: 'codex' }, rationale: '2 critiques' });
  });

  test('waits for the approvals that a policy asks for, and leaves out what it denies', async () => {
    const tools = { require_approval: ['council.submit_proposal'], deny: ['council.add_claim'] };
    const nodes = { debate: { type: 'debate', role: 'member' } };
    const document = harnessOf({ member: reads(MEMBER, { min_instances: 2, tools }) }, nodes, 'debate>done');
    const run_id = await startRun(synod, document);
    const approvals = async () => (await synod.admin.call('council.get_run', { run_id })).approvals;
    await expect.poll(approvals).toHaveLength(2);
    for (const { approval_id } of await approvals())
      await synod.admin.call('approval.decide', { approval_id, decision: 'approve' });
    expect(await untilEnded(run_id)).toMatchObject({
      output: { proposals: [{ claims: [] }, { claims: [] }] },
      usage: { model_calls: 2 },
    });
  });

  test("gives its agent an empty folder, the trace and earlier steps' artifacts, and nothing of the lease", async () => {
    const inside = reads("return [fs.readdirSync('.').length, process.env.TRACEPARENT, prompt].join('|')");
    const run_id = await startRun(
      synod,
      harnessOf({ outside: {}, inside }, {}, 'outside>inside inside>done'),
    );
    const { lease_token, traceparent } = await claimFrom(synod.admin, run_id);
    const { artifact_id } = await synod.admin.call('artifact.put', {
      lease_token,
      name: 'n.md',
      text: 'My notes.',
    });
    await synod.admin.call('work.complete', { lease_token, artifact_ids: [artifact_id] });
    const { output } = await settled(synod, run_id);
    expect(output).toEqual({ summary: expect.stringContaining('My notes.'), changed_files: [] });
    expect(output.summary).toMatch(new RegExp(`^0\\|${traceparent.slice(0, 36)}`));
    expect(output.summary).not.toMatch(/lease|work\.complete/);
  });

  test('lets its agent correct an answer twice, and counts what a failed attempt used', async () => {
    const learner = `
      if (/must be integer/.test(prompt)) return { count: 3 };
      return prompt.includes('<your_last_answer>') ? { count: 'three' } : 'Three.';`;
    const stubborn = reads('return {}', { output_schema: counted });
    expect((await finish(alone(reads(learner, { output_schema: counted })))).output).toEqual({ count: 3 });
    expect(await finish(alone(stubborn, once))).toMatchObject({
      error: { code: 'work.attempts_exhausted', message: expect.stringContaining('/count is required') },
      usage: { model_calls: 3, unreported: 1 },
    });
  });

  test('starts no call that would pass the budget', async () => {
    const calls = scratch.folder();
    const role = reads(`fs.mkdtempSync(${JSON.stringify(`${calls}/`)}); return {};`, {
      output_schema: counted,
    });
    const run = await finish(alone(role, { budget: { max_model_calls: 1 } }));
    expect(run.error).toMatchObject({ code: 'budget.exceeded', details: { limit: 'max_model_calls' } });
    expect(readdirSync(calls)).toHaveLength(1);
  });

  test('stops an agent that passes the budget and goes on, and hands in the result of one that ends', async () => {
    const hold = scratch.folder();
    const spend = `fs.writeFileSync(process.env.SYNOD_USAGE_FILE, '{"tokens": 900, "cost_usd": 1.5, "model_calls": 4}');`;
    const policies = { budget: { max_cost_usd: 1 } };
    const usage = { tokens: 900, cost_usd: 1.5, model_calls: 4 };
    const ending = await finish(alone(reads(`${spend} return 'Paid for.';`), policies));
    expect(ending).toMatchObject({
      error: { code: 'budget.exceeded' },
      steps: [{ status: 'completed', output: { summary: 'Paid for.' } }],
      usage: { ...usage, unreported: 0 },
    });

    const going = await finish(alone(reads(spend + holdIn(hold)), policies));
    expect(going).toMatchObject({ error: { code: 'budget.exceeded' }, usage: { ...usage, unreported: 1 } });
    const [pid] = await heldIn(hold);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test('shows a planner the shape of a plan, and lets it correct a bad one', async () => {
    const plan = reads(`
      const title = Object.keys(section('flow_node_schema').properties).find((name) => name === 'title');
      return { flow_nodes: [{ title, depends_on: section('errors') ? [] : ['nothing'] }] };`);
    const run = await finish(
      harnessOf({ plan }, { board: { type: 'create_flow_nodes' } }, 'plan>board board>done'),
    );
    expect(run).toMatchObject({ status: 'waiting_for_user', usage: { model_calls: 2 } });
  });

  test('stops its agent when the run is cancelled, and has counted the call', async () => {
    const hold = scratch.folder();
    const run_id = await startRun(synod, alone(reads(holdIn(hold))));
    const [pid] = await heldIn(hold);
    expect((await synod.admin.call('council.cancel_run', { run_id })).usage.model_calls).toBe(1);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test('stops its agent when its lease has gone to another', async () => {
    const config = { slots: 1, lease_sec: SHORT_SEC, executors: { stalling: roleExecutor } };
    const { pid: runnerPid } = (await synod.runner({ config })).process;
    const hold = scratch.folder();
    const run_id = await startRun(synod, alone(reads(holdIn(hold), { executor: { agent: 'stalling' } })));
    const [pid] = await heldIn(hold);
    process.kill(runnerPid, 'SIGSTOP');
    const { lease_token } = await claimFrom(synod.admin, run_id, { role: 'role' }).finally(() =>
      process.kill(runnerPid, 'SIGCONT'),
    );
    await expect.poll(() => isRunning(pid)).toBe(false);
    await synod.admin.call('work.complete', { lease_token, output: { by: 'another' } });
    expect((await settled(synod, run_id)).output).toEqual({ by: 'another' });
  });

  test('on SIGTERM gives back what it cannot finish in time, without using an attempt', async () => {
    const leaving = await synod.runner({ config: { drain_sec: 0, executors: { leaving: roleExecutor } } });
    const hold = scratch.folder();
    const run_id = await startRun(
      synod,
      alone(reads(holdIn(hold), { executor: { agent: 'leaving' } }), once),
    );
    await heldIn(hold);
    expect(await leaving.process.stop('SIGTERM')).toBe(0);
    expect(JSON.stringify(await historyOf(synod, run_id))).toContain('was shut down');
    expect((await claimFrom(synod.admin, run_id, { role: 'role' })).attempt).toBe(1);
  });

  test('on SIGTERM lets an agent at work finish', async () => {
    const config = { name: 'patient', drain_sec: 60, executors: { patient: roleExecutor } };
    const patient = await synod.runner({ config });
    const hold = scratch.folder();
    const run_id = await startRun(synod, alone(reads(holdIn(hold), { executor: { agent: 'patient' } })));
    await heldIn(hold);
    const exit = patient.process.stop('SIGTERM');
    const names = async () => (await synod.admin.call('get_server_status')).runners.map(({ name }) => name);
    await expect.poll(names).not.toContain('patient');
    letGo(hold);
    expect(await exit).toBe(0);
    expect((await settled(synod, run_id)).status).toBe('completed');
  });
});
