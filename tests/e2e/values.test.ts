import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { resultOf } from '../support/cli.ts';
import { builtCli, describeOnBothBackings, expectRefusal, runCli } from '../support/index.ts';
import { harnessOf, reads, roleExecutor, scratchSpace } from './steps/coding.ts';
import { chain, claimFrom, settled, startRun, task } from './steps/runs.ts';

const LONG = '1234567890123456789';

/** As text, since JavaScript cannot hold these numbers. */
const SENT = String.raw`{"order": ${LONG}, "more": [-9007199254740993, 9007199254740991, 1e20, 1e400, 0.1, true, null, [], {}], "text": "007 \u0000 \ud800 😀 \u2028", "__proto__": {"a.b": 1, "$set": {"": 2}}, "constructor": "${LONG}"}`;
const KEPT = JSON.stringify(
  JSON.parse(SENT.replace(LONG, `"${LONG}"`).replace('-9007199254740993', '"$&"').replace('1e400', '"$&"')),
);
const schema = {
  type: 'object',
  required: ['order'],
  properties: { order: { type: 'integer', format: 'int64', minimum: 1 } },
};

/** Compares as text, in which `__proto__` is a key like any other. */
const expectKept = (value) => expect(JSON.stringify(value)).toBe(KEPT);

const scratch = scratchSpace();

