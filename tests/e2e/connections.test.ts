import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOut } from '../compatibility/stored-data.ts';
import { describeOnBothBackings, expectRefusal, sendJson, startReceiver } from '../support/index.ts';
import { OtlpReceiver } from '../support/otlp.ts';
import { cliOf } from './steps/cli.ts';
import { chain, historyOf, settled, startRun, task, workOn } from './steps/runs.ts';

const post = (connection, config = {}) => ({
  type: 'http',
  config: { connection, body: 'input', ...config },
});
const waitsOf = async (synod, run_id) => (await synod.admin.call('council.get_run', { run_id })).waiting_on;

async function connect(synod, key, answer = undefined, settings = {}) {
  const receiver = await startReceiver(answer);
  await synod.admin.call('connection.put', { key, type: 'http', url: `${receiver.url}/api`, ...settings });
  return receiver;
}

describeOnBothBackings('connections', (synod) => {
  test('a step posts with the secret, and after a 503 again with the same key and a rotated secret', async () => {
    synod.setSecret('token', 'first-value\n');
    const answer = (response, _request, number) => {
      synod.setSecret('token', 'second-value');
      sendJson(response, { id: 7 }, number === 1 ? 503 : 201);
    };
    const { received } = await connect(synod, 'tracker', answer, { secret: 'token' });
    const ticket = post('tracker', {
      path: '/issues/{{ input.id }}/comments',
      query: { notify: '{{ input.loud }}' },
    });
    const input = { id: 'a/b?c', loud: true };
    const run = await settled(synod, await startRun(synod, chain({ ticket }), { input }));

    expect(run).toMatchObject({ status: 'completed', output: { status: 201, body: { id: 7 } } });
    const sent = {
      method: 'POST',
      url: '/api/issues/a%2Fb%3Fc/comments?notify=true',
      body: JSON.stringify(input),
    };
    const key = { 'idempotency-key': run.steps[0].step_id, 'content-type': 'application/json' };
    expect(received).toMatchObject([
      { ...sent, headers: { ...key, authorization: 'Bearer first-value' } },
      { ...sent, headers: { ...key, authorization: 'Bearer second-value' } },
    ]);
  });

  test("an agent's version is served only once it is listed, and an approver's also as a child", async () => {
    const { received, url } = await connect(synod, 'guarded');
    const agent = await synod.client(['builder', 'operator']);
    const runAsAgent = async (document) => {
      const { version_id } = await agent.call('harness.apply', { document: JSON.stringify(document) });
      return settled(synod, (await agent.call('council.start_run', { version_id })).run_id);
    };
    const [own, trusted] = [chain({ call: post('guarded') }), chain({ call: post('guarded') })];
    expect((await runAsAgent(own)).error.code).toBe('connection.forbidden');
    const parentOf = ({ key }) => chain({ child: { type: 'child_run', config: { harness: key } } });
    expect((await settled(synod, await startRun(synod, parentOf(own)))).status).toBe('failed');
    expect(received).toEqual([]);

    await synod.publish(trusted);
    expect((await runAsAgent(parentOf(trusted))).status).toBe('completed');
    await synod.admin.call('connection.put', { key: 'guarded', type: 'http', url, harnesses: [own.key] });
    expect((await runAsAgent(own)).status).toBe('completed');
    await expectRefusal(agent.call('connection.put', { key: 'mine', type: 'http', url }), 'auth.forbidden');
  });

  test("inserted text that would leave the path or add a header, a missing secret and another team's run send nothing", async () => {
    const receivers = [
      await connect(synod, 'open'),
      await connect(synod, 'locked', undefined, { secret: 'absent' }),
      await connect(synod, 'theirs', undefined, { team: 'theirs' }),
    ];
    const cases = [
      [post('open', { path: '/a/{{ input.text }}' }), '../../admin', 'connection.forbidden'],
      [post('open', { headers: { 'X-Id': '{{ input.text }}' } }), 'a\r\nX-Admin: yes', 'expression.failed'],
      [post('locked'), '', 'secret.missing'],
      [post('theirs'), '', 'connection.missing'],
    ];
    for (const [call, text, code] of cases) {
      const run_id = await startRun(synod, chain({ call }), { input: { text }, team: 'ours' });
      expect((await settled(synod, run_id)).error.code).toBe(code);
    }
    expect(receivers.flatMap(({ received }) => received)).toEqual([]);
    const theirs = await startRun(synod, chain({ call: post('theirs') }), { team: 'theirs' });
    expect((await settled(synod, theirs)).status).toBe('completed');
  });

  test('a receiver that hangs holds up no other connection and no other effect', async () => {
    const hanging = [];
    await connect(synod, 'stuck', (response) => hanging.push(response));
    await connect(synod, 'quick');
    const calls = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`call${at}`, post('stuck')]));
    const edges = Object.keys(calls).flatMap((key) => [
      { from: 'fork', to: key },
      { from: key, to: 'done' },
    ]);
    const stuck = await startRun(synod, { ...chain({ fork: { type: 'parallel_group' }, ...calls }), edges });
    await expect.poll(() => hanging.length).toBe(32);

    const child = chain({ call: post('quick') });
    await synod.publish(child);
    const parent = chain({ child: { type: 'child_run', config: { harness: child.key } } });
    expect((await settled(synod, await startRun(synod, parent))).status).toBe('completed');

    await synod.admin.call('council.cancel_run', { run_id: stuck });
    for (const response of hanging) response.end();
    const recorded = async () =>
      (await historyOf(synod, stuck)).filter(({ type }) => type === 'CallTried').length;
    await expect.poll(recorded).toBe(32);
    expect(hanging).toHaveLength(32);
  });

  test('a paused run calls nothing until it is resumed', async () => {
    const { received } = await connect(synod, 'later');
    const run_id = await startRun(
      synod,
      chain({ go: { type: 'wait', config: { signal: 'go' } }, call: post('later') }),
    );
    await synod.admin.call('council.pause_run', { run_id });
    await synod.admin.call('council.signal_run', { run_id, signal: 'go' });
    expect((await historyOf(synod, run_id)).map(({ type }) => type)).not.toContain('EffectRequested');
    await synod.admin.call('council.advance_run', { run_id });
    expect((await settled(synod, run_id)).status).toBe('completed');
    expect(received).toHaveLength(1);
  });

  test('the CLI sets a secret and puts, tests, lists and deletes a connection, which MCP lists on request', async () => {
    const { run, ok } = cliOf(synod);
    const { url, received } = await startReceiver();
    const put = await run(['connections', 'put', 'wiki', '--type', 'http', '--url', url, '--secret', 'wiki']);
    expect(put).toMatchObject({ code: 0, stderr: expect.stringContaining('"wiki" is not set') });

    const { SYNOD_SECRETS_DIR } = synod.access.variables;
    const set = (name, stdin) =>
      run(['secrets', 'set', name, '--org', synod.org], { stdin, variables: { SYNOD_SECRETS_DIR } });
    const results = await Promise.all([
      set('../wiki', 'x'),
      set('blank', '\n'),
      set('wiki', 'wiki-value\r\n'),
    ]);
    expect(results.map(({ code }) => code)).toEqual([2, 1, 0]);
    expect(statSync(join(SYNOD_SECRETS_DIR, synod.org, 'wiki')).mode & 0o777).toBe(0o600);
    expect(await ok(['connections', 'test', 'wiki'])).toContain('200');
    expect(received[0].headers.authorization).toBe('Bearer wiki-value');
    expect(await ok(['connections', 'list'])).toContain(`wiki\thttp\t${url}\twiki`);
    await ok(['connections', 'delete', 'wiki']);

    const mcp = await synod.admin.mcp('2.x', '?toolsets=connections');
    expect((await mcp.sdk.listTools()).tools.map(({ name }) => name)).toContain('connection_put');
    await expectRefusal(mcp.call('connection_test', { key: 'wiki' }), 'not_found');
  });
});

