import type { Plan, SessionUpdate } from '@agentclientprotocol/sdk';
import type { JsonObject, PlanStep, SessionProgress } from '@synod/contracts';
import { object, objects, tokens } from '../../executors/fields.ts';
import { cut } from './size.ts';

export const MOST_ENTRIES = 200;
const LINE_BYTES = 500;

export const NO_PROGRESS: SessionProgress = { plan: [], usage: null, title: null, commands: [] };

export function planOf({ entries }: Plan): PlanStep[] {
  return entries
    .slice(0, MOST_ENTRIES)
    .map(({ content, status, priority }) => ({ content: cut(content, LINE_BYTES), status, priority }));
}

/** The same object when the update says nothing of progress. */
export function foldProgress(progress: SessionProgress, update: SessionUpdate): SessionProgress {
  switch (update.sessionUpdate) {
    case 'plan':
      return { ...progress, plan: planOf(update) };
    case 'session_info_update':
      if (update.title === undefined) return progress;
      return { ...progress, title: update.title && cut(update.title, LINE_BYTES) };
    case 'available_commands_update': {
      const commands = update.availableCommands.slice(0, MOST_ENTRIES).map(({ name, description }) => ({
        name: cut(name, LINE_BYTES),
        description: cut(description, LINE_BYTES),
      }));
      return { ...progress, commands };
    }
    case 'usage_update': {
      const context = { context_tokens: update.used, context_window_tokens: update.size };
      const cost = update.cost?.currency === 'USD' && { cost_usd: update.cost.amount };
      return { ...progress, usage: { ...progress.usage, ...context, ...cost } };
    }
    default:
      return progress;
  }
}

/** Most agents count cached tokens apart from the input, but all have them in the total. */
function inputAndOutput(parts: JsonObject[]): [input: number, output: number] {
  const output = tokens(...parts.map((used) => used.outputTokens));
  const total = tokens(...parts.map((used) => used.totalTokens));
  return [Math.max(tokens(...parts.map((used) => used.inputTokens)), total - output), output];
}

/** Adds what a turn used, from the answer to its prompt. Claude counts its sub-agents only in the list by model. */
export function withTokens(progress: SessionProgress, { usage, _meta }: JsonObject): SessionProgress {
  const byModel = objects(object(object(_meta).quota).model_usage).map((one) => object(one.token_count));
  const [plain, listed] = [inputAndOutput([object(usage)]), inputAndOutput(byModel)];
  const [input, output] = listed[0] > plain[0] ? listed : plain;
  if (input + output === 0) return progress;
  const { input_tokens = 0, output_tokens = 0 } = progress.usage ?? {};
  const sums = { input_tokens: input_tokens + input, output_tokens: output_tokens + output };
  return { ...progress, usage: { ...progress.usage, ...sums } };
}
