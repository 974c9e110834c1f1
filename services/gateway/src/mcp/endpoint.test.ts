import { startRun } from '@synod/contracts';
import { handle, serve, written } from '@synod/eventing';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, openGateway, openRig } from '../testing/rig.ts';

const NAME = 'council_start_run';
const modernMeta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const modernHeaders = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': NAME };
const traceparentOf = (digit) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`;

const toolCall = (args, _meta) => ({
  jsonrpc: '2.0',
  id: 7,
  method: 'tools/call',
  params: { name: NAME, arguments: args, _meta },
});

/** Posts to a gateway whose one operation answers with what it was sent. */
async function openEndpoint() {
  const { env } = await openRig();
  const echo = handle(startRun, async ({ input }, { traceparent, tracestate }) =>
    written({ input, traceparent, tracestate }),
  );
  await serve(env, 'orchestrator', [echo]);
  const { url } = await openGateway(env);
  return async (message, headers) => {
    const response = await fetch(`${url}/mcp`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
      body: JSON.stringify(message),
    });
    const text = await response.text();
    return JSON.parse(/^data: (.+)$/m.exec(text)?.[1] ?? text);
  };
}

const payload = '{"__proto__":{"a":1},"b":[{"__proto__":null}]}';
const outcomes = {
  result: { input: JSON.parse(payload) },
  'long result': { input: { text: '"—\t'.repeat(2000) } },
  refusal: { inptu: {} },
};

test.each(Object.keys(outcomes))('a %s is the same whether or not the SDK writes it', async (outcome) => {
  const post = await openEndpoint();
  // Only the SDK reads a batch, or a name that is written in Base64.
  const legacy = toolCall(outcomes[outcome]);
  expect(await post(legacy)).toEqual(await post([legacy]));
  const modern = toolCall(outcomes[outcome], modernMeta);
  const encoded = { ...modernHeaders, 'mcp-name': `=?base64?${btoa(NAME)}?=` };
  expect(await post(modern, modernHeaders)).toEqual(await post(modern, encoded));
});

test('__proto__ in a payload is data on both paths', async () => {
  const post = await openEndpoint();
  for (const message of [toolCall(outcomes.result), [toolCall(outcomes.result)]]) {
    expect(JSON.stringify((await post(message)).result.structuredContent.input)).toBe(payload);
  }
});

test.each([
  [modernMeta, { ...modernHeaders, 'mcp-name': 'work_claim' }],
  [modernMeta, { ...modernHeaders, 'mcp-method': 'tools/list' }],
  [modernMeta, {}],
  [{ 'io.modelcontextprotocol/protocolVersion': '2026-07-28' }, modernHeaders],
  [undefined, modernHeaders],
  [undefined, { 'mcp-protocol-version': '1999-01-01' }],
])('a call whose headers and envelope do not fit is a protocol error (%#)', async (meta, headers) => {
  const post = await openEndpoint();
  expect((await post(toolCall({}, meta), headers)).error.code).toBeLessThanOrEqual(-32000);
});

test("a valid trace context in _meta comes before the header's", async () => {
  const post = await openEndpoint();
  const traced = async (traceparent) =>
    (await post(toolCall({}, { traceparent }), { traceparent: traceparentOf('2') })).result.structuredContent;
  expect(await traced(traceparentOf('1'))).toEqual({ traceparent: traceparentOf('1') });
  expect(await traced(traceparentOf('0'))).toEqual({ traceparent: traceparentOf('2') });
});

test('a tracestate is passed on only with the traceparent that it came with', async () => {
  const post = await openEndpoint();
  const stateOf = async (meta, traceparent = traceparentOf('2')) =>
    (await post(toolCall({}, meta), { traceparent, tracestate: 'a=header' })).result.structuredContent
      .tracestate;
  expect(await stateOf({ traceparent: traceparentOf('1'), tracestate: 'a=meta' })).toBe('a=meta');
  expect(await stateOf({ traceparent: traceparentOf('1') })).toBeUndefined();
  expect(await stateOf({ tracestate: 'a=meta' })).toBe('a=header');
  expect(await stateOf({}, traceparentOf('0'))).toBeUndefined();
});
