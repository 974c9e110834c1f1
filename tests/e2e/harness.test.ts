import { expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal, mcpGenerations } from '../support/index.ts';
import { cliOf, fieldsIn } from './steps/cli.ts';

const yamlOf = (key, prompt = 'Write.') => `key: ${key}
roles:
  writer: { instructions: Be brief. }
nodes:
  write: { type: agent_task, role: writer, config: { prompt: "${prompt}" } }
  done: { type: end }
edges:
  - { from: write, to: done }
`;

describeOnBothBackings('Harnesses', (synod) => {
  const call = (name, args) => synod.admin.call(name, args);
  const apply = (document, rest = {}) => call('harness.apply', { document, ...rest });

  test.each(mcpGenerations)(
    'what is built step by step over MCP %s exports as the same document',
    async (generation) => {
      const mcp = await (await synod.client('builder')).mcp(generation);
      const { harness_id, key } = await mcp.call('harness_create', { name: `Révision ${generation}` });
      const { version_id } = await mcp.call('harness_create_version', { harness_id: key });
      const edit = (name, args) => mcp.call(`harness_${name}`, { version_id, ...args });
      await edit('add_role', { key: 'writer', instructions: 'Write.', capabilities: ['prose'] });
      await edit('update_role', { key: 'writer', min_instances: '2', unset: ['capabilities'] });
      await edit('add_role', { key: 'spare' });
      await edit('remove_role', { key: 'spare' });
      await edit('add_workflow_node', { key: 'write', type: 'agent_task', role: 'writer', config: {} });
      await edit('add_workflow_node', { key: 'check', type: 'condition' });
      await edit('update_workflow_node', { key: 'check', config: '{"expression": "input.go"}' });
      await edit('add_workflow_node', { key: 'spare', type: 'end' });
      await edit('remove_workflow_node', { key: 'spare' });
      await edit('add_workflow_node', { key: 'done', type: 'end' });
      await edit('add_edge', { from: 'write', to: 'done' });
      await edit('remove_edge', { from: 'write', to: 'done' });
      await edit('add_edge', { from: 'write', to: 'check' });
      await edit('add_edge', { from: 'check', to: 'done', on: true });

      const refusal = await expectRefusal(edit('publish'), 'harness.invalid');
      expect(refusal.details.errors).toMatchObject([{ code: 'graph.dead_end', path: 'nodes.check' }]);
      expect((await edit('validate')).errors).toEqual(refusal.details.errors);

      await edit('add_edge', { from: 'check', to: 'done', on: 'false' });
      await edit('set_input_schema', { schema: { type: 'object', required: ['go'] } });
      await edit('set_output_schema', { schema: { type: 'object' } });
      await edit('set_context_policy', { sections: ['run_input'] });
      const { warnings } = await edit('set_policy', { category: 'privacy', policy: { $set: { 'a.b': 1 } } });
      expect(warnings).toMatchObject([{ code: 'policy.not_enforced' }]);
      expect(await edit('publish')).toEqual({
        harness_id,
        version_id,
        version: 1,
        status: 'published',
        warnings,
      });
      await expectRefusal(edit('add_role', { key: 'late' }), 'version.immutable');

      const { document } = await edit('get_version');
      expect(key).toMatch(/^revision-\d-x$/);
      expect(document.roles).toEqual({ writer: { instructions: 'Write.', min_instances: 2 } });
      expect(document.policies).toEqual({
        context: { sections: ['run_input'] },
        privacy: { $set: { 'a.b': 1 } },
      });
      const [yaml, json] = [await edit('export'), await edit('export', { format: 'json' })];
      expect(yaml.mermaid).toContain('n1 -->|"true"| n2');
      for (const same of [yaml.document, json.document, document]) {
        expect(await mcp.call('harness_apply', { document: same })).toMatchObject({
          version_id,
          changed: false,
        });
      }
    },
  );

  test('line ends and a byte-order mark make no new version, and the diff shows what does', async () => {
    const first = await apply(yamlOf('versions'));
    const reformatted = `\ufeff${yamlOf('versions')}`.replaceAll('\n', '\r\n');
    expect(await apply(reformatted)).toEqual({ ...first, changed: false });
    const second = await apply(yamlOf('versions', 'Rewrite.'), { publish: false });
    expect(second).toMatchObject({ version: 2, status: 'draft', changed: true });

    const { changes } = await call('harness.diff', {
      from_version_id: first.version_id,
      to_version_id: second.version_id,
    });
    expect(changes).toEqual([
      { path: 'nodes.write.config.prompt', change: 'changed', before: 'Write.', after: 'Rewrite.' },
    ]);
    expect(await call('harness.get', { harness_id: 'versions' })).toMatchObject({
      harness_id: first.harness_id,
      latest_version: 2,
      published_version: 1,
      versions: [{ status: 'published' }, { status: 'draft' }],
    });
  });

  test('a faulty document gets all its errors by line, and changes nothing', async () => {
    const document = yamlOf('faulty', '{{ inptu.x }}').replace('instructions', 'instrucions');
    const { errors } = await call('harness.validate', { document });
    expect(errors).toMatchObject([
      { code: 'document.unknown_key', line: 3, column: 13 },
      { code: 'expression.invalid', line: 5 },
    ]);
    expect((await expectRefusal(apply(document), 'harness.invalid')).details.errors).toEqual(errors);
    await expectRefusal(apply(document, { publish: false }), 'harness.invalid');
    await expectRefusal(apply(yamlOf('faulty', 'x'.repeat(1_100_000))), 'limit.exceeded');
    await expectRefusal(call('harness.get', { harness_id: 'faulty' }), 'not_found');
  });

  test('a document just within the limit is stored whole', async () => {
    const prompt = 'x'.repeat(1_040_000);
    const { version_id } = await apply(yamlOf('large', prompt));
    expect((await call('harness.get_version', { version_id })).document.nodes.write.config.prompt).toBe(
      prompt,
    );
  });

  test('applies that race make one version for one document', async () => {
    const answers = await Promise.all(Array.from({ length: 10 }, () => apply(yamlOf('raced'))));
    expect(answers.map(({ version }) => version)).toEqual(Array(10).fill(1));
    expect(answers.filter(({ changed }) => changed)).toHaveLength(1);
  });

  test('of editors who race from one base, one wins and the others are told', async () => {
    for (const base_version of [0, 1]) {
      const tries = ['A', 'B', 'C', 'D'].map((by) =>
        apply(yamlOf('shared', `${by} ${base_version}`), { base_version }),
      );
      const ends = (await Promise.allSettled(tries)).map(({ value, reason }) => value?.status ?? reason.code);
      expect(ends.sort()).toEqual(['published', ...Array(3).fill('state.conflict')]);
    }
  });

  test('a person and an agent share a protected harness through the CLI', async () => {
    const [cli, { token }] = [cliOf(synod), await synod.client({ name: 'bot', roles: ['builder'] })];
    const gated = `# Café: keep the gate.\n${yamlOf('cafe')}policies:\n  tools: { require_approval: ["artifact.*"] }\n`;
    await cli.ok(['harness', 'apply', '-', '--base-version', '0'], {
      stdin: `\ufeff${gated.replaceAll('\n', '\r\n')}`,
    });
    expect(await cli.ok(['harness', 'export', 'cafe'])).toBe(gated);

    const refused = await cli.run(['harness', 'apply', '-'], { token, stdin: yamlOf('cafe') });
    expect(refused.stderr).toMatch(/is protected.*apply --draft/s);
    await synod.withToken(token).call('harness.apply', { document: yamlOf('cafe'), publish: false });
    expect(await apply(gated.replace('keep', 'mind'))).toMatchObject({ version: 3, changed: true });
    expect((await cli.run(['harness', 'publish', 'cafe@2'])).stderr).toMatch(
      /version 3 by owner.*--base-version 3/s,
    );
    await cli.ok(['harness', 'publish', 'cafe@2', '--base-version', '3']);

    await cli.ok(['harness', 'protect', 'cafe', 'bot']);
    expect(await cli.ok(['harness', 'retire', 'cafe@2'], { token })).toBe(
      'Retired cafe@2. Version 3 is live.\n',
    );
    expect(fieldsIn(await cli.ok(['harness', 'versions', 'cafe'])).map((row) => row.slice(0, 4))).toEqual([
      ['cafe@3', 'live', 'owner', 'owner'],
      ['cafe@2', 'retired', 'bot', 'owner'],
      ['cafe@1', 'published', 'owner', 'owner'],
    ]);
  });

  test("a draft's warnings have the same lines when it is published", async () => {
    const document = `${yamlOf('warned')}input_schema: { requried: [topic] }\n`;
    const { version_id, warnings } = await call('harness.apply', { document, publish: false });
    expect(warnings).toMatchObject([{ code: 'schema.unknown_keyword', line: expect.any(Number) }]);
    expect((await call('harness.publish', { version_id })).warnings).toEqual(warnings);

    const edited = await call('harness.apply', { document: `${document}# Again.\n`, publish: false });
    await call('harness.set_input_schema', { version_id: edited.version_id, schema: { type: 'object' } });
    expect((await call('harness.publish', { version_id: edited.version_id })).warnings).toEqual([]);
  });

  test('a name may be used twice, and a repeated call creates nothing more', async () => {
    const first = await call('harness.create', { name: 'Twin' });
    const again = { name: 'Twin', idempotency_key: 'twin' };
    const second = await call('harness.create', again);
    expect(second.harness_id).not.toBe(first.harness_id);
    expect(await call('harness.create', again)).toEqual(second);
    await expectRefusal(call('harness.create', { ...again, name: 'Other' }), 'idempotency.conflict');
    await expectRefusal(call('harness.create', { name: 'Twin', key: first.key }), 'state.conflict');
  });

  test('a viewer only reads, and another organisation finds nothing', async () => {
    const { harness_id, version_id } = await apply(yamlOf('guarded'));
    const viewer = await synod.client('viewer');
    expect(await viewer.call('harness.export', { harness_id })).toMatchObject({ version_id });
    await expectRefusal(viewer.call('harness.archive', { harness_id }), 'auth.forbidden');

    const stranger = await synod.client({ roles: ['builder'], org: `${synod.org}-other` });
    await expectRefusal(stranger.call('harness.get', { harness_id }), 'not_found');
    await expectRefusal(stranger.call('harness.publish', { version_id }), 'not_found');
    expect((await stranger.call('harness.apply', { document: yamlOf('guarded') })).harness_id).not.toBe(
      harness_id,
    );
  });

  test('only a published version of a harness in use starts', async () => {
    const start = () => call('council.start_run', { harness_id: 'startable', hold: true });
    const { version_id } = await apply(yamlOf('startable'), { publish: false });
    await expectRefusal(start(), 'version.not_published');
    await call('harness.publish', { version_id });
    await call('harness.archive', { harness_id: 'startable' });
    await expectRefusal(start(), 'state.conflict');
    await call('harness.restore', { harness_id: 'startable' });
    expect(await start()).toMatchObject({ status: 'queued' });
  });

  test('the list agrees with harness.get, and leaves out what is archived', async () => {
    const listed = async (args) =>
      (await call('harness.list', args)).harnesses.find(({ key }) => key === 'listed');
    await apply(yamlOf('listed'));
    const {
      versions: _versions,
      protection: _protection,
      may_publish: _may,
      input_schema: _schema,
      ...summary
    } = await call('harness.get', { harness_id: 'listed' });
    await expect.poll(() => listed({})).toEqual(summary);
    const { version_id } = await apply(yamlOf('listed', 'Rewrite.'));
    await expect.poll(() => listed({})).toMatchObject({ published_version: 2 });
    await call('harness.retire_version', { version_id });
    const archived = await call('harness.archive', { harness_id: 'listed' });
    expect(archived).toMatchObject({ latest_version: 2, published_version: 1 });
    await expect.poll(() => listed({ include_archived: true })).toEqual(archived);
    expect(await listed({})).toBeUndefined();
  });
});
