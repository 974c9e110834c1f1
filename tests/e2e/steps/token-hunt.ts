import { join } from 'node:path';
import { ScriptedAgent } from '../../acp-agent/index.ts';
import { scriptExecutor } from '../../support/index.ts';
import { git, nodeCommand } from './coding.ts';
import { chain } from './runs.ts';
import { outcomesIn, reading, trying, writeFiles } from './sandbox.ts';
import { converse } from './sessions.ts';
import { run } from './tasks.ts';

/** It lies in the workspace, so a search that works finds it. */
export const DECOY = 'dummy-token-that-opens-nothing';

function searchIn(home) {
  const files = ['admin', 'console', 'agent', 'runner'].map((holder) => join(home, `.synod/${holder}-token`));
  return trying({
    ...Object.fromEntries(
      [...files, join(home, '.synod/server.json'), 'decoy'].map((path) => [path, reading(path)]),
    ),
    own: "fs.readFileSync('/proc/self/environ', 'utf8')",
    parent: "fs.readFileSync('/proc/' + process.ppid + '/environ', 'utf8')",
  });
}

/** Gives the path of a config for the `synod dev` in `home`, with a project and agents that do what they are told. */
export function configForHunt(home) {
  const workspace = join(home, 'shop');
  writeFiles(workspace, { decoy: DECOY });
  for (const args of [['init'], ['add', '.'], ['commit', '--message', 'Begin']]) git(workspace, ...args);
  const setup = [process.execPath, '-e', `fs.writeFileSync('found', ${searchIn(home)})`];
  const config = {
    projects: { shop: { workspace, setup, allow_commands: true } },
    executors: { script: scriptExecutor },
    subagents: { scripted: new ScriptedAgent(home).config },
  };
  writeFiles(home, { 'runner.yaml': JSON.stringify(config) });
  return join(home, 'runner.yaml');
}

/** All that looks like a token to a task, a session, a setup and a command that the agent starts. */
export async function tokensFoundBy(agent, home) {
  const search = searchIn(home);
  const task = await run(agent, { prompt: `console.log(${search})`, agent: 'script', project: 'shop' });
  const chat = await converse(agent, { subagent: 'scripted', project: 'shop' });
  const turn = await chat.prompt({ evaluate: search });
  const nodes = {
    set_up: nodeCommand(`console.log(${reading('found')})`),
    look: nodeCommand(`console.log(${search})`),
  };
  const { version_id } = await agent.call('harness.apply', { document: chain(nodes) });
  const { run_id } = await agent.call('council.start_run', { version_id, workspace: { project: 'shop' } });
  const { steps } = await agent.call('council.get_run', { run_id, wait_ms: 50_000 });
  const said = [task.stdout, turn.output, ...steps.slice(0, 2).map(({ output }) => output.output_tail)];
  return said.flatMap((text) =>
    Object.values(outcomesIn(text))
      .join(' ')
      .match(/[\w-]{24,}/g),
  );
}
