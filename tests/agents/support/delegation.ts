import type { Script, ScriptedModel, Step } from '../model/scripted-model.ts';
import type { RealAgent } from './agent-home.ts';

const done = { text: 'Done.' };

/** A script in which the agent has a sub-agent do something and waits for it. Both share it, one after the other. */
export function delegation(model: ScriptedModel, agent: RealAgent, last: Step = done): Script {
  const steps: Step[] = [];
  const script = model.script(steps);
  const prompt = script.marker;
  const byAgent: Record<RealAgent, Step[]> = {
    claude: [
      { tool: 'Agent', input: { description: 'Look', prompt, model: 'haiku', run_in_background: false } },
      { shell: 'pwd' },
      { shell: 'ls' },
      done,
      last,
    ],
    // Its agent goes on while the sub-agent works, so the two are told apart by what they have heard.
    codex: [
      { tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message: prompt } },
      (request) => {
        const { conversation } = request;
        const since = conversation.slice(conversation.lastIndexOf(prompt));
        const id = /agent_id\W+([\da-f-]{36})/.exec(since)?.[1];
        if (!id) return done;
        if (since.includes('"wait_agent"')) return typeof last === 'function' ? last(request) : last;
        return { tool: 'wait_agent', namespace: 'multi_agent_v1', input: { targets: [id] } };
      },
    ],
    gemini: [
      { tool: 'invoke_agent', input: { agent_name: 'generalist', prompt } },
      { tool: 'complete_task', input: { result: 'Done.' } },
      last,
    ],
  };
  steps.push(...byAgent[agent]);
  return script;
}
