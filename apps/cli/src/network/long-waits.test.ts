import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { SynodClient } from '@synod/client';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { findServer } from '../client/connect.ts';
import { Bridge } from '../mcp/bridge.ts';

const MINUTE_MS = 60_000;

/** Makes a call from each, and gives the timeouts that the requests were sent with. Undefined is fetch's own. */
async function callers() {
  const server = createServer((_, response) => response.end('{"jsonrpc":"2.0"}')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const [usual, sent] = [getGlobalDispatcher(), []];
  setGlobalDispatcher(
    new Agent().compose((dispatch) => (options, handler) => sent.push(options) && dispatch(options, handler)),
  );
  onTestFinished(() => {
    setGlobalDispatcher(usual);
    server.close().closeAllConnections();
  });
  const [url, token] = [`http://127.0.0.1:${server.address().port}`, 't'];
  const bridge = new Bridge({
    reach: async () => ({ url, token }),
    query: '',
    prepare: (it) => it,
    send() {},
  });
  const client = new SynodClient(await findServer({ SYNOD_URL: url, SYNOD_TOKEN: token }, {}));
  return async (name, args) => {
    await client.call(name, args);
    const request = { id: 1, method: 'tools/call', params: { name, arguments: args } };
    await bridge.serve(new PassThrough().end(JSON.stringify(request)));
    return sent.flatMap(({ headersTimeout, bodyTimeout }) => [headersTimeout, bodyTimeout]);
  };
}

test.each([
  ['work_claim', { wait_ms: 20 * MINUTE_MS }, 21],
  ['run_subagent', { wait_for_result: true, timeout_sec: 3600 }, 61],
  ['work.claim', { wait_ms: Number.MAX_SAFE_INTEGER }, 61],
  ['of.a_newer_server', { wait_ms: 10 * MINUTE_MS }, 11],
  ['work.claim', { wait_ms: MINUTE_MS }, undefined],
  ['work.claim', { wait_ms: 'long' }, undefined],
])(
  '%s with %j outlasts its wait, and not by much, from the CLI and synod mcp',
  async (name, args, minutes) => {
    const timeoutsOf = await callers();
    expect(await timeoutsOf(name, args)).toEqual(Array(4).fill(minutes && minutes * MINUTE_MS));
  },
);
