import { mcpServerName } from '@synod/contracts';
import { z } from 'zod';
import { argument, configuredVariables, namedEntries } from '../process/index.ts';

export const agentTypes = ['claude', 'codex', 'antigravity', 'gemini'] as const;
export type AgentType = (typeof agentTypes)[number];

/** It cannot pass for an option, a setting or an address on a command line. */
export const modelId = z
  .string()
  .max(200)
  .regex(/^(?!.*:\/\/)[A-Za-z0-9][\w.:/@[\]-]*$/, 'expected a model id, such as "sonnet" or "gpt-5.5"');

const mcpServer = z
  .strictObject({
    /** A program that speaks MCP on stdio, and its arguments. */
    command: z.array(argument).min(1).optional(),
    env: configuredVariables.optional(),
    /** A server that speaks Streamable HTTP. */
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: z.record(z.string().regex(/^[\w-]+$/, "expected a header's name"), argument).optional(),
  })
  .refine(
    ({ command, env, url, headers }) => (command ? !url && !headers : url && !env),
    'expected either a command, which may have env, or a url, which may have headers',
  );

const executorConfig = z.strictObject({
  /** Left out, it is the entry's name, or `command` for an entry that has one. */
  type: z.enum([...agentTypes, 'command']).optional(),
  /** The CLI's program, when it is not the one on PATH. */
  path: argument.min(1).optional(),
  /** The program of a `command` executor, and its arguments. */
  command: z.array(argument).min(1).optional(),
  /** Used when a task names none. */
  model: modelId.optional(),
  /** Offered besides the CLI's own. */
  models: z.array(modelId).optional(),
  env: configuredVariables.optional(),
  /** A role's `executor.mcp_servers` picks among them. */
  mcp_servers: z.record(mcpServerName, mcpServer).optional(),
});
export type ExecutorConfig = z.infer<typeof executorConfig>;

export function executorType(name: string, entry: ExecutorConfig): AgentType | 'command' | undefined {
  return entry.type ?? (entry.command ? 'command' : agentTypes.find((type) => type === name));
}

function problemWith(name: string, entry: ExecutorConfig): string | undefined {
  const type = executorType(name, entry);
  if (name === 'auto') return '"auto" means the default executor; choose another name';
  if (type === undefined) return `needs a type (${agentTypes.join(', ')}) or a command`;
  if (entry.mcp_servers && (type === 'gemini' || type === 'antigravity'))
    return `${type} takes MCP servers only from its own settings; add them there, and remove mcp_servers`;
  if (type !== 'command') return entry.command && `a ${type} executor takes a path, not a command`;
  if (!entry.command?.[0]) return 'needs a command, such as [node, agent.mjs]';
  return entry.path && 'a command executor names its program in command, not in path';
}

/** The `executors` of a runner's config, by name. */
export const executorsConfig = namedEntries(executorConfig, problemWith);
export type ExecutorsConfig = z.infer<typeof executorsConfig>;
