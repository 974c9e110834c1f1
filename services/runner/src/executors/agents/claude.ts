import { dirname, join } from 'node:path';
import type { Json, JsonObject } from '@synod/contracts';
import { cliFolderOf } from '../../process/index.ts';
import type { Agent, Fact, UsageFact } from '../agent.ts';
import type { Counts } from '../executor.ts';
import { amount, object, objects, subjectOf, text, tokens } from '../fields.ts';
import { type Journal, journalsUnder, namesIn, sizeOf } from '../journal.ts';
import { mcpConfigText } from '../mcp-servers.ts';
import { isPlainSchema } from '../output-schema.ts';
import { sumOf } from '../usage.ts';

const MCP_FILE = 'mcp.json';

const modeArgs = {
  // `--tools` does not cover the tools of MCP servers, so none is loaded but those that were picked.
  'read-only': ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob', '--strict-mcp-config'],
  'workspace-write': ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
};

function readSystem(event: JsonObject): Fact[] {
  switch (event.subtype) {
    case 'init':
      return [{ type: 'started', threadId: text(event.session_id), model: text(event.model) }];
    case 'model_fallback':
      return [
        { type: 'started', model: text(event.fallback_model) },
        { type: 'trouble', message: text(event.content) ?? 'It fell back to another model.' },
      ];
    case 'api_retry': {
      const status = amount(event.error_status);
      const delayMs = status === 429 ? amount(event.retry_delay_ms) : undefined;
      const message = `Trying again after ${text(event.error) ?? 'an error'} (${status ?? 'no answer'}).`;
      return [{ type: 'trouble', message, retryAfterSec: delayMs && delayMs / 1000 }];
    }
    default:
      return [];
  }
}

function readMessage(event: JsonObject): Fact[] {
  const message = object(event.message);
  // A sub-agent's words are not the answer, and nor is an error that the CLI dresses as a message.
  const isAnswer = !event.parent_tool_use_id && message.model !== '<synthetic>';
  return objects(message.content).flatMap((block): Fact[] => {
    if (block.type === 'tool_use') {
      return [{ type: 'used_tool', tool: text(block.name) ?? 'tool', subject: subjectOf(block.input) }];
    }
    const said = text(block.text);
    return said && isAnswer ? [{ type: 'said', text: said }] : [];
  });
}

function readToolErrors(event: JsonObject): Fact[] {
  return objects(object(event.message).content)
    .filter((block) => block.is_error === true)
    .map((block) => ({ type: 'trouble', message: text(block.content) ?? 'A tool failed.' }));
}

function readEnding(event: JsonObject): Fact {
  // A model's error has the subtype "success".
  if (event.subtype === 'success' && event.is_error !== true) {
    return { type: 'succeeded', answer: text(event.result), output: event.structured_output };
  }
  const errors = Array.isArray(event.errors) ? event.errors.filter(text).join(' ') : undefined;
  const message = text(event.result) ?? text(errors) ?? text(event.subtype) ?? 'It gave no reason.';
  return { type: 'failed', message, httpStatus: amount(event.api_error_status) };
}

function readCount({ modelUsage, usage, total_cost_usd }: JsonObject): Fact {
  const totals = threadTotals(modelUsage, total_cost_usd);
  if (totals.input_tokens > 0) {
    const cumulative = ['input_tokens', 'cached_input_tokens', 'output_tokens', 'cost_usd'] as const;
    return { type: 'counted', counts: totals, cumulative };
  }
  // `usage` is this run's alone, but leaves out its sub-agents.
  const counts = { ...countsOf(object(usage)), cost_usd: totals.cost_usd };
  return { type: 'counted', counts, cumulative: ['cost_usd'] };
}

function readResult(event: JsonObject): Fact[] {
  const denied = objects(event.permission_denials).map(
    (denial): Fact => ({ type: 'denied', tool: text(denial.tool_name) ?? 'a tool' }),
  );
  return [...denied, readCount(event), readEnding(event)];
}

