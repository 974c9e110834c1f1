import { applyHarness, isRefusal, type Output } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { nameOf, readText } from '../client/files.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { type Line, toned } from '../terminal/text.ts';
import { problemLines } from './problems.ts';
import { withCommandHint } from './refusals.ts';

/** Every file is read before any is sent, so a mistyped name publishes nothing. An invalid one stops no other. */
export async function apply(
  context: Context,
  files: string[],
  { draft, baseVersion }: { draft?: boolean; baseVersion?: number },
): Promise<void> {
  if (baseVersion !== undefined && new Set(files).size > 1)
    throw new CommandError('--base-version is about one harness, so give one file.');
  const documents = new Map<string, string>();
  for (const file of new Set(files)) documents.set(file, await readText(context.invocation, file));

  let hasFailed = false;
  for (const [file, document] of documents) {
    try {
      const applied = await context.call(applyHarness, {
        document,
        publish: !draft,
        base_version: baseVersion,
      });
      context.err.print(problemLines(file, applied));
      context.answer({ file, ...applied }, () => [outcomeLine(applied)]);
    } catch (error) {
      if (!isRefusal(error, 'harness.invalid')) throw withCommandHint(error);
      context.err.print([...problemLines(file, error.details ?? {}), `${nameOf(file)} was not applied.`]);
      context.answer({ file, error }, () => []);
      hasFailed = true;
    }
  }
  if (hasFailed) throw new QuietExit(exitCodes.failed);
}

function outcomeLine({ key, version, status, changed }: Output<typeof applyHarness>): Line {
  const name = toned('bold', `${key}@${version}`);
  if (!changed) return [name, ' is unchanged.'];
  return status === 'published' ? ['Published ', name, '.'] : ['Saved ', name, ' as a draft.'];
}
