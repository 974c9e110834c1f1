import type { JsonObject, WorkspaceFailureCode } from '@synod/contracts';

/** Ends a task or an attempt for a reason that lies in its files. The message names the cause and the fix. */
export class WorkspaceFailure extends Error {
  override readonly name = 'WorkspaceFailure';

  constructor(
    readonly code: WorkspaceFailureCode,
    message: string,
    readonly details?: JsonObject,
  ) {
    super(message);
  }
}

/** The files or the repository are not fit for what was asked, and the message says how to mend that. */
export function unusable(message: string, details?: JsonObject): WorkspaceFailure {
  return new WorkspaceFailure('workspace.unavailable', message, details);
}

/** This runner cannot get something of a run's code. Another may have it, or someone may push it. */
export class MissingCode extends WorkspaceFailure {
  constructor(message: string) {
    super('workspace.unavailable', message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Whether a file system call failed because nothing is at the path. */
export function isMissing(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
}

/** For a `catch`: what is missing gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}
