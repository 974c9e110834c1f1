import { randomBytes } from 'node:crypto';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../servers/index.ts';
import { Deployment } from '../support/deployment.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { OtlpReceiver } from '../support/otlp.ts';
import { chain, claimFrom, settled, task } from './steps/runs.ts';
import { ended } from './steps/tasks.ts';
import { BEARER, deliver, putWebhook } from './steps/triggers.ts';

const receiver = new OtlpReceiver();
const exporting = await receiver.listen();

const SECRET = 'private-words';
const echo = { command: [process.execPath, '-e', `console.log(process.env.TRACEPARENT, '${SECRET}')`] };
const newTraceparent = (flags = '01') =>
  `00-${randomBytes(16).toString('hex')}-${randomBytes(8).toString('hex')}-${flags}`;
const idsIn = (traceparent) => ({ traceId: traceparent.slice(3, 35), spanId: traceparent.slice(36, 52) });

const spansOf = (traceId) => receiver.spans.filter((span) => span.traceId === traceId);
const named = (traceId, name) => spansOf(traceId).filter((span) => span.name === name);
const untilSpan = (traceId, name) => expect.poll(() => named(traceId, name)).not.toEqual([]);

/** Each span as the names from its root down to it. A missing parent shows as a question mark. */
function pathsOf(traceId) {
  const byId = new Map(spansOf(traceId).map((span) => [span.spanId, span]));
  const pathOf = (span) => {
    if (!span) return '?';
    return span.parentSpanId ? `${pathOf(byId.get(span.parentSpanId))} > ${span.name}` : span.name;
  };
  return [...byId.values()].map(pathOf).sort();
}

/** Over every process that has reported. */
function totalOf(metric, labels) {
  const has = (point) => Object.entries(labels).every(([key, value]) => point.labels[key] === value);
  const points = [...receiver.points.values()].flat().filter((point) => point.name === metric && has(point));
  return points.reduce((sum, { value }) => sum + value, 0);
}

