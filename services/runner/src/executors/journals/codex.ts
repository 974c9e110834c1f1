import { dirname, join } from 'node:path';
import type { JsonObject } from '@synod/contracts';
import type { Counts } from '../executor.ts';
import { object, text, tokens } from '../fields.ts';
import { type Journal, journalsUnder, namesIn } from './journal.ts';

export function countsOf(usage: JsonObject): Counts {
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
export const codexJournal: Journal = {
  async locate(threadId, { CODEX_HOME, HOME = '' }) {
    const files = await journalsUnder(join(CODEX_HOME ?? join(HOME, '.codex'), 'sessions'));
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
