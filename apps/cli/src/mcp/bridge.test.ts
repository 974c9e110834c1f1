import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { Bridge } from './bridge.ts';

const call = {
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name: 'slow', _meta: { progressToken: 'p' } },
};

async function open() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const [input, sent] = [new PassThrough(), []];
  const connection = { url: `http://127.0.0.1:${server.address().port}`, token: 't' };
  const options = {
    reach: async () => connection,
    query: '',
    prepare: (request) => request,
    send: (message) => sent.push(message),
  };
  const served = new Bridge(options).serve(input);
  input.write(`${JSON.stringify(call)}\n`);
  const [, response] = await once(server, 'request');
  return { input, sent, served, response };
}

test('progress is passed on as it comes, before the result', async () => {
  const { input, sent, served, response } = await open();
  const progress = {
    jsonrpc: '2.0',
    method: 'notifications/progress',
    params: { progressToken: 'p', progress: 1 },
  };
  const result = { jsonrpc: '2.0', id: 1, result: { content: [] } };
  const event = (message) => `event: message\r\ndata: ${JSON.stringify(message)}\r\n\r\n`;
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .write(`: keep-alive\n\n${event(progress)}`);
  await expect.poll(() => sent).toEqual([progress]);
  response.end(event(result));
  input.end();
  await served;
  expect(sent).toEqual([progress, result]);
});

test('a cancellation hangs up on the gateway, and nothing is answered', async () => {
  const { input, sent, served, response } = await open();
  input.end(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } }));
  await Promise.all([once(response, 'close'), served]);
  expect(sent).toEqual([]);
});

test("a proxy's error page becomes a refusal that the model can read", async () => {
  const { input, sent, served, response } = await open();
  response.writeHead(502).end('<h1>Bad gateway</h1>');
  input.end();
  await served;
  expect(sent).toMatchObject([
    { id: 1, result: { isError: true, content: [{ text: expect.stringMatching(/unavailable.*502/) }] } },
  ]);
});