describeOnBothBackings(
  'telemetry over OTLP',
  (synod) => {
    const start = async (document, options = {}, args = {}) => {
      const { version_id } = await synod.publish(document);
      return synod.admin.call('council.start_run', { version_id, ...args }, options);
    };

    beforeAll(async () => {
      receiver.points.clear();
      await synod.runner({ config: { executors: { echo } }, variables: exporting });
    });

    test('metrics count each outcome, expiry and cent once, whichever replica saw it', async () => {
      const { run_id } = await start(chain({ a: task }, { policies: { retry: { max_attempts: 2 } } }));
      await claimFrom(synod.admin, run_id, { lease_sec: 1 });
      const { lease_token } = await claimFrom(synod.admin, run_id);
      await synod.admin.call('work.heartbeat', { lease_token, usage: { tokens: 40, cost_usd: 0.25 } });
      const completion = { lease_token, usage: { tokens: 100, cost_usd: 0.75 } };
      for (const _repeat of [1, 2]) await synod.admin.call('work.complete', completion);
      const waiting = await start(chain({ a: task }));

      const managers = synod.processes('leases').length;
      await expect
        .poll(() => ({
          completed: totalOf('synod_runs_ended_total', { kind: 'run', status: 'completed' }),
          expired: totalOf('synod_lease_expiries_total', { queue: 'work', reason: 'expired' }),
          claims: totalOf('synod_claim_latency_seconds', { queue: 'work' }),
          tokens: totalOf('synod_spent_tokens_total', { kind: 'run' }),
          usd: totalOf('synod_spent_usd_total', { kind: 'run' }),
          depth: totalOf('synod_queue_depth', { queue: 'work' }) / managers,
          isAging: totalOf('synod_queue_oldest_age_seconds', { queue: 'work' }) > 0,
        }))
        .toEqual({ completed: 1, expired: 1, claims: 2, tokens: 100, usd: 0.75, depth: 1, isAging: true });
      await synod.admin.call('council.cancel_run', { run_id: waiting.run_id });
    });

    test("a firing is at the top of its run's trace, under its sender's span, and is counted", async () => {
      const { key, url } = await putWebhook(synod, chain({}));
      const traceparent = newTraceparent();
      const { traceId, spanId } = idsIn(traceparent);
      await deliver(url, { SECRET }, { ...BEARER, traceparent });
      await expect.poll(() => pathsOf(traceId)).toContain(`? > trigger ${key} > invoke_workflow ${key}`);
      expect(named(traceId, `trigger ${key}`)).toMatchObject([{ parentSpanId: spanId }]);
      expect(JSON.stringify(spansOf(traceId))).not.toContain(SECRET);
      await expect.poll(() => totalOf('synod_trigger_firings_total', { outcome: 'started' })).toBe(1);
      await expect.poll(() => totalOf('synod_webhooks_total', { result: 'ok' })).toBe(1);
    });

    test('a run is one whole trace, though the processes that held it were killed', async () => {
      const worker = await synod.client('worker');
      const agent = await worker.mcp();
      const document = chain(
        {
          outside: { ...task, config: { prompt: SECRET } },
          gate: { type: 'human_gate', config: { message: SECRET } },
          inside: { type: 'agent_task', role: 'inside' },
        },
        { key: 'traced', roles: { worker: {}, inside: { executor: { agent: 'echo' } } } },
      );
      const { run_id, trace_id } = await start(document, {}, { input: { SECRET }, title: SECRET });
      const first = await claimFrom(worker, run_id);
      await worker.call('work.fail', { lease_token: first.lease_token, error: SECRET });
      const { lease_token, work_item_id, traceparent } = await claimFrom(worker, run_id);

      await Promise.all([synod.kill('orchestrator'), synod.kill('projector')]);
      await synod.restart();

      await agent.call('work.heartbeat', { lease_token, progress: SECRET });
      await agent.call('work.claim', { agent_id: 'idle', run_id });
      await agent.call('work.complete', { lease_token, output: { SECRET }, usage: { tokens: 7 } });
      const pending = async () => (await synod.admin.call('approval.list', { run_id })).approvals;
      await expect.poll(pending).toHaveLength(1);
      const [{ approval_id }] = await pending();
      await synod.admin.call('approval.decide', { approval_id, decision: 'approve', comment: SECRET });
      const { status, output } = await settled(synod, run_id);
      expect(status).toBe('completed');

      const root = 'invoke_workflow traced';
      await expect
        .poll(() => pathsOf(trace_id))
        .toEqual(
          expect.arrayContaining([
            root,
            `${root} > run traced`,
            `${root} > approval.decide`,
            `${root} > step outside > wait_for_agent`,
            `${root} > step outside > invoke_agent worker > tools/call work.complete`,
            `${root} > step outside > invoke_agent worker > process orchestrator`,
            `${root} > step gate > wait_for_person`,
            `${root} > step inside > invoke_agent inside > process leases`,
            `${root} > step inside > invoke_agent inside > execute echo`,
          ]),
        );
      expect(pathsOf(trace_id).filter((path) => !path.startsWith(root))).toEqual([]);
      expect(
        pathsOf(trace_id).filter((path) => /heartbeat|tools.call work.claim|get_run/.test(path)),
      ).toEqual([]);
      if (synod.backing === 'cluster') {
        expect(new Set(spansOf(trace_id).map(({ service }) => service))).toEqual(
          new Set(
            ['gateway', 'orchestrator', 'leases', 'projector', 'runner'].map((name) => `synod-${name}`),
          ),
        );
      }

      const place = { 'synod.run_id': run_id, 'synod.node': 'outside', 'synod.work_item_id': work_item_id };
      expect(spansOf(trace_id).find(({ spanId }) => spanId === idsIn(traceparent).spanId)).toMatchObject({
        attributes: { ...place, 'synod.attempt': 2, 'synod.usage.tokens': 7, 'synod.outcome': 'completed' },
      });
      expect(named(trace_id, 'tools/call work.complete')).toMatchObject([
        { attributes: { ...place, 'synod.attempt': 2, 'mcp.method.name': 'tools/call' } },
      ]);
      expect(named(trace_id, 'invoke_agent inside')).toMatchObject([idsIn(output.summary)]);

      const logs = synod.processes().map((server) => server.log());
      expect(logs.join('')).toContain(`"result":"ok","trace_id":"${trace_id}"`);
      const secrets = [SECRET, lease_token.slice(-40), worker.token, synod.admin.token];
      const everything = [...receiver.bodies, ...logs].join('');
      expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
    });

    test("a task is one trace under its caller's span, and its agent is handed the attempt", async () => {
      const traceparent = newTraceparent();
      const { traceId, spanId } = idsIn(traceparent);
      const order = { agent: 'echo', project: 'shop', prompt: SECRET };
      const { run_id } = await synod.admin.call('run_subagent', order, { traceparent });
      const { summary } = await ended(synod.admin, run_id);

      await expect
        .poll(() => pathsOf(traceId))
        .toEqual(
          expect.arrayContaining([
            '? > run_subagent',
            '? > task echo > wait_for_runner',
            '? > task echo > invoke_agent echo > execute echo',
            '? > task echo > invoke_agent echo > runner.finish_task',
          ]),
        );
      const known = new Set([spanId, ...spansOf(traceId).map((span) => span.spanId)]);
      expect(spansOf(traceId).filter((span) => !known.has(span.parentSpanId))).toEqual([]);
      expect(named(traceId, 'invoke_agent echo')).toMatchObject([idsIn(summary)]);
      expect(pathsOf(traceId).join()).not.toMatch(/renew/);
      expect(receiver.bodies.join('')).not.toContain(SECRET);
    });

    test("a caller's trace is honoured: its choice not to sample, and its own span over a lease's", async () => {
      const [unsampled, agents] = [newTraceparent('00'), newTraceparent()];
      const hidden = await start(chain({ a: task }), { traceparent: unsampled });
      const shown = await start(chain({ a: task }));
      const claims = [
        await claimFrom(synod.admin, hidden.run_id),
        await claimFrom(synod.admin, shown.run_id),
      ];
      await synod.admin.call('work.complete', { lease_token: claims[0].lease_token });
      await synod.admin.call(
        'work.complete',
        { lease_token: claims[1].lease_token },
        { traceparent: agents },
      );

      await untilSpan(shown.trace_id, 'step done');
      await untilSpan(idsIn(agents).traceId, 'work.complete');
      expect(named(idsIn(agents).traceId, 'work.complete')).toMatchObject([
        { parentSpanId: idsIn(agents).spanId, links: [idsIn(claims[1].traceparent)] },
      ]);
      expect(hidden.trace_id).toBe(idsIn(unsampled).traceId);
      expect(spansOf(hidden.trace_id)).toEqual([]);
    });

    test("a caller's tracestate is on the spans of its call, and of the run that it starts", async () => {
      const { version_id } = await synod.publish(chain({ a: task }, { key: 'stated' }));
      const headers = { traceparent: newTraceparent(), tracestate: 'ot=th:0,acme=blue' };
      const response = await fetch(`${synod.urls[0]}/v1/council.start_run`, {
        method: 'POST',
        headers: {
          ...headers,
          authorization: `Bearer ${synod.admin.token}`,
          'content-type': 'application/json',
        },
        body: JSON.stringify({ version_id }),
      });
      const { run_id, trace_id } = await response.json();
      await synod.admin.call('council.cancel_run', { run_id });

      for (const name of ['council.start_run', 'process orchestrator', 'invoke_workflow stated', 'step a']) {
        await expect
          .poll(() => named(trace_id, name).map(({ traceState }) => traceState), { message: name })
          .toContain(headers.tracestate);
      }
    });

    test("a run's spans wait for a collector that is away, and then come once each", async () => {
      receiver.outage = { refused: [] };
      const { run_id, trace_id } = await start(chain({ a: task }, { key: 'late' }));
      await synod.admin.call('council.cancel_run', { run_id });
      await expect.poll(() => receiver.outage.refused.join()).toContain('run late');
      receiver.outage = undefined;

      await untilSpan(trace_id, 'run late');
      const drawn = spansOf(trace_id).filter(({ attributes }) => !attributes['synod.operation']);
      expect(drawn.map(({ name }) => name)).toEqual([
        'invoke_workflow late',
        'wait_for_agent',
        'step a',
        'run late',
      ]);
    });
  },
  { apart: true, settings: { ...exporting, SYNOD_LOG_LEVEL: 'debug' } },
);

test("the Prometheus exporter has a port of its own, and OpenTelemetry's words count in any case", async () => {
  const own = new OtlpReceiver();
  const port = await freePort();
  const settings = {
    ...(await own.listen()),
    OTEL_EXPORTER_OTLP_PROTOCOL: 'HTTP/JSON',
    OTEL_TRACES_EXPORTER: 'NONE',
    OTEL_METRICS_EXPORTER: 'Prometheus,OTLP,statsd',
    OTEL_EXPORTER_PROMETHEUS_HOST: '127.0.0.1',
    OTEL_EXPORTER_PROMETHEUS_PORT: String(port),
  };
  const deployment = new Deployment({ settings });
  onTestFinished(() => deployment.remove());
  await deployment.start();

  const [server] = deployment.processes();
  const page = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  expect(page).toMatch(/^synod_service_info\{component="gateway",version="[^"]+"\} 1$/m);
  expect(server.log()).toContain('OTEL_METRICS_EXPORTER has \\"statsd\\", which is ignored');
  expect(await server.stop('SIGTERM')).toBe(0);
  expect([own.points.size, own.spans.length]).toEqual([1, 0]);
});
