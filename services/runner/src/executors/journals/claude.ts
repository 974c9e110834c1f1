import { dirname, join } from 'node:path';
import type { Json, JsonObject } from '@synod/contracts';
import type { UsageFact } from '../agent.ts';
import type { Counts } from '../executor.ts';
import { amount, object, text, tokens } from '../fields.ts';
import { sumOf } from '../usage.ts';
import { type Journal, journalsUnder, namesIn, sizeOf } from './journal.ts';

/** Of the usage that the Messages API reports, where the input leaves out what the cache held or took. */
export function countsOf(usage: JsonObject): Counts {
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
export function threadTotals(modelUsage: Json | undefined, costUsd: Json | undefined): Counts {
  const byModel = Object.values(object(modelUsage))
    .map(object)
    .map((used) => ({
      input_tokens: tokens(used.inputTokens, used.cacheCreationInputTokens, used.cacheReadInputTokens),
      cached_input_tokens: tokens(used.cacheReadInputTokens),
      output_tokens: tokens(used.outputTokens),
    }));
  return { ...sumOf(byModel), cost_usd: amount(costUsd) };
}

export function callIn({ id, model, usage }: JsonObject): UsageFact[] {
  const callId = text(id);
  return callId ? [{ type: 'called', id: callId, model: text(model), counts: countsOf(object(usage)) }] : [];
}

export const claudeJournal: Journal = {
  async locate(threadId, { CLAUDE_CONFIG_DIR, HOME = '' }) {
    const projects = join(CLAUDE_CONFIG_DIR ?? join(HOME, '.claude'), 'projects');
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
