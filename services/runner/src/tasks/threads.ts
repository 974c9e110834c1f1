import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Thread } from '../executors/index.ts';
import { unlessMissing } from '../workspace/failure.ts';
import { FolderTurns } from '../workspace/index.ts';

/** Which conversation of an agent each thread resumes. It is kept on the same disk as that conversation. */
export class Threads {
  private readonly folder: string;
  private readonly turns = new FolderTurns();

  constructor(stateFolder: string) {
    this.folder = join(stateFolder, 'threads');
  }

  /** One task at a time, in the order of asking. Resolves with the function that ends the turn. */
  takeTurn(key: string, taskId: string, signal: AbortSignal): Promise<() => void> {
    return this.turns.take(this.fileOf(key), taskId, signal);
  }

  async load(key: string): Promise<Thread | undefined> {
    const text = await readFile(this.fileOf(key), 'utf8').catch(unlessMissing);
    return text === undefined ? undefined : JSON.parse(text);
  }

  async save(key: string, thread: Thread): Promise<void> {
    const file = this.fileOf(key);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(`${file}.new`, JSON.stringify(thread), { flush: true });
    await rename(`${file}.new`, file);
  }

  forget(key: string): Promise<void> {
    return rm(this.fileOf(key), { force: true });
  }

  private fileOf(key: string): string {
    return join(this.folder, `${basename(key)}.json`);
  }
}
