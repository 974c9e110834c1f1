/** What a script can tell from how a command ends. */
export const exitCodes = {
  failed: 1,
  usage: 2,
  /** The command did its part, but the run or task that it followed did not complete. */
  notCompleted: 3,
  notAllowed: 4,
  /** Safe to try again. */
  unavailable: 5,
  interrupted: 130,
} as const;

/** A reason not to go on that the user can mend. It is printed without a stack. */
export class CommandError extends Error {
  override readonly name = 'CommandError';

  constructor(
    message: string,
    readonly exitCode: number = exitCodes.failed,
  ) {
    super(message);
  }
}

/** Ends a command that has said all there is to say. */
export class QuietExit extends Error {
  override readonly name = 'QuietExit';

  constructor(readonly exitCode: number) {
    super(`The command exits with ${exitCode}.`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** Drivers quote the URLs that they were given, passwords included. */
export function withoutCredentials(text: string): string {
  return text.replace(/(\b[a-z+]+:\/\/)\S*@/g, '$1***@');
}

export function describeFailure(error: unknown): string {
  const isBug = error instanceof Error && !(error instanceof CommandError);
  return withoutCredentials((isBug && error.stack) || messageOf(error));
}