describeOnBothBackings('values', (synod) => {
  const variables = () => ({ SYNOD_URL: synod.urls[0], SYNOD_TOKEN: synod.admin.token });
  const rpc = (name, args) =>
    `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "${name}", "arguments": ${args}}}`;
  const echo = { type: 'transform', config: { expression: 'input' } };
  let echoing: string;

  async function post(path, body) {
    const headers = {
      authorization: `Bearer ${synod.admin.token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
    return (await fetch(`${synod.urls[0]}${path}`, { method: 'POST', headers, body })).json();
  }

  async function overStdio(line) {
    const child = spawn(process.execPath, [builtCli(), 'mcp'], { env: variables() });
    child.stdin.end(line);
    return JSON.parse((await resultOf(child)).stdout);
  }

  const ways = {
    REST: (name, args) => post(`/v1/${name}`, args),
    MCP: async (name, args) => (await post('/mcp', rpc(name, args))).result.structuredContent,
    'synod mcp': async (name, args) => (await overStdio(rpc(name, args))).result.structuredContent,
    'synod call': async (name, args) => JSON.parse((await runCli(['call', name, args], variables())).stdout),
  };

  beforeAll(async () => {
    echoing = (await synod.publish(chain({ echo }, { input_schema: schema }))).key;
  });

  test.each(Object.keys(ways))("a run's input comes back through %s as it was sent", async (way) => {
    const { run_id } = await ways[way]('council.start_run', `{"harness_id": "${echoing}", "input": ${SENT}}`);
    const { input, output } = await ways[way]('council.get_run', JSON.stringify({ run_id, wait_ms: 50_000 }));
    expectKept(input);
    expectKept(output);
  });

  test("so do a file's and a flag's values through synod runs start", async () => {
    const file = join(scratch.folder(), 'input.json');
    writeFileSync(file, SENT.replace(LONG, '1'));
    const args = ['runs', 'start', echoing, '--input', file, '-F', `order=${LONG}`, '--json'];
    const { run_id } = JSON.parse((await runCli(args, variables())).stdout);
    expectKept((await settled(synod, run_id)).output);
  });

  test("so do a signal's payload, a template, and an output that is given as text", async () => {
    const heard = { type: 'wait', config: { signal: 'go', schema } };
    const work = {
      ...task,
      config: { prompt: '{{ steps.heard.output.payload }} {{ steps.heard.output.payload.order }}' },
    };
    const run_id = await startRun(
      synod,
      chain({ heard, work }, { roles: { worker: { output_schema: schema } } }),
    );
    await ways.REST('council.signal_run', `{"run_id": "${run_id}", "signal": "go", "payload": ${SENT}}`);
    const { lease_token, context } = await claimFrom(synod.admin, run_id);
    expect(context.prompt).toBe(`${KEPT} ${LONG}`);
    const tooLong = `{"order": ${LONG}0}`;
    await expectRefusal(
      synod.admin.call('work.complete', { lease_token, output: tooLong }),
      'output.schema_violation',
    );
    await synod.admin.call('work.complete', { lease_token, output: SENT });
    expectKept((await settled(synod, run_id)).output);
  });

  test("so do a harness file's values, a command's arguments and a runner's agent's answer", async () => {
    const projects = { shop: { repo: scratch.repository({ 'a.txt': 'a' }), allow_commands: true } };
    await synod.runner({ config: { projects, executors: { role: roleExecutor } } });
    const roles = {
      answer: reads(`return ${JSON.stringify(`Here it is:\n${SENT}`)}`, { output_schema: schema }),
    };
    const say = {
      type: 'command',
      config: { run: [process.execPath, '-p', 'process.argv.slice(1).join()', 'WORDS'] },
    };
    const document = harnessOf(roles, { say }, 'answer>say say>done', { policies: { mine: 'SENT' } });
    const text = JSON.stringify(document)
      .replace('"WORDS"', `3.10, 0022, 1e3, ${LONG}, "{{ steps.answer.output.order }}"`)
      .replace('"SENT"', () => SENT);
    const { version_id } = await synod.publish(text);
    expectKept((await synod.admin.call('harness.get_version', { version_id })).document.policies.mine);

    const { run_id } = await synod.admin.call('council.start_run', {
      version_id,
      workspace: { project: 'shop' },
    });
    const { steps, output } = await settled(synod, run_id);
    const { changed_files: _added, ...answer } = steps[0].output;
    expectKept(answer);
    expect(output.output_tail).toBe(`3.10,0022,1e3,${LONG},${LONG}\n`);
  });

  test('arithmetic that would not be exact fails its step', async () => {
    const next = { type: 'transform', config: { expression: 'input.last + 1' } };
    const run_id = await startRun(synod, chain({ next }), { input: { last: Number.MAX_SAFE_INTEGER } });
    expect((await settled(synod, run_id)).error.message).toContain('would not be exact');
  });

  test('a schema is checked as its generator means it', async () => {
    const properties = {
      price: { type: 'number', multipleOf: 0.01 },
      amount: { type: 'string', pattern: String.raw`^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$` },
      tags: { contains: { type: 'string' }, unevaluatedItems: false },
      parts: { items: { $dynamicRef: '#part' } },
    };
    const { version_id } = await synod.publish(
      chain({ echo }, { input_schema: { $dynamicAnchor: 'part', properties } }),
    );
    const start = (input) => synod.admin.call('council.start_run', { version_id, input });
    await start({ price: 145000.05, amount: '-1.50', tags: ['a', 'b'], parts: [{ price: 0.07 }] });
    for (const input of [{ price: 0.005 }, { amount: '+.' }, { tags: ['a', 1] }, { parts: [{ price: '1' }] }])
      await expectRefusal(start(input), 'input.schema_violation');
  });

  test('expressions follow CEL but for having one kind of number', async () => {
    const runOf = async (expression) =>
      settled(
        synod,
        await startRun(synod, chain({ it: { type: 'transform', config: { expression } } }), {
          input: { key: 'a' },
        }),
      );
    expect((await runOf('{"half": 7 / 2, "text": "\\u2003a\\u00a0".trim()}')).output).toEqual({
      half: 3.5,
      text: 'a',
    });
    expect((await runOf('{"a": 1, input.key: 2}')).error.code).toBe('expression.failed');
  });

  test('a misspelt field and a comparison that never holds are warned of', async () => {
    const ask = { type: 'human_gate', config: { message: '{{ input.topik }}' } };
    const isIn = { type: 'transform', config: { expression: 'steps.ask.output.decision == "approved"' } };
    const input_schema = { type: 'object', properties: { topic: { type: 'string' } } };
    const { warnings } = await synod.publish(chain({ ask, is_in: isIn }, { input_schema, roles: {} }));
    expect(warnings.map(({ code }) => code).sort()).toEqual([
      'expression.never_equal',
      'expression.unknown_field',
    ]);
  });
});
