import {
  type ClaimResult,
  cancelRun,
  claimWork,
  completeWork,
  findOperation,
  getRun,
  getTaskResult,
  type Input,
  type Json,
  type JsonObject,
  jsonBytes,
  jsonObject,
  jsonPage,
  keysOf,
  type Operation,
  type Output,
  operation,
  outputSchemaOf,
  placeOf,
  READ_THE_REST,
  Refusal,
  roles,
  runSubagent,
  valueAt,
} from '@synod/contracts';
import { jsonOf, unwritten } from '@synod/eventing';
import { z } from 'zod';
import type { Answer } from '../dispatcher.ts';
import { MODEL_ANSWER_BYTES } from '../pages.ts';
import { shortened } from './shortening.ts';

/** Only MCP cuts an answer short, so this is a tool but no operation of the catalogue. */
export const readAnswer = operation({
  name: 'answer.read',
  description:
    "Read a part that a long answer's omitted names, in pages. Joined, their texts are the part's JSON.",
  toolset: 'runs',
  scope: 'team',
  service: 'gateway',
  roles,
  readOnly: true,
  input: z.strictObject({
    tool: z.string().describe('The tool that gave the answer.'),
    arguments: jsonObject.default({}).describe('What you called it with.'),
    part: z.string().describe('A JSON pointer, such as /output.'),
    cursor: z.string().min(1).optional().describe('The next_cursor of the page before.'),
  }),
  output: z.object({ text: z.string(), next_cursor: z.string().nullable() }),
});

/** A call that changes something cannot be made again for the rest, but these reads give the same fields. */
const READ_AGAIN_WITH = new Map<Operation, Operation>([
  [runSubagent, getTaskResult],
  [cancelRun, getRun],
]);

/** Each try leaves more room for the list of what is cut. */
const ROOMS = [0.95, 0.8, 0.6, 0.3].map((share) => share * MODEL_ANSWER_BYTES);

/** An answer that a model is shown whole, and that says how to read what it lacks. If nothing can, it stays as it is. */
export function forModel(op: Operation, whole: JsonObject): JsonObject {
  const isClaim = op === claimWork || op === completeWork;
  const reader = op.readOnly ? op : READ_AGAIN_WITH.get(op);
  if ((!isClaim && !reader) || jsonOf(whole).length <= MODEL_ANSWER_BYTES) return whole;

  const result = unwritten(whole);
  const schema = outputSchemaOf(op);
  let answer = result;
  for (const room of ROOMS) {
    const { value, parts } = shortened(result, schema, room);
    answer = value as JsonObject;
    if (!reader) nameInContext((op === claimWork ? answer : answer.next) as ClaimResult, parts);
    else if (parts.length > 0) {
      const args = reader === op ? 'the same arguments' : 'its run_id in arguments';
      answer.omitted = parts;
      answer.to_read_omitted = `These parts are cut short. Call answer.read with the tool ${reader.name}, ${args} and a part.`;
    }
    if (jsonBytes(answer) <= MODEL_ANSWER_BYTES) break;
  }
  return answer;
}

/** A context has a way of its own to name what it lacks, and to read it under the lease. */
function nameInContext({ context }: ClaimResult, parts: string[]): void {
  if (!context || parts.length === 0) return;
  if (!context.omitted) context.next_action += ` ${READ_THE_REST}`;
  context.omitted = [
    ...(context.omitted ?? []),
    ...parts.map((part) => ({ part: part.replace(/^(\/next)?\/context/, ''), reason: 'too_large' as const })),
  ];
}

/** Nothing is kept between calls: `ask` makes the read again, with the caller's own rights. */
export async function pageOfAnswer(
  { tool, arguments: args, part, cursor }: Input<typeof readAnswer>,
  ask: (name: string, args: JsonObject) => Promise<Answer>,
): Promise<Output<typeof readAnswer>> {
  // Clients put the server's name before a tool's, and that is the name that a model knows.
  const name = tool.split('__').at(-1) as string;
  const op = findOperation(name);
  if (op && !op.readOnly) {
    const hint = 'Use the tool that to_read_omitted names, or work.read_context for a context.';
    throw new Refusal('input.invalid', `${op.name} changes something, so it is not called again.`, hint);
  }
  const from = placeOf(cursor);
  const { wait_ms: _waitMs, ...atOnce } = args;
  const answer = await ask(name, atOnce);
  if ('refusal' in answer) throw answer.refusal;
  const value = valueAt(unwritten(answer.result) as Json, keysOf(part));
  if (value === undefined)
    throw new Refusal('not_found', 'The answer has no such part.', 'Pass a part that omitted names.');

  for (let chars = 0.75 * MODEL_ANSWER_BYTES; ; chars = Math.floor(chars / 2)) {
    const { text, next } = jsonPage(value, chars, { from });
    const page = { text, next_cursor: next?.join('.') ?? null };
    if (chars === 1 || jsonBytes(page) <= MODEL_ANSWER_BYTES) return page;
  }
}