/** Of the usage that the Messages API reports, where the input leaves out what the cache held or took. */
function countsOf(usage: JsonObject): Counts {
  return {
    input_tokens: tokens(
      usage.input_tokens,
      usage.cache_creation_input_tokens,
      usage.cache_read_input_tokens,
    ),
    cached_input_tokens: tokens(usage.cache_read_input_tokens),
    output_tokens: tokens(usage.output_tokens),
  };
}

/** `modelUsage` covers the whole thread, with its sub-agents and the CLI's own calls. */
function threadTotals(modelUsage: Json | undefined, costUsd: Json | undefined): Counts {
  const byModel = Object.values(object(modelUsage))
    .map(object)
    .map((used) => ({
      input_tokens: tokens(used.inputTokens, used.cacheCreationInputTokens, used.cacheReadInputTokens),
      cached_input_tokens: tokens(used.cacheReadInputTokens),
      output_tokens: tokens(used.outputTokens),
    }));
  return { ...sumOf(byModel), cost_usd: amount(costUsd) };
}

function callIn({ id, model, usage }: JsonObject): UsageFact[] {
  const callId = text(id);
  return callId ? [{ type: 'called', id: callId, model: text(model), counts: countsOf(object(usage)) }] : [];
}

const journal: Journal = {
  async locate(threadId, environment) {
    const projects = join(cliFolderOf('anthropic', environment), 'projects');
    for (const project of await namesIn(projects)) {
      const file = join(projects, project, `${threadId}.jsonl`);
      if ((await sizeOf(file)) > 0) return file;
    }
    return undefined;
  },

  beside: (file, threadId) => journalsUnder(join(dirname(file), threadId, 'subagents')),

  read(entry) {
    // It saves this when it exits, also on TERM but not on KILL, and a resumed thread counts on from the last.
    if (entry.type === 'cost-state')
      return [{ type: 'saved', totals: threadTotals(entry.modelUsage, entry.totalCostUSD) }];
    return entry.type === 'assistant' ? callIn(object(entry.message)) : [];
  },
};

export const claude: Agent = {
  title: 'Claude Code',
  program: 'claude',
  install: 'Run `npm install --global @anthropic-ai/claude-code`',
  vendor: 'anthropic',
  takesSchema: isPlainSchema,

  invoke: ({ prompt, mode, model, threadId, schema, scratch, mcpServers = [] }) => ({
    args: [
      ...['-p', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
      ...modeArgs[mode],
      ...mcpServers.flatMap(({ name }) => ['--allowedTools', `mcp__${name}`]),
      ...(mcpServers.length > 0 ? ['--mcp-config', join(scratch, MCP_FILE)] : []),
      ...(model ? ['--model', model] : []),
      ...(threadId ? ['--resume', threadId] : []),
      ...(schema ? ['--json-schema', JSON.stringify(schema)] : []),
    ],
    // Without `client_composed`, it would run a leading `/word` and attach the file that an `@word` names.
    input: `${JSON.stringify({ type: 'user', message: { role: 'user', content: prompt }, client_composed: true })}\n`,
    // Without `alwaysLoad`, their tools would be hidden behind a search.
    ...(mcpServers.length > 0 && {
      files: { [join(scratch, MCP_FILE)]: mcpConfigText(mcpServers, { alwaysLoad: true }) },
    }),
    // Work in the background would go on after the result, which is where a run ends.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
  }),

  read(event) {
    if (event.type === 'system') return readSystem(event);
    if (event.type === 'assistant') return [...callIn(object(event.message)), ...readMessage(event)];
    if (event.type === 'user') return readToolErrors(event);
    return event.type === 'result' ? readResult(event) : [];
  },

  journal,
  keepsTo: ['read-only'],
  aliases: [
    { id: 'fable', label: 'Claude Fable' },
    { id: 'opus', label: 'Claude Opus' },
    { id: 'sonnet', label: 'Claude Sonnet' },
    { id: 'haiku', label: 'Claude Haiku' },
  ],
};
