import { configValue } from '@synod/contracts';
import { z } from 'zod';
import { argument, configuredVariables, namedEntries } from '../process/index.ts';
import { type Adapter, adapters } from './presets.ts';

const subagentConfig = z.strictObject({
  /** The preset that it is built on. Left out, it is the entry's name, if a preset has that. */
  adapter: z.enum(adapters).optional(),
  /** The preset's program, when it is not the one on PATH. */
  path: argument.min(1).optional(),
  /** Any program that speaks ACP on stdio, and its arguments. */
  command: z.array(argument).min(1).optional(),
  /** Shown to callers who choose a subagent. */
  description: z.string().max(2000).optional(),
  /** Given to the agent before any task. */
  role: z.string().trim().min(1).max(100_000).optional(),
  /** What a new session starts with, by config id. YAML reads a value such as `5.5` as a number. */
  config: z.record(z.string(), z.union([configValue, z.number().transform(String)])).optional(),
  env: configuredVariables.optional(),
  /** For anything but a prompt. Longer suits a slow start, shorter notices a hung agent sooner. */
  answer_timeout_sec: z.number().positive().max(3600).optional(),
});
export type SubagentConfig = z.infer<typeof subagentConfig>;

export function adapterOf(name: string, entry: SubagentConfig): Adapter | undefined {
  return entry.adapter ?? adapters.find((adapter) => adapter === name);
}

function problemWith(name: string, entry: SubagentConfig): string | undefined {
  if (entry.command && entry.path) return 'takes a path or a command, not both';
  if (entry.command?.[0] || (!entry.command && adapterOf(name, entry))) return undefined;
  return `needs an adapter (${adapters.join(', ')}) or a command, such as [my-agent, --acp]`;
}

/** The `subagents` of a runner's config, by name. */
export const subagentsConfig = namedEntries(subagentConfig, problemWith);
export type SubagentsConfig = z.infer<typeof subagentsConfig>;
