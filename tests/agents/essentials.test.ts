import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { resultOf } from '../support/cli.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { createAgentHome, ScriptedModel } from './support/index.ts';

const model = await ScriptedModel.start();
afterAll(() => model.stop());

/** Longer than either agent shows a model of one result. */
const BRIEF = 'Der "Outbox"-Entwurf:\t再試行は安全です。\r\n'.repeat(1100);

const council = (key) => `
key: ${key}
input_schema: { type: object, required: [brief] }
roles:
  engineer: { instructions: Propose a design. }
nodes:
  debate: { type: debate, role: engineer, config: { max_rounds: 1, prompt: How do we retry? } }
  done: { type: end }
edges: [{ from: debate, to: done }]`;

const textIn = (content) =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('');

const clients = {
  claude: {
    call: (name, input) => ({ tool: `mcp__synod__${name}`, input }),
    line: 'claude mcp add --transport http synod "$MCP" --header "Authorization: Bearer $SYNOD_TOKEN" && claude -p --model sonnet --allowedTools mcp__synod -- "$PROMPT"',
    results: ({ messages }) =>
      messages
        .flatMap(({ content }) => content)
        .flatMap((block) => (block.type === 'tool_result' ? [textIn(block.content)] : [])),
  },
  codex: {
    call: (tool, input) => ({ tool, input, namespace: 'mcp__synod' }),
    line: 'codex exec --skip-git-repo-check "$PROMPT"',
    configure: (home, url) =>
      appendFileSync(
        join(home, '.codex/config.toml'),
        `[mcp_servers.synod]\nurl = "${url}"\nbearer_token_env_var = "SYNOD_TOKEN"\nrequired = true\ndefault_tools_approval_mode = "approve"\n`,
      ),
    results: ({ input }) =>
      input.flatMap((item) => (item.type === 'function_call_output' ? [textIn(item.output)] : [])),
  },
};

describeOnBothBackings('a real agent with only the essentials', (synod) => {
  test.each(Object.keys(clients))(
    '%s applies a harness, starts it, takes a seat and reads the result, and cuts no answer',
    async (agent) => {
      const { call, line, configure, results } = clients[agent];
      const home = createAgentHome(model.url);
      onTestFinished(home.remove);
      const { artifact_id } = await synod.admin.call('artifact.put', {
        name: 'notes',
        text: BRIEF.repeat(2),
      });

      /** What the model was shown, by tool. A result that the agent has cut is no longer JSON. */
      const seen = {};
      const turns = {
        harness_apply: () => ({ document: council(agent) }),
        harness_get: () => ({ harness_id: agent }),
        council_start_run: () => ({ harness_id: agent, input: { brief: BRIEF } }),
        work_claim: () => ({ agent_id: agent, run_id: seen.council_start_run.run_id, wait_ms: 30_000 }),
        work_read_context: () => ({ ...seat(), part: seen.work_claim.context.omitted[0].part }),
        council_submit_proposal: () => ({ ...seat(), summary: 'Use an outbox.', body: BRIEF }),
        work_complete: () => seat(),
        council_get_run: () => ({ run_id: seen.council_start_run.run_id, wait_ms: 30_000 }),
        answer_read: () => ({
          tool: 'council_get_run',
          arguments: turns.council_get_run(),
          part: '/input/brief',
        }),
        artifact_get: () => ({ artifact_id }),
      };
      const seat = () => ({ lease_token: seen.work_claim.lease_token });
      const tools = Object.keys(turns);
      const script = model.script(
        [...tools, undefined].map((tool, at) => ({ body }) => {
          const shown = results(body).at(-1);
          if (shown)
            seen[tools[at - 1]] = JSON.parse(shown.slice(shown.indexOf('{'), shown.lastIndexOf('}') + 1));
          return tool ? call(tool, turns[tool]()) : { text: 'Done.' };
        }),
      );

      const { token } = await synod.client(['builder', 'operator', 'worker', 'viewer', 'delegate']);
      const MCP = `${synod.urls[0]}/mcp?toolsets=essentials`;
      configure?.(home.variables.HOME, MCP);
      const env = { ...home.variables, MCP, SYNOD_TOKEN: token, PROMPT: script.marker };
      const child = spawn('sh', ['-c', line], { cwd: home.folder(), env, stdio: ['ignore', 'pipe', 'pipe'] });
      expect(await resultOf(child)).toMatchObject({ code: 0 });

      expect(Object.keys(seen)).toEqual(tools);
      expect(Object.values(seen).filter(({ error }) => error)).toEqual([]);
      expect(results(script.requests.at(-1).body).join()).not.toMatch(
        /(tokens|chars) truncated|persisted-output/,
      );
      expect(seen.harness_get.input_schema.required).toEqual(['brief']);
      expect(seen.council_get_run.status).toBe('completed');
      expect(JSON.stringify(seen.council_get_run.output)).toContain('Use an outbox.');
      for (const { text } of [seen.work_read_context, seen.answer_read])
        expect(JSON.stringify(BRIEF).startsWith(text) && text.length > 5000).toBe(true);
      expect(BRIEF.startsWith(seen.artifact_get.text) && seen.artifact_get.text.length > 5000).toBe(true);
    },
  );
});
