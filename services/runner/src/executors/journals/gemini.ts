import { dirname, join } from 'node:path';
import type { Variables } from '../../process/index.ts';
import { object, text, tokens } from '../fields.ts';
import { type Journal, journalsUnder, namesIn } from './journal.ts';

export function geminiFolder({ GEMINI_CLI_HOME, HOME = '' }: Variables): string {
  return join(GEMINI_CLI_HOME || HOME, '.gemini');
}

export const geminiJournal: Journal = {
  async locate(threadId, environment) {
    const projects = join(geminiFolder(environment), 'tmp');
    for (const project of await namesIn(projects)) {
      const chats = join(projects, project, 'chats');
      // A name starts with its time, and a resumed thread goes on in its first file.
      const name = (await namesIn(chats))
        .sort()
        .find((one) => one.endsWith(`-${threadId.slice(0, 8)}.jsonl`));
      if (name) return join(chats, name);
    }
    return undefined;
  },

  beside: (file, threadId) => journalsUnder(join(dirname(file), threadId)),

  read(entry) {
    const id = text(entry.id);
    if (entry.type !== 'gemini' || !id) return [];
    const used = object(entry.tokens);
    const counts = {
      input_tokens: tokens(used.input),
      cached_input_tokens: tokens(used.cached),
      output_tokens: tokens(used.output, used.thoughts),
    };
    return [{ type: 'called', id, model: text(entry.model), counts }];
  },
};
