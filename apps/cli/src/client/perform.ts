import { isOutage } from '@synod/client';
import { isRefusal, type Refusal } from '@synod/contracts';
import { CommandError, exitCodes, QuietExit, withoutCredentials } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';
import { linesIn, toned } from '../terminal/text.ts';
import { type CommonOptions, Context } from './context.ts';

/** Runs a client command, and turns whatever stops it into a message and an exit code. */
export async function perform(
  invocation: Invocation,
  options: CommonOptions,
  command: (context: Context) => Promise<void>,
): Promise<void> {
  const context = new Context(invocation, options);
  try {
    await command(context);
  } catch (error) {
    if (invocation.stop.aborted) throw new QuietExit(exitCodes.interrupted);
    if (isRefusal(error)) throw await reportRefusal(context, error);
    if (!(error instanceof CommandError)) throw error;
    complain(context, error.message);
    throw new QuietExit(error.exitCode);
  }
}

async function reportRefusal(context: Context, refusal: Refusal): Promise<QuietExit> {
  const { code, message, hint } = refusal;
  const isAuth = code.startsWith('auth.');
  const tokenSource = isAuth && (await context.tokenSource());
  const source = tokenSource ? ` The token came from ${tokenSource}.` : '';
  if (context.wantsJson)
    context.out.printJson({ error: { ...refusal.toJSON(), message: withoutCredentials(message) } });
  complain(context, `${message} [${code}]`, hint + source);
  if (isAuth) return new QuietExit(exitCodes.notAllowed);
  return new QuietExit(isOutage(refusal) ? exitCodes.unavailable : exitCodes.failed);
}

function complain({ err }: Context, message: string, hint = ''): void {
  err.print([[toned('red', 'synod: '), withoutCredentials(message)], ...linesIn(hint)]);
}
