import { randomBytes } from 'node:crypto';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Backing } from '@synod/eventing';
import type { Logger } from '@synod/telemetry';
import { CommandError, codeOf, messageOf } from '../command-error.ts';

/** The files that the CLI keeps beside the embedded store. */
type FileName =
  | 'admin-token'
  | 'agent-token'
  | 'console-token'
  | 'examples-published'
  | `login-${string}`
  | 'runner'
  | 'runner-token'
  | 'server.json'
  | 'server.log';

/** For the files that stand for a right: whoever can read the folder has it. */
export function randomSecret(): string {
  return randomBytes(32).toString('hex');
}

export class DataFolder {
  constructor(readonly dir: string) {}

  /** Takes the folder for this process alone, creating it if need be. */
  async open(log: Logger): Promise<Backing> {
    const { FolderInUseError, openEmbedded } = await import('@synod/eventing/embedded');
    try {
      return await openEmbedded({ dir: this.dir, log });
    } catch (error) {
      if (error instanceof FolderInUseError) throw new CommandError(error.message);
      throw new CommandError(`Cannot open the data folder ${this.dir}. ${messageOf(error)}`);
    }
  }

  path(name: FileName): string {
    return join(this.dir, name);
  }

  /** Undefined if the file is missing or empty. */
  async read(name: FileName): Promise<string | undefined> {
    try {
      return (await readFile(this.path(name), 'utf8')).trim() || undefined;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw new CommandError(`Cannot read ${this.path(name)}. ${messageOf(error)}`);
    }
  }

  /** Whole or not at all, and for the owner's eyes only. */
  async write(name: FileName, text: string): Promise<void> {
    const draft = `${this.path(name)}.new`;
    await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
    await rename(draft, this.path(name));
  }

  remove(name: FileName): Promise<void> {
    return rm(this.path(name), { force: true });
  }
}
