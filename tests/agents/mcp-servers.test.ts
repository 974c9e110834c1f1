import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { chain, settled, startRun, task } from '../e2e/steps/runs.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { createAgentHome, ScriptedModel, testModels } from './support/index.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);
afterAll(async () => {
  await model.stop();
  home.remove();
});

const SECRET = 'dummy-$ecret-of-the-tracker';
const calls = {
  claude: (server, tool) => ({ tool: `mcp__${server}__${tool}`, input: {} }),
  codex: (server, tool) => ({ tool, namespace: `mcp__${server}`, input: {} }),
};
// Only for a model that it does not know does Codex list MCP tools without being asked to search for them.
const models = { ...testModels, codex: 'scripted' };

describeOnBothBackings("executors' MCP servers", (synod) => {
  const start = (executor, prompt) =>
    startRun(synod, chain({ look: { ...task, config: { prompt } } }, { roles: { worker: { executor } } }));

  beforeAll(async () => {
    const { token } = await synod.client({ roles: ['viewer'], name: 'reads-over-mcp' });
    const mcp_servers = {
      tracker: {
        command: ['node', fileURLToPath(new URL('support/tracker-server.mjs', import.meta.url))],
        env: { TEAM: 'the payments team', TRACKER_TOKEN: SECRET },
      },
      synod: { url: `${synod.urls[0]}/mcp`, headers: { Authorization: `Bearer ${token}` } },
      unpicked: { command: ['false'] },
    };
    const executors = Object.fromEntries(
      Object.keys(calls).map((agent) => [agent, { model: models[agent], mcp_servers }]),
    );
    await synod.runner({ config: { executors }, variables: home.variables });
  });

  test.each(Object.keys(calls))(
    'a read-only %s uses those that its role picks, and their secrets are redacted',
    async (agent) => {
      const script = model.script([
        calls[agent]('tracker', 'ticket'),
        calls[agent]('synod', 'auth_whoami'),
        { text: `It said ${SECRET}.` },
      ]);
      const run = await settled(
        synod,
        await start({ agent, mcp_servers: ['tracker', 'synod'] }, script.marker),
      );
      expect(run).toMatchObject({ status: 'completed' });
      expect(script.requests[1].conversation).toContain(`Ticket of the payments team, with ${SECRET}.`);
      expect(script.requests[2].conversation).toContain('reads-over-mcp');
      expect(JSON.stringify(run.output)).toContain('It said [redacted].');
    },
  );

  test('a runner without a server that is picked does not take the work', async () => {
    const run_id = await start({ agent: 'claude', mcp_servers: ['search'] }, 'Look.');
    const { waiting_on } = await synod.admin.call('council.get_run', { run_id });
    expect(waiting_on[0].message).toContain('the MCP server "search"');
  });
});
