import { getVersion, type Output } from '@synod/contracts';
import { diffDocuments, formatChanges, type HarnessDocument, readHarness } from '@synod/harness';
import type { Context } from '../client/context.ts';
import { readBytes } from '../client/files.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { diffLines } from '../terminal/value.ts';
import { problemLines } from './problems.ts';
import { chooseVersion } from './reference.ts';

type Pair = [before: HarnessDocument, after: HarnessDocument];

export async function diff(
  context: Context,
  from: string,
  to: string | undefined,
  { exitCode }: { exitCode?: boolean },
): Promise<void> {
  const pair: Pair =
    to === undefined
      ? await withPredecessor(context, from)
      : [await documentOf(context, from), await documentOf(context, to)];
  const changes = diffDocuments(...pair);
  const result = { changed: changes.length > 0, changes, diff: formatChanges(changes) };
  context.answer(result, () => diffLines(result.diff));
  if (!result.changed) context.advise('They do not differ.');
  else if (exitCode) throw new QuietExit(exitCodes.failed);
}

/** No key or id has a dot or a slash. */
function isFile(reference: string): boolean {
  return reference === '-' || /[./\\]/.test(reference);
}

async function withPredecessor(context: Context, reference: string): Promise<Pair> {
  if (isFile(reference)) {
    const document = await fileDocument(context, reference);
    return [await documentOf(context, document.key), document];
  }
  const { key, version, document } = await storedVersion(context, reference);
  if (version === 1)
    throw new CommandError(`${key}@1 is the first version. Name something to compare it with.`);
  return [await documentOf(context, `${key}@${version - 1}`), document as HarnessDocument];
}

async function documentOf(context: Context, reference: string): Promise<HarnessDocument> {
  if (isFile(reference)) return fileDocument(context, reference);
  return (await storedVersion(context, reference)).document as HarnessDocument;
}

async function storedVersion(context: Context, reference: string): Promise<Output<typeof getVersion>> {
  return context.call(getVersion, await chooseVersion(context, reference));
}

async function fileDocument(context: Context, file: string): Promise<HarnessDocument> {
  const { document, errors } = readHarness(await readBytes(context.invocation, file));
  if (document) return document;
  context.err.print(problemLines(file, { errors }));
  throw new QuietExit(exitCodes.failed);
}
