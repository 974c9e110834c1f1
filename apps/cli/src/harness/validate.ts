import type { WorstCase } from '@synod/contracts';
import { harnessFileSchema, readHarness, worstCaseOf } from '@synod/harness';
import type { Context } from '../client/context.ts';
import { nameOf, readBytes } from '../client/files.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { counted } from '../terminal/format.ts';
import { toned } from '../terminal/text.ts';
import { problemLines } from './problems.ts';

export async function validate(
  context: Context,
  files: string[],
  { strict }: { strict?: boolean },
): Promise<void> {
  let hasFailed = false;
  for (const file of files) {
    const bytes = await readOrComplain(context, file);
    if (!bytes) {
      hasFailed = true;
      continue;
    }
    const { valid, errors, warnings, document } = readHarness(bytes);
    const worst_case = valid && document ? worstCaseOf(document) : undefined;
    const verdict = valid
      ? toned('green', 'is valid')
      : toned('red', `has ${counted(errors.length, 'error')}`);
    const caveat = warnings.length > 0 ? `, with ${counted(warnings.length, 'warning')}` : '';
    context.answer({ file, valid, errors, warnings, worst_case }, () => [
      ...problemLines(file, { errors, warnings }),
      [`${nameOf(file)} `, verdict, `${caveat}.`],
      ...(worst_case ? [toned('dim', worstCaseText(worst_case))] : []),
    ]);
    hasFailed ||= !valid || (strict === true && warnings.length > 0);
  }
  if (hasFailed) throw new QuietExit(exitCodes.failed);
}

function worstCaseText({ work_items, cost_usd }: WorstCase): string {
  const items = work_items === null ? 'any number of work items' : counted(work_items, 'work item');
  return `  The worst case of a run: ${items}, and ${cost_usd === null ? 'any cost' : `$${cost_usd}`}.`;
}

/** A file that cannot be read keeps no other from being checked. */
async function readOrComplain({ invocation, err }: Context, file: string): Promise<Uint8Array | undefined> {
  try {
    return await readBytes(invocation, file);
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    err.print([[toned('red', 'synod: '), error.message]]);
    return undefined;
  }
}

export async function schema({ out }: Context): Promise<void> {
  out.printJson(harnessFileSchema());
}
