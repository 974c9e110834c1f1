import { eraseRun, eraseTask } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError, exitCodes } from '../command-error.ts';

interface Consent {
  yes?: boolean;
}

export function eraseOneRun(context: Context, run_id: string, consent: Consent): Promise<void> {
  return erase(context, eraseRun, run_id, consent);
}

export function eraseOneTask(context: Context, run_id: string, consent: Consent): Promise<void> {
  return erase(context, eraseTask, run_id, consent);
}

async function erase(context: Context, op: typeof eraseRun, run_id: string, { yes }: Consent): Promise<void> {
  if (!yes) throw new CommandError('An erasure cannot be undone. Add --yes to go ahead.', exitCodes.usage);
  const answer = await context.call(op, { run_id });
  context.answer(answer, () => [
    answer.finished ? `${run_id} is erased.` : `${run_id} is being erased. Synod finishes that by itself.`,
  ]);
}
