import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { JsonObject } from '@synod/contracts';
import { LineSplitter, type Variables } from '../process/index.ts';
import type { UsageFact } from './agent.ts';
import { jsonOf, object } from './fields.ts';

/**
 * The JSON Lines files in which a CLI stores a thread as it goes. They tell of each model call long before its
 * output does. No vendor promises their form, so an agent must run just as well when nothing can be read.
 */
export interface Journal {
  /** The thread's own file, once there is one. */
  locate(threadId: string, environment: Variables): Promise<string | undefined>;
  /** The files that may be those of its sub-agents. */
  beside(file: string, threadId: string): Promise<string[]>;
  /** Whether the first entry of such a file shows that it is. Left out, all of them are. */
  belongs?(first: JsonObject, threadId: string): boolean;
  /** It never throws, whatever the entry holds. */
  read(entry: JsonObject): UsageFact[];
}

export async function namesIn(folder: string, recursive = false): Promise<string[]> {
  return readdir(folder, { recursive }).catch(() => []);
}

export async function journalsUnder(folder: string): Promise<string[]> {
  const names = await namesIn(folder, true);
  return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name));
}

export async function sizeOf(file: string): Promise<number> {
  return (await stat(file).catch(() => undefined))?.size ?? 0;
}

/** A file that is being appended to. */
class Growing {
  /** Undefined until its first entry has been read. */
  belongs?: boolean;
  private offset = 0;
  private lines = new LineSplitter();
  private decoder = new TextDecoder();

  constructor(private readonly path: string) {}

  async *newEntries(): AsyncGenerator<JsonObject> {
    const size = await sizeOf(this.path);
    if (size < this.offset)
      [this.offset, this.lines, this.decoder] = [0, new LineSplitter(), new TextDecoder()];
    if (size === this.offset) return;
    for await (const bytes of createReadStream(this.path, { start: this.offset, end: size - 1 })) {
      this.offset += bytes.length;
      for (const line of this.lines.push(this.decoder.decode(bytes, { stream: true })))
        yield object(jsonOf(line ?? ''));
    }
  }
}

/** Follows the journal of one thread. */
export class JournalReader {
  private own?: string;
  private readonly files = new Map<string, Growing>();

  constructor(
    private readonly journal: Journal | undefined,
    private readonly environment: Variables,
  ) {}

  /** What has been written since the last call. A new thread has no id until its agent has started. */
  async news(threadId: string | undefined): Promise<UsageFact[]> {
    const { journal } = this;
    if (!journal || threadId === undefined) return [];
    this.own ??= await journal.locate(threadId, this.environment);
    if (this.own === undefined) return [];
    const facts: UsageFact[] = [];
    const read = async (path: string): Promise<void> => {
      const file = this.files.get(path) ?? new Growing(path);
      this.files.set(path, file);
      if (file.belongs === false) return;
      for await (const entry of file.newEntries()) {
        file.belongs ??= path === this.own || (journal.belongs?.(entry, threadId) ?? true);
        if (!file.belongs) return;
        facts.push(...journal.read(entry));
      }
    };
    // A file that has gone, or is not the runner's to read, only leaves the count to the CLI's result.
    for (const path of [this.own, ...(await journal.beside(this.own, threadId))])
      await read(path).catch(() => {});
    return facts;
  }
}
