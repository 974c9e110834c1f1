import { getRun, operations, startRun, toolsetsOnRequest, underscored } from '@synod/contracts';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal, mcpGenerations } from '../support/index.ts';
import { oneStep as harness } from './steps/runs.ts';

const namesIn = async ({ sdk }) => (await sdk.listTools()).tools.map((tool) => tool.name);
const inToolsets = (...toolsets) => operations.filter((op) => toolsets.includes(op.toolset));

describeOnBothBackings('MCP', (synod) => {
  beforeAll(() => synod.publish(harness));

  describe.each(mcpGenerations)('with the %s client', (generation) => {
    const connect = async (roles, query) => (await synod.client(roles)).mcp(generation, query);

    test('an agent takes a run to its end, and every answer fits its listed schema', async () => {
      const agent = await connect(['operator', 'worker']);
      // A client checks results against the output schemas once it has listed them.
      await agent.sdk.listTools();
      const { run_id } = await agent.call('council_start_run', { harness_id: harness.key });
      const { lease_token } = await agent.call('work_claim', { agent_id: 'a', run_id, wait_ms: 30_000 });
      await agent.call('work_heartbeat', { lease_token });
      expect(await agent.call('council_get_run', { run_id })).toMatchObject({ ended_at: null, error: null });
      const done = await agent.call('work_complete', {
        lease_token,
        output: { n: 1 },
        claim_next: { run_id },
      });
      expect(done).toMatchObject({ run_status: 'completed', next: { claimed: false } });
      expect(await agent.call('council_get_run', { run_id })).toMatchObject({ output: { n: 1 } });
      expect((await agent.call('council_list_events', { run_id })).events).not.toHaveLength(0);
    });

    test('tools are listed with underscores, and those that only read say so', async () => {
      const { tools } = await (await connect('admin')).sdk.listTools();
      expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual(
        operations
          .filter((op) => !toolsetsOnRequest.includes(op.toolset))
          .map((op) => [underscored(op.name), op.readOnly === true]),
      );
      expect(tools.length).toBeLessThanOrEqual(128);
    });

    test('names=dots lists the dotted names, and either spelling can be called', async () => {
      const dotted = await connect('admin', '?names=dots');
      expect(await namesIn(dotted)).toEqual(
        operations.filter((op) => !toolsetsOnRequest.includes(op.toolset)).map((op) => op.name),
      );
      expect(await dotted.call('admin_list_tokens')).toEqual(await dotted.call('admin.list_tokens'));
    });

    test("a caller sees and calls only its roles' tools", async () => {
      const worker = await connect('worker');
      const names = await namesIn(worker);
      expect(names).toEqual(expect.arrayContaining(inToolsets('work').map((op) => underscored(op.name))));
      expect(names.filter((name) => /^(admin|harness|approval)_|_run$/.test(name))).toEqual([]);
      await expectRefusal(worker.call('council_list_runs'), 'auth.forbidden');
    });

    test('toolsets narrows the list, and an unknown one is named in an error', async () => {
      expect(await namesIn(await connect('admin', '?toolsets=work,approvals&names=dots'))).toEqual(
        inToolsets('work', 'approvals').map((op) => op.name),
      );
      await expect(connect('admin', '?toolsets=work,wrok').then(namesIn)).rejects.toThrow(/wrok/);
    });

    test('a result is structured and the same as text, and a refusal is only text', async () => {
      const { sdk } = await connect('admin');
      const result = await sdk.callTool({ name: 'admin_list_tokens' });
      expect(result.content).toEqual([{ type: 'text', text: expect.any(String) }]);
      expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);

      const refusal = await sdk.callTool({ name: 'work_claim', arguments: { agent: 'a' } });
      expect([refusal.isError, refusal.structuredContent, refusal.content.length]).toEqual([
        true,
        undefined,
        1,
      ]);
      expect(JSON.parse(refusal.content[0].text)).toEqual({
        error: {
          code: 'input.invalid',
          message: expect.stringContaining('the nearest is "agent_id"'),
          hint: expect.any(String),
          details: expect.any(Object),
        },
      });
    });

    test('an unknown tool is refused with the nearest name', async () => {
      const refusal = await expectRefusal((await connect('worker')).call('work_clam'), 'not_found');
      expect(refusal.hint).toContain('work.claim');
    });

    test('arguments are taken as models send them, and payloads stay as they are', async () => {
      const payload = '{"__proto__":{"admin":true},"$set":{"a.b":"1"},"constructor":null,"empty":""}';
      const agent = await connect(['operator', 'worker']);
      const start = { harness_id: harness.key, version_id: '', input: payload, priority: '5', hold: 'false' };
      const { run_id } = await agent.call('council_start_run', start);
      const claim = { agent_id: 'a', run_id, role: null, capabilities: '[]', wait_ms: '999999999' };
      const { lease_token, context } = await agent.call('work_claim', claim);
      await agent.call('work_complete', {
        lease_token,
        output: JSON.parse(payload),
        usage: '{"tokens":"9"}',
      });

      const run = await agent.call('council_get_run', { run_id });
      expect(run).toMatchObject({ status: 'completed', priority: 5, usage: { tokens: 9 } });
      for (const value of [context.run_input, run.input, run.output]) {
        expect(Object.entries(value).sort()).toEqual(Object.entries(JSON.parse(payload)).sort());
      }
    });

    test('a run joins the trace that its call names', async () => {
      const trace_id = 'c'.repeat(32);
      const { sdk } = await connect('operator');
      const { structuredContent } = await sdk.callTool({
        name: underscored(startRun.name),
        arguments: { harness_id: harness.key, hold: true },
        _meta: { traceparent: `00-${trace_id}-${'d'.repeat(16)}-01` },
      });
      expect(await synod.admin.call(getRun, { run_id: structuredContent.run_id })).toMatchObject({
        trace_id,
      });
    });

    test('the instructions and the prompt teach the loop in the names that are listed', async () => {
      const { sdk } = await connect('worker');
      expect(sdk.getInstructions()).toContain('work_claim');
      expect((await sdk.listPrompts()).prompts.map(({ name }) => name)).toEqual(['work_loop']);
      const { messages } = await sdk.getPrompt({ name: 'work_loop', arguments: { role: 'writer' } });
      expect(messages[0].content.text).toMatch(/"role":"writer".*work_heartbeat.*claim_next.*lease\.lost/s);
    });

    test('a client with a wrong token cannot connect', async () => {
      await expect(synod.withToken('wrong').mcp(generation)).rejects.toThrow(/auth\.required|401/);
    });
  });
});
