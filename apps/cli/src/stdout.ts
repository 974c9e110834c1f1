import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Channel } from './invocation.ts';

export interface Stdout extends Channel {
  /** Why a file did not take all that was written. A reader that leaves a pipe is no failure. */
  failure?: unknown;
}

/** `onLost` is called when nothing more can be written. */
export function openStdout(onLost: () => void): Stdout {
  // Whoever read the output has gone, as an editor does when it quits.
  process.stdout.on('error', onLost);
  if (process.stdout instanceof Socket) return process.stdout;

  // Node's stream for a file drops the rest of a short write without a word, which would pass for a whole patch.
  const file: Stdout = {
    write(data, written) {
      try {
        writeFileSync(1, data);
      } catch (error) {
        file.failure ??= error;
        onLost();
      }
      written?.(file.failure);
    },
  };
  return file;
}
