import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { describeOnBothBackings, expectRefusal, repositoryRoot } from '../support/index.ts';
import { chain, claimFrom, historyOf, listAll, settled, startRun, task, workOn } from './steps/runs.ts';

describeOnBothBackings('runs', (synod) => {
  let worker = synod.admin;
  beforeAll(async () => {
    worker = await synod.client('worker');
  });

  test('agents and a person take a fork, a rework loop and a gate to the end over MCP', async () => {
    const document = readFileSync(`${repositoryRoot}/examples/review-with-rework.yaml`, 'utf8');
    const run_id = await startRun(synod, document, { input: { topic: 'leases' } });
    const [writer, reviewer] = await Promise.all([worker.mcp('2.x'), worker.mcp('1.x')]);
    for (const [verdict, lastDraft] of [
      ['changes_requested', undefined],
      ['approved', { text: 'to be changes_requested' }],
    ]) {
      const claim = await workOn(writer, run_id, { text: `to be ${verdict}` }, { agent_id: 'writer' });
      expect(claim.context.prompt).toBe('Write a release note about leases.');
      expect(claim.context.predecessors.draft).toEqual(lastDraft);
      expect(await writer.call('work.claim', { agent_id: 'writer', run_id })).toMatchObject({
        reason: 'not_eligible',
      });
      await Promise.all([1, 2].map(() => workOn(reviewer, run_id, { verdict, findings: [] })));
    }
    expect(await writer.call('work.claim', { agent_id: 'writer', run_id })).toMatchObject({
      reason: 'waiting_for_user',
    });

    const approver = await (await synod.client({ name: 'pat', roles: ['approver'] })).mcp();
    const { approvals } = await approver.call('approval.list', { run_id, status: 'pending' });
    expect(approvals).toMatchObject([
      { message: 'Publish the note about leases?', subject: { text: 'to be approved' } },
    ]);
    const { approval_id, digest } = approvals[0];
    await approver.call('approval.decide', { approval_id, digest, decision: 'approve' });

    const run = await approver.call('council.get_run', { run_id });
    expect(run).toMatchObject({ status: 'completed', output: { text: 'to be approved' }, waiting_on: [] });
    const history = await historyOf(synod, run_id);
    expect(history.map(({ seq }) => seq)).toEqual(history.map((_event, index) => index + 1));
    expect(history.find(({ type }) => type === 'ApprovalDecided').actor).toEqual({ principal: 'pat' });
    expect(await listAll(synod.admin, 'council.list_events', 'events', { run_id, limit: 7 })).toEqual(
      history,
    );
  });

  test('a run keeps its version when a newer one is published', async () => {
    const first = chain({ old: task });
    const run_id = await startRun(synod, first, { hold: true });
    await synod.publish(chain({ renewed: task }, { key: first.key }));
    expect(await synod.admin.call('council.get_run', { run_id })).toMatchObject({
      status: 'queued',
      waiting_on: [{ reason: 'held' }],
    });
    await synod.admin.call('council.advance_run', { run_id });
    expect((await workOn(worker, run_id)).node).toBe('old');
  });

  test('a repeated start gives the first run, even when the repeats race', async () => {
    const { harness_id } = await synod.publish(chain({ a: task }));
    const args = { harness_id, hold: true, idempotency_key: 'once' };
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => synod.admin.call('council.start_run', args)),
    );
    expect(new Set(answers.map(({ run_id }) => run_id)).size).toBe(1);
    await expectRefusal(
      synod.admin.call('council.start_run', { ...args, title: 'Other' }),
      'idempotency.conflict',
    );
    const operator = await synod.client('operator');
    expect((await operator.call('council.start_run', args)).run_id).not.toBe(answers[0].run_id);
  });

  test('a draft, an unknown harness and a wrong input start nothing', async () => {
    const document = chain({ a: task }, { input_schema: { type: 'object', required: ['topic'] } });
    const { version_id, harness_id } = await synod.admin.call('harness.apply', {
      document: JSON.stringify(document),
      publish: false,
    });
    await expectRefusal(synod.admin.call('council.start_run', { version_id }), 'version.not_published');
    await expectRefusal(synod.admin.call('council.start_run', { harness_id: 'nothing' }), 'not_found');
    await expectRefusal(synod.admin.call('council.start_run', {}), 'input.invalid');
    await synod.admin.call('harness.publish', { version_id });
    await expectRefusal(synod.admin.call('council.start_run', { version_id }), 'input.schema_violation');
    expect((await synod.admin.call('council.list_runs', { harness_id })).runs).toEqual([]);
  });

  test('a wait for a run returns when it ends, and at once when it already has', async () => {
    const run_id = await startRun(synod, chain({ a: task }));
    const waiting = settled(synod, run_id);
    await workOn(worker, run_id, { n: 1 });
    expect(await waiting).toMatchObject({ status: 'completed', output: { n: 1 } });
    expect((await settled(synod, run_id)).status).toBe('completed');
  });

  test('waiting_on names the capability that nobody has', async () => {
    const run_id = await startRun(
      synod,
      chain({ a: task }, { roles: { worker: { capabilities: ['gpu'] } } }),
    );
    expect(await worker.call('work.claim', { agent_id: 'cpu', run_id })).toMatchObject({
      claimed: false,
      reason: 'not_eligible',
    });
    const { waiting_on } = await synod.admin.call('council.get_run', { run_id });
    expect(waiting_on).toEqual([
      { reason: 'no_agent', message: expect.stringContaining('nobody with capability gpu') },
    ]);
    await synod.admin.call('council.cancel_run', { run_id });
  });

  test('a gate expires by itself, and a retry asks again', async () => {
    const run_id = await startRun(synod, chain({ gate: { type: 'human_gate', config: { timeout_sec: 1 } } }));
    await expect
      .poll(() => synod.admin.call('council.get_run', { run_id }))
      .toMatchObject({ error: { code: 'approval.expired' } });
    await synod.admin.call('council.retry_step', { run_id });
    await expect
      .poll(async () =>
        (await synod.admin.call('approval.list', { run_id })).approvals.map(({ status }) => status),
      )
      .toEqual(['expired', 'expired']);
  });

  test('lists catch up, filter and page', async () => {
    const document = chain({ gate: { type: 'human_gate' } });
    const runIds = [];
    for (let count = 0; count < 3; count++) runIds.unshift(await startRun(synod, document));
    await synod.admin.call('council.cancel_run', { run_id: runIds[0] });
    const listed = async (args) =>
      (await listAll(synod.admin, 'council.list_runs', 'runs', { harness_id: document.key, ...args })).map(
        ({ run_id }) => run_id,
      );
    await expect.poll(() => listed({ status: 'cancelled' })).toEqual(runIds.slice(0, 1));
    await expect.poll(() => listed({ limit: 2 })).toEqual(runIds);
    const pending = await listAll(synod.admin, 'approval.list', 'approvals', { status: 'pending' });
    expect(pending.map(({ run_id }) => run_id)).toEqual(runIds.slice(1));
    await expectRefusal(synod.admin.call('council.list_runs', { cursor: 'nonsense' }), 'input.invalid');
  });

  test('outputs at their limit, and together larger than a message or a document, arrive whole', async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.items' } };
    const run_id = await startRun(synod, chain({ each, sum: task }), { input: { items: Array(18).fill(0) } });
    const text = 'é'.repeat(524_000);
    for (let count = 0; count < 18; count++) await workOn(worker, run_id, { text });
    const { context, lease_token } = await worker.call('work.claim', {
      agent_id: 'a',
      run_id,
      wait_ms: 20_000,
    });
    expect(context.omitted).toEqual([{ part: '/predecessors/each', reason: 'too_large' }]);
    const asked = { lease_token, part: '/predecessors/each', max_chars: 500_000 };
    const pages = [];
    for (let cursor: unknown; cursor !== null; ) {
      const page = await worker.call('work.read_context', { ...asked, cursor });
      pages.push(page.text);
      cursor = page.next_cursor;
    }
    expect(JSON.parse(pages.join('')).results.filter((result) => result.text === text)).toHaveLength(18);
    await worker.call('work.complete', { lease_token });
    const { steps } = await settled(synod, run_id);
    expect(steps[0].truncated).toBe(true);
    expect(
      (await synod.admin.call('council.get_step', { step_id: steps[0].step_id })).output.results,
    ).toHaveLength(18);
    expect((await historyOf(synod, run_id)).filter(({ data }) => data.output?.text === text)).toHaveLength(
      18,
    );
  });

  test("a long run's steps and events are read whole in pages, also by the CLI", async () => {
    const document = {
      key: 'long',
      nodes: {
        pass: { type: 'transform', config: { expression: 'iteration' } },
        again: { type: 'loop', config: { max_iterations: 600 } },
        end: { type: 'end' },
      },
      edges: [
        { from: 'pass', to: 'again' },
        { from: 'again', to: 'pass', on: 'repeat' },
        { from: 'again', to: 'end', on: 'exhausted' },
      ],
    };
    const run_id = await startRun(synod, document);
    const { steps, steps_total } = await settled(synod, run_id);
    expect([steps.length, steps_total]).toEqual([1000, 1201]);
    const all = await listAll(synod.admin, 'council.list_steps', 'steps', { run_id, limit: 500 });
    expect([...all.slice(0, 100), ...all.slice(301)]).toEqual(steps);
    const events = await listAll(synod.admin, 'council.list_events', 'events', { run_id, limit: 333 });
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
    const started = events.filter(({ type }) => type === 'StepStarted');
    expect(started.map(({ data }) => data.step_id)).toEqual(all.map(({ step_id }) => step_id));

    const variables = { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: synod.admin.token };
    const [got, watched] = await Promise.all([
      runCli(['runs', 'get', run_id, '--all', '--json'], variables),
      runCli(['runs', 'watch', run_id], variables),
    ]);
    expect(JSON.parse(got.stdout).steps).toEqual(all);
    expect(watched.stdout).toContain('1201 steps done');
  });

  test('keys that mean something to JavaScript or MongoDB are plain data', async () => {
    const text = '{"__proto__":{"x":1},"$set":{"a.b":1},"constructor":"\\u0000"}';
    const run_id = await startRun(synod, chain({ a: task }), { input: JSON.parse(text) });
    const { context } = await workOn(worker, run_id, JSON.parse(text));
    expect(
      [context.run_input, (await settled(synod, run_id)).output].map((value) => JSON.stringify(value)),
    ).toEqual([text, text]);
  });

  test("a claim continues its run's trace", async () => {
    const run_id = await startRun(synod, chain({ a: task }));
    const { traceparent } = await claimFrom(worker, run_id);
    const { trace_id } = await synod.admin.call('council.cancel_run', { run_id });
    expect(traceparent).toMatch(new RegExp(`^00-${trace_id}-[0-9a-f]{16}-01$`));
  });
});
