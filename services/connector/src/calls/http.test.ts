import { callHttp, putConnection } from '@synod/contracts';
import { callMethod } from '@synod/eventing';
import { expect, test } from 'vitest';
import { openConnector } from '../testing/connector.ts';
import { sendJson, startReceiver } from '../testing/receiver.ts';

async function open(answer = undefined, settings = {}) {
  const [connector, { url, received }] = [await openConnector(), await startReceiver(answer)];
  connector.setSecret('hook', `${url}/services/0123456789`);
  await connector.call(putConnection, { key: 'it', type: 'http', url: `${url}/api/`, ...settings });
  const send = (request = {}, { signal = undefined, ...rest } = {}) => {
    const call = {
      org: 'acme',
      connection: 'it',
      user: { harness_key: 'note', by_approver: true, team: null },
      request: { method: 'GET', target: '', headers: {}, ...request },
      idempotency_key: 'step_1',
      try_id: 'step_1/0',
      timeout_sec: 30,
      ...rest,
    };
    return callMethod(connector.env.bus, callHttp, call, 'any', 60_000, signal);
  };
  return { ...connector, received, send };
}

test.each([
  ['application/json', '{"id":12345678901234567890}', { id: '12345678901234567890' }],
  ['application/problem+json', '\ufeff42', 42],
  ['application/json', '{"cut', '{"cut'],
  ['text/plain', '[1]', [1]],
  ['text/plain', '42', '42'],
  ['application/json', '', null],
])('an answer of the type %s with %j has the body %j', async (type, text, body) => {
  const { send } = await open((response) => response.writeHead(200, { 'content-type': type }).end(text));
  expect(await send()).toEqual({ result: 'answered', answer: { status: 200, body } });
});

test.each([
  [429, '7', { result: 'failed', retry_after_ms: 7000 }],
  [503, 'Tue, 01 Jan 2030 00:01:00 GMT', { result: 'failed', retry_after_ms: 60_000 }],
  [408, 'soon', { result: 'failed' }],
  [409, '7', { result: 'answered' }],
])('the status %i with Retry-After %s gives %j', async (status, after, result) => {
  const { send } = await open((response) => response.writeHead(status, { 'retry-after': after }).end());
  expect(await send()).toMatchObject({ ...result, answer: { status } });
});

test.each([
  [200, { result: 'refused', failure: { code: 'limit.exceeded' } }],
  [502, { result: 'failed' }],
])('an answer past the limit with the status %i gives %j', async (status, result) => {
  const { send } = await open((response) => response.writeHead(status).end('x'.repeat(1_100_000)));
  expect(await send()).toMatchObject(result);
});

test.each([
  ['application/json', 'a=1', '"a=1"'],
  ['text/plain', 'up 1\n', 'up 1\n'],
  ['application/x-www-form-urlencoded', { a: 'b&c=é', n: [1, 2], none: null }, 'a=b%26c%3D%C3%A9&n=1&n=2'],
])('under the type %s, the body %j is sent as %j', async (type, body, sent) => {
  const { send, received } = await open();
  await send({ method: 'POST', headers: { 'Content-Type': type }, body });
  expect(received).toMatchObject([{ headers: { 'content-type': type }, body: sent }]);
});

test('a secret that was saved with a space after it is still taken out of Base64', async () => {
  const echo = (response, { headers }) => response.end(btoa(headers.authorization));
  const { send, setSecret } = await open(echo, { secret: 'token' });
  setSecret('token', 'a-pasted-token \r\n');
  expect(await send()).toMatchObject({ answer: { body: 'QmVhcmVyIG[redacted]' } });
});

test('a call past the pace is held, and one that would leave the url or has no connection is refused', async () => {
  const { send, received } = await open(undefined, { max_calls_per_min: 2 });
  expect(await send({ target: '/..%2Fadmin' })).toMatchObject({ failure: { code: 'connection.forbidden' } });
  expect(await send({}, { connection: 'other' })).toMatchObject({ failure: { code: 'connection.missing' } });
  await send({ target: '/a?b=c' });
  expect(await send()).toMatchObject({ result: 'held', retry_after_ms: 60_000 });
  expect(received.map(({ url }) => url)).toEqual(['/api/a?b=c']);
});

test('a try is made once, although its first asker goes away and others ask for it', async () => {
  const gone = new AbortController();
  const answers = [];
  const { send, received } = await open((response) => {
    answers.push(response);
    gone.abort();
  });
  await expect(send({}, { signal: gone.signal })).rejects.toThrow();
  const joined = send();
  sendJson(answers[0], { id: 1 });
  for (const result of [await joined, await send()])
    expect(result).toMatchObject({ answer: { body: { id: 1 } } });
  expect(received).toHaveLength(1);
});

test("only the author's own mentions reach Slack as mentions", async () => {
  const { send, received } = await open(undefined, { type: 'slack', url: undefined, secret: 'hook' });
  const text = '<!here> <!channel> <@U1> <!subteam^S1|ops> @everyone a@b.example https://c.example/@d';
  await send({ method: 'POST', body: { blocks: [{ text }] }, mentions: ['<!here'] });
  expect(JSON.parse(received[0].body).blocks[0].text).toBe(
    '<!here> &lt;!channel> &lt;@\u200bU1> &lt;!subteam^S1|ops> @\u200beveryone a@b.example https://c.example/@d',
  );
  expect(received[0]).toMatchObject({ url: '/services/0123456789' });
  expect(received[0].headers.authorization).toBeUndefined();
});
