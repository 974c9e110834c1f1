import { isOutage } from '@synod/client';
import {
  argumentReader,
  type Input,
  isRefusal,
  putTrigger,
  type Refusal,
  type TriggerView,
} from '@synod/contracts';
import { parseEntries } from '@synod/harness';
import type { Context } from '../client/context.ts';
import { nameOf, readText } from '../client/files.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { toned } from '../terminal/text.ts';

interface Entry {
  /** As compilers write it, so that editors and CI can jump there. */
  place: string;
  trigger: Input<typeof putTrigger>;
}

const readTrigger = argumentReader(putTrigger);

/** `problems` has a line for each entry that is not a trigger. */
export function triggersIn(name: string, text: string): { entries: Entry[]; problems: string[] } {
  const { value, findings, locate } = parseEntries(text, putTrigger.input);
  const placeOf = ({ line, column } = { line: 1, column: 1 }): string => `${name}:${line}:${column}`;
  const problems = findings.map(({ position, message, hint }) => `${placeOf(position)}: ${message} ${hint}`);
  const entries = (problems.length === 0 && Array.isArray(value) ? value : []).flatMap((written, index) => {
    try {
      return [{ place: placeOf(locate?.([index])), trigger: readTrigger(written) }];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const [first] = (error.details?.errors ?? []) as { path: string }[];
      problems.push(`${placeOf(locate?.([index, ...(first?.path.split('.') ?? [])]))}: ${error.message}`);
      return [];
    }
  });
  if (problems.length === 0 && entries.length === 0) problems.push(`${placeOf()}: There is no trigger.`);
  return { entries, problems };
}

/** Every file is read before any trigger is sent, so a slip in one changes nothing. A refused one stops no other. */
export async function apply(context: Context, files: string[]): Promise<void> {
  const entries = new Map<string, Entry>();
  for (const file of new Set(files)) {
    const read = triggersIn(nameOf(file), await readText(context.invocation, file));
    context.err.print(read.problems);
    if (read.problems.length > 0) throw new CommandError('No trigger was put.');
    for (const entry of read.entries) {
      const { key } = entry.trigger;
      const first = entries.get(key);
      if (first) throw new CommandError(`${entry.place}: The key "${key}" is also at ${first.place}.`);
      entries.set(key, entry);
    }
  }

  let hasFailed = false;
  for (const [key, { place, trigger }] of entries) {
    try {
      const put = await context.call(putTrigger, trigger);
      context.answer(put, () => [
        [toned('bold', key), put.changed ? ' was put.' : ' is unchanged.', howItFires(put)],
      ]);
      context.warn(put.warning && `${key}: ${put.warning}`);
    } catch (error) {
      if (!isRefusal(error) || !isAboutOne(error)) throw error;
      context.err.print([
        [toned('bold', `${place}: `), `${error.message} [${error.code}]`],
        `  ${error.hint}`,
      ]);
      context.answer({ key, error }, () => []);
      hasFailed = true;
    }
  }
  if (hasFailed) throw new QuietExit(exitCodes.failed);
}

function howItFires({ url, next_at }: TriggerView): string {
  if (url) return ` Its URL is ${url}`;
  return next_at ? ` It fires next at ${next_at}.` : '';
}

function isAboutOne(refusal: Refusal): boolean {
  return !isOutage(refusal) && !refusal.code.startsWith('auth.');
}
