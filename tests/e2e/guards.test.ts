import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { SynodClient } from '@synod/client';
import {
  type ClaimResult,
  claimWork,
  completeWork,
  getRun,
  limits,
  listEvents,
  startRun,
} from '@synod/contracts';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { oneStep as harness } from './steps/runs.ts';

const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const sized = (bytes) => `{"a":"${'x'.repeat(bytes - '{"a":""}'.length)}"}`;

/** Each transport's path for `work.complete`, and its body around the arguments' JSON. */
const transports = [
  { name: 'REST', path: '/v1/work.complete', wrap: (args) => args },
  {
    name: 'MCP',
    path: '/mcp',
    wrap: (args) =>
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"work_complete","arguments":${args}}}`,
  },
];

/** The coded error of an HTTP answer or of a tool's result. */
function errorIn(body) {
  const { error } = body.result ? JSON.parse(body.result.content[0].text) : body;
  expect(error).toMatchObject({ message: expect.any(String), hint: expect.any(String) });
  return error;
}

describeOnBothBackings('guards', (synod) => {
  /** A leased item, which any of the bad requests would complete if it got through. */
  let held: ClaimResult;
  let history: unknown;

  async function claimOne(input) {
    const { run_id } = await synod.admin.call(startRun, { harness_id: harness.key, input });
    return synod.admin.call(claimWork, { agent_id: 'a', run_id, lease_sec: 3600, wait_ms: 30_000 });
  }

  const authorization = () => `Bearer ${synod.admin.token}`;
  const completion = (output = '{}') => `{"lease_token":"${held.lease_token}","output":${output}}`;

  async function send(path, body, { method = 'POST', headers = { authorization: authorization() } } = {}) {
    const response = await fetch(`${synod.urls[0]}${path}`, { method, headers, body, duplex: 'half' });
    return { status: response.status, headers: response.headers, ...errorIn(await response.json()) };
  }

  beforeAll(async () => {
    await synod.publish(harness);
    held = await claimOne();
    history = await synod.admin.call(listEvents, { run_id: held.run_id });
  });

  afterEach(async () => {
    expect(await synod.admin.call(listEvents, { run_id: held.run_id })).toEqual(history);
  });

  describe.each(transports)('over $name', ({ path, wrap }) => {
    test('a body that is not one JSON object is input.invalid', async () => {
      const cut = wrap(completion()).slice(0, -1);
      const latin1 = Buffer.from(wrap(completion('{"a":"é"}')), 'latin1');
      for (const body of [
        cut,
        latin1,
        'words',
        '[]',
        '[1]',
        'null',
        '7',
        JSON.stringify(wrap(completion())),
      ]) {
        expect(await send(path, body)).toMatchObject({ status: 400, code: 'input.invalid' });
      }
    });

    test('an output that is too deep is limit.exceeded, as a value and as text', async () => {
      for (const output of [nested(65), nested(100_000)].flatMap((text) => [text, JSON.stringify(text)])) {
        expect(await send(path, wrap(completion(output)))).toMatchObject({
          code: 'limit.exceeded',
          details: { limit: 'nesting_levels' },
        });
      }
    });

    test('an output that is too large is limit.exceeded', async () => {
      expect(await send(path, wrap(completion(sized(limits.payload_bytes.max + 1))))).toMatchObject({
        code: 'limit.exceeded',
        details: { limit: 'payload_bytes' },
      });
    });

    test('a request that is too large is limit.exceeded, with or without a stated length', async () => {
      const body = wrap(completion()).padEnd(limits.request_bytes.max + 1);
      for (const sent of [body, new Blob([body, body, body]).stream()]) {
        expect(await send(path, sent)).toMatchObject({ status: 413, details: { limit: 'request_bytes' } });
      }
    });

    test('a request that is too large is answered before it is sent, and may still be sent', async () => {
      const body = Buffer.alloc(4 * limits.request_bytes.max, ' ');
      const headers = { authorization: authorization(), 'content-length': body.length, connection: 'close' };
      const upload = request(`${synod.urls[0]}${path}`, { method: 'POST', headers });
      upload.flushHeaders();
      const [response] = await once(upload, 'response');
      await once(upload.end(body), 'finish');
      expect(errorIn(await json(response)).code).toBe('limit.exceeded');
    });

    test('a request without a valid bearer token is auth.required, with a challenge', async () => {
      const wrong = ['Bearer', 'Bearer wrong', `Basic ${synod.admin.token}`, `Bearer ${held.lease_token}`];
      for (const headers of [{}, ...wrong.map((authorization) => ({ authorization }))]) {
        const answer = await send(path, wrap(completion()), { headers });
        expect(answer).toMatchObject({ status: 401, code: 'auth.required' });
        expect(answer.headers.get('www-authenticate')).toMatch(/^Bearer /);
      }
    });

    test('a token without the role is auth.forbidden', async () => {
      const headers = { authorization: `Bearer ${(await synod.client('operator')).token}` };
      expect(await send(path, wrap(completion()), { headers })).toMatchObject({ code: 'auth.forbidden' });
    });

    test('another method than POST is refused, naming POST', async () => {
      for (const [method, body] of [['GET'], ['DELETE'], ['PUT', wrap(completion())]]) {
        const answer = await send(path, body, { method });
        expect([answer.status, answer.code, answer.headers.get('allow')]).toEqual([
          405,
          'input.invalid',
          'POST',
        ]);
      }
    });
  });

  test('an MCP message that is too deep outside its arguments is limit.exceeded', async () => {
    const body = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":${nested(100_000)}}}`;
    expect(await send('/mcp', body)).toMatchObject({ status: 413, code: 'limit.exceeded' });
  });

  test.each(['/v1/work.finish', '/v1/__proto__', '/v1/%', '/v1/', '/v2/work.complete', '/v1/work/complete'])(
    '%s is not_found',
    async (path) => {
      expect(await send(path, completion())).toMatchObject({ status: 404, code: 'not_found' });
    },
  );

  test("another organisation's ids are not_found, and its lists are empty", async () => {
    const { run_id, work_item_id, lease_token } = held;
    const stranger = await synod.client({
      org: `${synod.org}-other`,
      name: synod.admin.name,
      roles: ['admin'],
    });
    const { steps, harness_id, version_id } = await synod.admin.call(getRun, { run_id });
    for (const [name, args] of [
      ['council.get_run', { run_id }],
      ['council.get_step', { step_id: steps[0].step_id }],
      ['council.list_events', { run_id }],
      ['council.list_steps', { run_id }],
      ['work.read_context', { lease_token, part: '/run_input' }],
      ['council.cancel_run', { run_id }],
      ['council.start_run', { harness_id }],
      ['council.start_run', { version_id }],
      ['harness.get', { harness_id }],
      ['work.claim', { agent_id: 'a', work_item_id }],
      ['work.complete', { lease_token }],
      ['work.release', { lease_token }],
    ]) {
      await expectRefusal(stranger.call(name, args), 'not_found');
    }
    const feed = new SynodClient({ url: synod.urls[0], token: stranger.token }).events(run_id);
    await expectRefusal(feed.next(), 'not_found');
    expect(await stranger.call('council.list_runs')).toMatchObject({ runs: [] });
    expect(await stranger.call('work.list_available')).toMatchObject({ items: [] });
  });

  test.each([
    ['deep', nested(limits.nesting_levels.max)],
    ['large', sized(limits.payload_bytes.max)],
  ])('a payload as %s as the limit allows goes through a run unchanged', async (_limit, text) => {
    const { run_id, lease_token, context } = await claimOne(JSON.parse(text));
    await synod.admin.call(completeWork, { lease_token, output: context.run_input });
    const run = await synod.admin.call(getRun, { run_id });
    expect([run.status, JSON.stringify(run.output) === text]).toEqual(['completed', true]);
  });
});
