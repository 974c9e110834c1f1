import { tmpdir } from 'node:os';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp, connectStdioMcp, describeOnBothBackings } from '../support/index.ts';
import { startIngress } from '../support/ingress.ts';
import { chain, startRun, task } from './steps/runs.ts';

async function withHandshake(url, token) {
  const sdk = new Client({ name: 'editor', version: '1' }, { versionNegotiation: { mode: 'legacy' } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await sdk.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return { sdk };
}

const clients = {
  '1.x': (url, token) => connectMcp('1.x', `${url}/mcp`, token),
  '2.x': (url, token) => connectMcp('2.x', `${url}/mcp`, token),
  '2.x with a handshake': withHandshake,
  '1.x through synod mcp': (SYNOD_URL, SYNOD_TOKEN) =>
    connectStdioMcp('1.x', { cwd: tmpdir(), variables: { SYNOD_URL, SYNOD_TOKEN } }),
};

describeOnBothBackings('an MCP client that cancels a waiting claim', (synod) => {
  test.each(Object.keys(clients))('%s ends its wait, and not that of its twin', async (kind) => {
    const ingress = await startIngress();
    onTestFinished(ingress.close);
    ingress.route(synod.urls.slice(0, 1));
    const { token } = await synod.client('worker');

    /** Both make the same requests with one token, so their request ids are the same. */
    async function startWaiting(agent_id) {
      const { sdk } = await clients[kind](ingress.url, token);
      onTestFinished(() => sdk.close());
      const [stop, call] = [
        new AbortController(),
        { name: 'work_claim', arguments: { agent_id, wait_ms: 50_000 } },
      ];
      const options = { signal: stop.signal };
      const answer = kind.startsWith('1.x')
        ? sdk.callTool(call, undefined, options)
        : sdk.callTool(call, options);
      return { answer, stop };
    }
    const [leaver, stayer] = [await startWaiting('leaver'), await startWaiting('stayer')];
    await expect.poll(() => ingress.unanswered()).toBe(2);

    ingress.route(synod.urls.slice(-1));
    leaver.stop.abort();
    await expect(leaver.answer).rejects.toThrow();
    await expect.poll(() => ingress.unanswered()).toBe(1);

    const run_id = await startRun(synod, chain({ only: task }));
    expect((await stayer.answer).structuredContent).toMatchObject({ claimed: true, run_id, attempt: 1 });
  });
});
