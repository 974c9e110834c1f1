import {
  type Input,
  isJsonObject,
  jsonBytes,
  type Operation,
  type Output,
  snapshotSessions,
} from '@synod/contracts';
import { capWait } from './waits.ts';

/**
 * What a model is sure to be shown whole. Codex cuts the middle out of a result past about 10,000 tokens, which it
 * counts as four bytes each, and Claude Code moves one past 50,000 characters to a file.
 */
export const MODEL_ANSWER_BYTES = 32_000;

const SIZE_ARGUMENTS = ['limit', 'max_chars'];
/** A page's entries differ in size, so a shorter one aims below the most that fits. */
const AIM = 0.9;

/** The argument that sizes an operation's page, and its default. */
function pagingOf({ input, output }: Operation): { argument: string; usual: number } | undefined {
  if (!('next_cursor' in output.shape)) return undefined;
  const argument = SIZE_ARGUMENTS.find((name) => name in input.shape);
  return argument ? { argument, usual: input.shape[argument].parse(undefined) } : undefined;
}

/** Whether the caller has asked for a page of another size than the default, which it then gets as it is. */
export function namesPageSize(op: Operation, args: unknown): boolean {
  const paging = pagingOf(op);
  if (!paging || !isJsonObject(args)) return false;
  return Number(args[paging.argument] ?? paging.usual) !== paging.usual;
}

/** Answers a call. If that gives a page of the default size that is too long for a model, it asks for a shorter one. */
export async function fittedPage(
  op: Operation,
  input: Input<Operation>,
  ask: (input: Input<Operation>) => Promise<Output<Operation>>,
): Promise<Output<Operation>> {
  let page = await ask(input);
  const paging = pagingOf(op);
  const isRepeatable = op.readOnly || (op === snapshotSessions && !input.ack);
  if (!paging || !isRepeatable || namesPageSize(op, input)) return page;

  for (let size = paging.usual, bytes = jsonBytes(page); bytes > MODEL_ANSWER_BYTES && size > 1; ) {
    // A snapshot's entries are sessions, whereas its limit counts their items.
    const held = (op.readOnly && Object.values(page).find(Array.isArray)?.length) || size;
    size = Math.max(1, Math.floor(Math.min(size / 2, (held * AIM * MODEL_ANSWER_BYTES) / bytes)));
    page = await ask({ ...capWait(input, 0), [paging.argument]: size });
    bytes = jsonBytes(page);
  }
  return page;
}