const collector = new OtlpReceiver();
const exporting = await collector.listen();

describeOnBothBackings(
  'the connector',
  (synod) => {
    test('a secret is in no answer, event, log, span, metric or stored byte, although the far side echoes it', async () => {
      const MARKER = 'marker-4f1c9a7e2b';
      const echo = (response, request) =>
        request.url.endsWith('/lost')
          ? response.destroy()
          : sendJson(response, request, request.url.endsWith('/no') ? 403 : 200);
      const { url, received } = await connect(synod, 'echo', echo, { secret: 'token' });
      synod.setSecret('token', MARKER);
      synod.setSecret('hook', `${url}/services/${MARKER}`);
      const answers = [
        await synod.admin.call('connection.put', { key: 'chat', type: 'slack', secret: 'hook' }),
      ];

      const calls = ['echo', 'chat'].flatMap((key) =>
        ['', '/no', '/lost'].map((path) => post(key, { path })),
      );
      const policies = { retry: { max_attempts: 1 } };
      const ids = await Promise.all(calls.map((call) => startRun(synod, chain({ call }, { policies }))));
      const runs = await Promise.all(ids.map((run_id) => settled(synod, run_id)));
      expect(runs.map(({ error }) => error?.code)).toEqual(
        [1, 2].flatMap(() => [undefined, 'http.failed', 'http.failed']),
      );
      expect(runs[0].output.body.headers.authorization).toBe('Bearer [redacted]');
      expect(received.filter((request) => JSON.stringify(request).includes(MARKER))).toHaveLength(6);
      for (const key of ['echo', 'chat']) answers.push(await synod.admin.call('connection.test', { key }));
      answers.push(runs, await synod.admin.call('connection.list', {}));
      for (const run_id of ids) answers.push(await historyOf(synod, run_id));

      const spansOf = ({ trace_id }) => collector.spans.filter(({ traceId }) => traceId === trace_id);
      const parentOfCall = (spans) =>
        spans.find(({ spanId }) => spanId === spans.find(({ name }) => name === 'POST')?.parentSpanId)?.name;
      await expect.poll(() => runs.map(spansOf).map(parentOfCall)).toEqual(runs.map(() => 'step call'));
      const pages = await Promise.all(
        synod.processUrls.map(async (own) => (await fetch(`${own}/metrics`)).text()),
      );
      expect(pages.join()).toMatch(/synod_outbound_calls_total\{[^}]*result="4xx"/);
      const logs = synod.access.logFiles.map((file) => readFileSync(file, 'utf8'));
      const stored = Object.values(await copyOut(synod.deployment.storage)).map((part) => atob(part));
      expect(stored.join()).toContain('[redacted]');
      for (const [place, found] of Object.entries({ answers, spans: collector.bodies, pages, logs, stored }))
        expect(JSON.stringify(found).includes(MARKER), place).toBe(false);
    });

    test('a call that a kill cut short is made again with its key, and a run says when no connector runs', async () => {
      const { received } = await connect(
        synod,
        'slow',
        (response, _request, number) => number > 1 && response.end(),
      );
      const run_id = await startRun(
        synod,
        chain({ call: post('slow') }, { policies: { retry: { max_attempts: 1 } } }),
      );
      await expect.poll(() => received.length).toBe(1);
      await synod.kill('connector');
      if (synod.backing === 'cluster') {
        const other = await startRun(synod, chain({ work: task }));
        await workOn(synod.admin, other);
        expect((await settled(synod, other)).status).toBe('completed');
        await expect
          .poll(async () => JSON.stringify(await waitsOf(synod, run_id)))
          .toContain('No connector is running');
      }
      await synod.restart();
      expect((await settled(synod, run_id)).status).toBe('completed');
      expect(new Set(received.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
      expect(received).toHaveLength(2);
    });
  },
  { apart: ['connector'], settings: { ...exporting, SYNOD_LOG_LEVEL: 'debug' } },
);
