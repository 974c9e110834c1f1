import { jsonBytes } from '@synod/contracts';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, startRun, task } from './steps/runs.ts';

const FITS = 32_000;
const REPORT = 'Zeile "eins"\t語 😀\r\n'.repeat(3000);

/** Each page of a read, all of which must fit. */
async function pagesOf(agent, tool, args) {
  const pages = [];
  for (let cursor: unknown; cursor !== null; cursor = pages.at(-1).next_cursor) {
    pages.push(await agent.call(tool, { ...args, cursor }));
    expect(jsonBytes(pages.at(-1))).toBeLessThanOrEqual(FITS);
  }
  return pages;
}
const textOf = (pages) => pages.map(({ text }) => text).join('');

describeOnBothBackings('answers for a model', (synod) => {
  /** Listing the tools makes the client check each answer against its schema. */
  async function connect(query) {
    const agent = await synod.admin.mcp('2.x', query);
    await agent.sdk.listTools();
    return agent;
  }

  test('over MCP a default page fits, whereas a size that is named and REST are as asked', async () => {
    const agent = await connect('');
    const { artifact_id } = await agent.call('artifact_put', { name: 'log', text: REPORT });
    expect(textOf(await pagesOf(agent, 'artifact_get', { artifact_id }))).toBe(REPORT);
    expect((await agent.call('artifact_get', { artifact_id, limit: 200_000 })).text).toBe(REPORT);
    expect(jsonBytes(await synod.admin.call('artifact.get', { artifact_id }))).toBeGreaterThan(65_536);

    const run_id = await startRun(synod, chain(Object.fromEntries([...'abcdef'].map((key) => [key, task]))));
    for (const _ of 'abcdef') {
      const { lease_token } = await agent.call('work_claim', { agent_id: 'a', run_id, wait_ms: 30_000 });
      await agent.call('work_complete', { lease_token, output: { text: REPORT.slice(0, 5700) } });
    }
    for (const list of ['steps', 'events']) {
      const pages = await pagesOf(agent, `council_list_${list}`, { run_id });
      const whole = await synod.admin.call(`council.list_${list}`, { run_id });
      expect(pages.flatMap((page) => page[list])).toEqual(whole[list]);
    }
  });

  test('with the essentials a long claim and a long run fit, and the rest can be read', async () => {
    const [agent, program] = await Promise.all([connect('?toolsets=essentials'), connect('')]);
    const run_id = await startRun(synod, chain({ draft: task, polish: task }));
    const first = await agent.call('work_claim', { agent_id: 'a', run_id, wait_ms: 30_000 });
    const output = { report: REPORT, verdict: 'fine' };
    const { next } = await agent.call('work_complete', {
      lease_token: first.lease_token,
      output,
      claim_next: { run_id, wait_ms: 30_000 },
    });
    const { lease_token, context } = next;
    expect(jsonBytes(next)).toBeLessThanOrEqual(FITS);
    expect(context.predecessors.draft.verdict).toBe('fine');
    expect(context.omitted).toEqual([{ part: '/predecessors/draft/report', reason: 'too_large' }]);
    const read = async (part) =>
      JSON.parse(textOf(await pagesOf(agent, 'work_read_context', { lease_token, part })));
    expect(await read(context.omitted[0].part)).toBe(REPORT);
    expect(await read('/predecessors')).toEqual({ draft: output });
    expect(await read('/role')).toEqual(context.role);

    await agent.call('work_complete', { lease_token, output });
    const run = await agent.call('council_get_run', { run_id });
    expect(jsonBytes(run)).toBeLessThanOrEqual(FITS);
    expect(run.omitted).toContain('/output/report');
    const rest = { tool: 'mcp__synod__council_get_run', arguments: { run_id }, part: '/output/report' };
    expect(JSON.parse(textOf(await pagesOf(agent, 'answer_read', rest)))).toBe(REPORT);
    expect((await program.call('council_get_run', { run_id })).output).toEqual(output);

    const worker = await (await synod.client('worker')).mcp('2.x', '?toolsets=essentials');
    await expect(worker.call('answer_read', rest)).rejects.toMatchObject({ code: 'auth.forbidden' });
  });

  test("the essentials' example of a harness runs, and a compact poll of it is about 1 KB", async () => {
    const agent = await connect('?toolsets=essentials');
    const apply = (await agent.sdk.listTools()).tools.find(({ name }) => name === 'harness_apply');
    const [document] = /\{.*\}/.exec(apply.inputSchema.properties.document.description);
    const { key } = await agent.call('harness_apply', { document });
    const input = { topic: 'retries '.repeat(500) };
    const { run_id } = await agent.call('council_start_run', { harness_id: key, input });
    const run = await agent.call('council_get_run', { run_id, compact: true });
    expect(run).toMatchObject({ status: 'waiting_for_agent', steps_total: 1, input: { truncated: true } });
    expect(run.next_action).toMatch(/call/i);
    expect(jsonBytes(run)).toBeLessThan(1500);
  });

  test("harness.get shows the live version's input schema", async () => {
    const input_schema = { type: 'object', required: ['topic'] };
    const document = { ...chain({ draft: task }), key: 'with-schema' };
    const schemaOf = async () =>
      (await synod.admin.call('harness.get', { harness_id: document.key })).input_schema;
    await synod.publish(document);
    const changed = JSON.stringify({ ...document, input_schema });
    await synod.admin.call('harness.apply', { document: changed, publish: false });
    expect(await schemaOf()).toBeNull();
    await synod.publish(changed);
    expect(await schemaOf()).toEqual(input_schema);
  });

  test('an id of the wrong kind names the tool that takes it', async () => {
    const run_id = await startRun(synod, chain({ draft: task }));
    const { steps, version_id } = await synod.admin.call('council.get_run', { run_id });
    const { work_item_id } = await synod.admin.call('work.claim', { agent_id: 'a', run_id, wait_ms: 30_000 });
    for (const [operation, args, taker] of [
      ['get_task_status', { run_id }, 'council.get_run'],
      ['council.get_run', { run_id: run_id.replace('run', 'task') }, 'get_task_status'],
      ['council.get_run', { run_id: steps[0].step_id }, 'council.get_step'],
      ['council.get_step', { step_id: run_id }, 'council.get_run'],
      ['council.start_run', { harness_id: version_id }, 'as version_id'],
      ['work.complete', { lease_token: work_item_id }, 'is for a lease token'],
      ['session.status', { session: run_id }, 'council.get_run'],
    ])
      await expect(synod.admin.call(operation, args)).rejects.toMatchObject({
        hint: expect.stringContaining(taker),
      });
  });
});
