import { createHash } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { limits } from '@synod/contracts';
import { z } from 'zod';
import { unlessMissing } from '../failure.ts';
import { newScratchPath, removeFolder } from '../scratch.ts';
import { blobId } from '../snapshot/content.ts';
import { type Change, change } from './compare.ts';
import { indexRecord } from './git/changes.ts';

const manifest = z.object({
  version: z.literal(1),
  workspace: z.string(),
  changes: z.array(change),
  indexes: z.array(indexRecord).default([]),
  /** Some of the changed paths that no revert can restore, in words. */
  unkept: z.string().default(''),
});
type Contents = Omit<z.infer<typeof manifest>, 'version'>;

export interface RecordFiles {
  /** Also holds the indexes, frozen. */
  folder: string;
  /** The output of `git cat-file --batch=%(objectname)` for `originalBlobs`. */
  originals: string;
  /** A binary git patch from before the task to after it. */
  patch: string;
}

export type ChangeRecord = Contents & RecordFiles;

/** The bytes of a record's files by their inodes, as records share an index that has not changed. */
type Sizes = Map<number, number>;

export interface Retention {
  records: number;
  bytes: number;
}

const RECORD_NAME = /^[0-9a-f]{64}$/;
const ID_LINE_BYTES = 41;

/** One folder for each task, which holds all that its revert needs. The oldest go first. */
export class ChangeRecords {
  /** Oldest first. */
  private readonly sizes = new Map<string, Sizes>();

  private constructor(
    private readonly folder: string,
    private readonly retention: Retention,
  ) {}

  static async open(
    folder: string,
    retention: Retention = { records: limits.revertible_tasks.max, bytes: limits.revertible_bytes.max },
  ): Promise<ChangeRecords> {
    const records = new ChangeRecords(folder, retention);
    const names = (await readdir(folder)).filter((name) => RECORD_NAME.test(name));
    const found = await Promise.all(names.map((name) => measure(join(folder, name))));
    for (const { path, sizes } of found.sort((one, other) => one.atMs - other.atMs)) {
      records.sizes.set(path, sizes);
    }
    return records;
  }

  /** The record appears whole or not at all. */
  async save<T>(id: string, contents: Contents, fill: (files: RecordFiles) => Promise<T>): Promise<T> {
    const [partial, path] = [newScratchPath(this.folder), this.pathOf(id)];
    await mkdir(partial, { recursive: true, mode: 0o700 });
    try {
      const filled = await fill(filesIn(partial));
      await writeFile(join(partial, 'manifest.json'), JSON.stringify({ version: 1, ...contents }));
      await removeFolder(path);
      await rename(partial, path);
      this.sizes.delete(path);
      this.sizes.set(path, (await measure(path)).sizes);
      await this.prune();
      return filled;
    } catch (error) {
      await removeFolder(partial);
      throw error;
    }
  }

  async load(id: string): Promise<ChangeRecord | undefined> {
    const text = await readFile(join(this.pathOf(id), 'manifest.json'), 'utf8').catch(unlessMissing);
    return text === undefined
      ? undefined
      : { ...manifest.parse(JSON.parse(text)), ...filesIn(this.pathOf(id)) };
  }

  async remove(id: string): Promise<void> {
    this.sizes.delete(this.pathOf(id));
    await removeFolder(this.pathOf(id));
  }

  private pathOf(id: string): string {
    return join(this.folder, createHash('sha256').update(id).digest('hex'));
  }

  private async prune(): Promise<void> {
    const counted = new Set<number>();
    let bytes = 0;
    for (const [age, [path, sizes]] of [...this.sizes].reverse().entries()) {
      for (const [inode, size] of sizes) {
        if (!counted.has(inode)) bytes += size;
        counted.add(inode);
      }
      if (age === 0 || (age < this.retention.records && bytes <= this.retention.bytes)) continue;
      this.sizes.delete(path);
      await removeFolder(path);
    }
  }
}

export function originalBlobs(changes: Change[]): string[] {
  return changes.flatMap(({ before }) => before?.blob ?? []);
}

/** Each replaced file with its earlier content, one at a time. */
export async function* readOriginals(record: ChangeRecord): AsyncGenerator<[Change, Buffer]> {
  if (originalBlobs(record.changes).length === 0) return;
  const file = await open(record.originals);
  try {
    let position = 0;
    for (const change of record.changes) {
      if (change.before?.blob === undefined) continue;
      const content = Buffer.alloc(change.before.size);
      await file.read(content, 0, content.length, position + ID_LINE_BYTES);
      if (blobId(content) !== change.before.blob) throw new Error(`${record.originals} is damaged.`);
      position += ID_LINE_BYTES + content.length + 1;
      yield [change, content];
    }
  } finally {
    await file.close();
  }
}

function filesIn(folder: string): RecordFiles {
  return { folder, originals: join(folder, 'originals'), patch: join(folder, 'changes.patch') };
}

async function measure(path: string): Promise<{ path: string; sizes: Sizes; atMs: number }> {
  const files = await Promise.all(
    (await readdir(path, { recursive: true })).map((name) => stat(join(path, name))),
  );
  const sizes = new Map(files.filter((file) => file.isFile()).map(({ ino, size }) => [ino, size]));
  return { path, sizes, atMs: (await stat(path)).mtimeMs };
}
