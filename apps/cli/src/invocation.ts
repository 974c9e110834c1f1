import { join } from 'node:path';

/** stdout or stderr. */
export interface Channel {
  isTTY?: boolean;
  columns?: number;
  rows?: number;
  /** `written` is called once the data has left this process, or cannot. */
  write(data: string | Uint8Array, written?: (error?: unknown) => void): void;
}

/** All that a command knows of the process that it runs in. */
export interface Invocation {
  version: string;
  /** What this build was made from, if that is known. */
  commit: string | null;
  variables: Record<string, string | undefined>;
  homeDir: string;
  workingDir: string;
  installDir: string;
  examplesDir: string;
  /** The file that starts the CLI again. */
  script: string;
  /** Aborts on SIGINT or SIGTERM. */
  stop: AbortSignal;
  /** Opens stdin. */
  input(): AsyncIterable<Uint8Array>;
  stdout: Channel;
  stderr: Channel;
  /** Writes a line to stdout. */
  print(text: string): void;
}

export function defaultDataOf({ homeDir }: Invocation): string {
  return join(homeDir, '.synod');
}

/** The result of `work`, or undefined as soon as `stop` aborts. The work is abandoned, not cancelled. */
export function unlessStopped<Result>(stop: AbortSignal, work: Promise<Result>): Promise<Result | undefined> {
  const over = new AbortController();
  return Promise.race([work, stopped(stop, over.signal)]).finally(() => over.abort());
}

/** It stops listening when `until` aborts. */
export function stopped(stop: AbortSignal, until?: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    if (stop.aborted) resolve(undefined);
    else stop.addEventListener('abort', () => resolve(undefined), { once: true, signal: until });
  });
}
