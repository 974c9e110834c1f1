import { abridged, type NativeDeletion, Refusal, type SubagentProfile } from '@synod/contracts';
import { explainMissing, findProgram, type Host } from '../process/index.ts';
import { adapterOf, type SubagentConfig, type SubagentsConfig } from './config.ts';
import { Conversation } from './conversation.ts';
import { AgentLink, type AgentPlace, type Setup } from './link.ts';
import type { ConversationPlan } from './plan.ts';
import { adapters, presets } from './presets.ts';

interface Subagent {
  /** Where its program is. */
  readonly path: string;
  /** Rejects with a `Refusal`, and then leaves no process. */
  open(plan: ConversationPlan): Promise<Conversation>;
  /** Starts the agent for a moment, to remove its own copy of a session that is closed. */
  delete(nativeId: string, place: AgentPlace): Promise<NativeDeletion>;
}

export interface Subagents {
  /** All that are preset or configured, installed or not. */
  profiles: SubagentProfile[];
  /** Refuses with the cause and the fix when it is unknown or not installed. */
  get(name: string): Subagent;
}

interface SubagentSettings {
  host: Host;
  subagents?: SubagentsConfig;
  /** Why none may be started, even if it is installed. */
  problem?: { message: string; hint: string };
}

async function deleteNatively(setup: Setup, sessionId: string, place: AgentPlace): Promise<NativeDeletion> {
  const link = await AgentLink.start(setup, place);
  try {
    const { sessionCapabilities } = await link.initialize();
    if (!sessionCapabilities?.delete) return 'unsupported';
    await link.request('session/delete', { sessionId });
    return setup.quirks.deleteArchives ? 'archived' : 'deleted';
  } finally {
    await link.end();
  }
}

function locate(
  name: string,
  config: SubagentConfig,
  { host, problem }: SubagentSettings,
): Subagent | Refusal {
  const adapter = adapterOf(name, config);
  const preset = adapter && presets[adapter];
  const [usual = name, ...args] = config.command ?? preset?.command ?? [];
  const program = config.path ?? usual;
  const path = findProgram(program, { ...host.variables, ...config.env });
  if (!path) {
    const { message, hint } = explainMissing(program, {
      owner: `The subagent ${name}`,
      setting: `subagents.${name}.${config.command ? 'command' : 'path'}`,
      install: config.command ? undefined : preset?.install,
    });
    return new Refusal('executor.unavailable', message, hint);
  }
  if (problem) return new Refusal('executor.unavailable', problem.message, problem.hint);
  const setup: Setup = { name, command: [path, ...args], config, quirks: preset ?? {}, host };
  return {
    path,
    open: (plan) => Conversation.open(setup, plan),
    delete: (nativeId, place) => deleteNatively(setup, nativeId, place),
  };
}

function profileOf(name: string, config: SubagentConfig, found?: Subagent | Refusal): SubagentProfile {
  const adapter = adapterOf(name, config);
  return {
    name,
    adapter: adapter ?? null,
    description: config.description ?? (adapter ? presets[adapter].description : null),
    problem: found instanceof Refusal ? `${found.message} ${found.hint}` : null,
  };
}

/** The presets and the config's entries. It starts none of them. */
export function findSubagents(settings: SubagentSettings): Subagents {
  const preset: SubagentsConfig = Object.fromEntries(adapters.map((adapter) => [adapter, {}]));
  const entries = Object.entries({ ...preset, ...settings.subagents });
  const located = new Map(entries.map(([name, config]) => [name, locate(name, config, settings)]));
  const profiles = entries.map(([name, config]) => profileOf(name, config, located.get(name)));
  const offered = profiles.filter(({ problem }) => problem === null).map(({ name }) => name);
  return {
    profiles,
    get(name) {
      const found = located.get(name);
      if (found && !(found instanceof Refusal)) return found;
      throw new Refusal(
        'executor.unavailable',
        found?.message ?? `There is no subagent ${JSON.stringify(abridged(name))}.`,
        found?.hint ?? "Choose one from session.subagents, or add it under subagents in the runner's config.",
        { offered },
      );
    },
  };
}
