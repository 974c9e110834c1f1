import { dirname, join } from 'node:path';
import type { Json, JsonObject } from '@synod/contracts';
import { cliFolderOf } from '../../process/index.ts';
import type { Agent, Fact } from '../agent.ts';
import type { Counts, Model } from '../executor.ts';
import { jsonOf, object, objects, text, tokens } from '../fields.ts';
import { type Journal, journalsUnder, namesIn } from '../journal.ts';
import type { McpServer } from '../mcp-servers.ts';
import { isStrictSchema } from '../output-schema.ts';

/** The message may be the provider's whole answer, as JSON. */
function messageOf(error: Json | undefined): string {
  const message = text(object(error).message) ?? 'It gave no reason.';
  return text(object(object(jsonOf(message)).error).message) ?? message;
}

function readStartedItem(item: JsonObject): Fact[] {
  if (item.type === 'command_execution')
    return [{ type: 'used_tool', tool: 'shell', subject: text(item.command) }];
  if (item.type === 'web_search') return [{ type: 'used_tool', tool: 'search', subject: text(item.query) }];
  return item.type === 'mcp_tool_call' ? [{ type: 'used_tool', tool: text(item.tool) ?? 'tool' }] : [];
}

function readCompletedItem(item: JsonObject): Fact[] {
  if (item.type === 'agent_message') return [{ type: 'said', text: text(item.text) ?? '' }];
  if (item.type === 'error') return [{ type: 'trouble', message: messageOf(item) }];
  if (item.status === 'declined') return [{ type: 'denied', tool: text(item.type) ?? 'a tool' }];
  if (item.status === 'failed') {
    return [
      { type: 'trouble', message: text(item.aggregated_output) ?? `${text(item.type) ?? 'A tool'} failed.` },
    ];
  }
  if (item.type !== 'file_change') return [];
  return objects(item.changes).map((change) => ({
    type: 'used_tool',
    tool: 'edit',
    subject: text(change.path),
  }));
}

function readUsage(usage: JsonObject): Fact {
  const cumulative = ['input_tokens', 'cached_input_tokens', 'output_tokens'] as const;
  return { type: 'counted', counts: countsOf(usage), cumulative, lacksSubagents: true };
}

function readCatalogue(stdout: string): Model[] {
  return objects(object(jsonOf(stdout)).models).flatMap((model) => {
    const id = text(model.slug);
    return id && model.visibility === 'list' ? { id, label: text(model.display_name) ?? id } : [];
  });
}

/** These JSON values are TOML too. Codex passes a variable on only under its own name, so a shell renames it. */
function mcpArgs({ name, command = [], url, settings }: McpServer): string[] {
  const pairs = Object.entries(settings);
  const renaming = `${pairs.map(([variable, holder]) => `${variable}="$${holder}" `).join('')}exec "$@"`;
  const reach = url
    ? { url, ...Object.fromEntries(pairs.map(([header, holder]) => [`env_http_headers.${header}`, holder])) }
    : { command: 'sh', args: ['-c', renaming, 'sh', ...command], env_vars: Object.values(settings) };
  const all = { ...reach, required: true, default_tools_approval_mode: 'approve' };
  return Object.entries(all).flatMap(([key, value]) => [
    '-c',
    `mcp_servers.${name}.${key}=${JSON.stringify(value)}`,
  ]);
}

function countsOf(usage: JsonObject): Counts {
  return {
    input_tokens: tokens(usage.input_tokens),
    cached_input_tokens: tokens(usage.cached_input_tokens),
    output_tokens: tokens(usage.output_tokens),
  };
}

/** The folders `depth` levels down whose paths sort from `first` on. */
async function foldersFrom(first: string, folder: string, depth: number): Promise<string[]> {
  if (depth === 0) return [folder];
  const inner = (await namesIn(folder)).map((name) => join(folder, name));
  const late = inner.filter((path) => path >= first.slice(0, path.length));
  return (await Promise.all(late.map((path) => foldersFrom(first, path, depth - 1)))).flat();
}

/** Each thread, a sub-agent's too, is `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`, by when it began. */
const journal: Journal = {
  async locate(threadId, environment) {
    const files = await journalsUnder(join(cliFolderOf('openai', environment), 'sessions'));
    return files.find((file) => file.endsWith(`-${threadId}.jsonl`));
  },

  async beside(file) {
    const day = dirname(file);
    const days = await foldersFrom(day, join(day, '../../..'), 3);
    return (await Promise.all(days.map(journalsUnder))).flat().filter((other) => other !== file);
  },

  belongs: (first, threadId) => object(first.payload).session_id === threadId,

  read(entry) {
    const { response_id, model, usage } = object(entry.payload);
    const id = text(response_id);
    if (entry.type !== 'token_usage_record' || !id) return [];
    return [{ type: 'called', id, model: text(model), counts: countsOf(object(usage)) }];
  },
};

export const codex: Agent = {
  title: 'Codex',
  program: 'codex',
  install: 'Run `npm install --global @openai/codex`',
  vendor: 'openai',
  takesSchema: isStrictSchema,

  invoke({ prompt, mode, ownSandbox, model, threadId, schema, scratch, mcpServers = [] }) {
    const schemaFile = join(scratch, 'schema.json');
    return {
      // A resumed thread remembers neither its sandbox nor its model, and both must come before `resume`.
      args: [
        ...['exec', '--json', '--skip-git-repo-check', '-c', 'approval_policy="never"'],
        ...['-s', ownSandbox ? mode : 'danger-full-access'],
        // A rule that allows a command lets it run outside the sandbox.
        ...(mode === 'read-only' ? ['--ignore-rules'] : []),
        ...mcpServers.flatMap(mcpArgs),
        ...(model ? ['-m', model] : []),
        ...(schema ? ['--output-schema', schemaFile] : []),
        ...(threadId ? ['resume', threadId] : []),
        '-',
      ],
      input: prompt,
      files: schema && { [schemaFile]: JSON.stringify(schema) },
    };
  },

  read(event) {
    switch (event.type) {
      case 'thread.started':
        return [{ type: 'started', threadId: text(event.thread_id) }];
      case 'item.started':
        return readStartedItem(object(event.item));
      case 'item.completed':
        return readCompletedItem(object(event.item));
      case 'error':
        return [{ type: 'trouble', message: messageOf(event) }];
      case 'turn.completed':
        return [readUsage(object(event.usage)), { type: 'succeeded' }];
      case 'turn.failed':
        return [{ type: 'failed', message: messageOf(event.error) }];
      default:
        return [];
    }
  },

  journal,
  keepsTo: ['read-only', 'workspace-write'],
  // Without user namespaces each of its commands fails, and its turn still completes.
  sandboxProbe: ['sandbox', '--', '/bin/sh', '-c', ':'],
  aliases: [],
  catalogue: { args: ['debug', 'models'], read: readCatalogue },
};
