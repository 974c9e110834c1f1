import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Git, GitCall } from '../git.ts';
import { contains, quoted, type RawPath, toRaw } from '../paths.ts';
import { blobId, readContent } from './content.ts';
import { IgnoreRules } from './ignored.ts';
import { Journal } from './journal.ts';
import {
  look,
  looksUntouched,
  pauseIsDue,
  type Scan,
  type ScanOptions,
  type Sighting,
  scan,
} from './scan.ts';

export interface Entry extends Sighting {
  /** Its content in the store. A folder has none, nor has a file that is too large or unreadable. */
  blob?: string;
}

export interface Snapshot extends Scan {
  watched: Map<RawPath, Entry>;
  /** By the file system's clock, which lags behind that of the process. */
  startedAtMs: number;
  endedAtMs: number;
}

/** A snapshot as JSON. It is whole only with its store. */
export interface KeptSnapshot extends Pick<Snapshot, 'startedAtMs' | 'endedAtMs'> {
  journalBytes: number;
  ignored: [RawPath, Sighting][];
}

export type TreeFile = { path: RawPath } & Pick<Entry, 'kind' | 'mode' | 'blob'>;

/** A second write within one tick of the file system's clock leaves no trace. The coarsest tick is FAT's. */
const COARSEST_TICK_MS = 2000;
const CONFIG = {
  'core.compression': '1',
  // A store outlasts a killed process without it, and flushing would slow every task.
  'core.fsync': 'none',
  'core.ignoreCase': 'false',
  'core.protectNTFS': 'false',
};
const BATCH_BYTES = 1024 * 1024;
/** What a snapshot or a diff adds to the store besides file content, generously. */
const IMPORT_OVERHEAD_BYTES = 64 * 1024;
const JOURNAL_LINE_BYTES = 256;
const TOLERATED_WASTE_BYTES = 64 * 1024 * 1024;

/**
 * The content of one workspace in a private git directory. Git is handed the bytes and never reads the
 * files itself, so no attribute, filter or nested repository has a say in what is kept.
 */
export class SnapshotStore {
  private latest?: Snapshot;
  private writtenBytes = 0;
  private readonly journal: Journal;
  private readonly unwatched: ReadonlySet<RawPath>;

  /** Opens one that is there. */
  constructor(
    private readonly git: Git,
    readonly folder: string,
    private readonly root: string,
    unwatched: string[],
  ) {
    const inside = unwatched.filter((path) => contains(root, path));
    this.unwatched = new Set(inside.map((path) => toRaw(relative(root, path))));
    this.journal = new Journal(join(folder, 'journal'));
  }

  static async create(git: Git, folder: string, root: string, unwatched: string[]): Promise<SnapshotStore> {
    await git.run(['init', '--quiet', '--bare', '--template=', folder]);
    return new SnapshotStore(git, folder, root, unwatched);
  }

  /** Whether it holds so much content of the past that starting afresh is worth reading everything again. */
  get isBloated(): boolean {
    let liveBytes = 0;
    for (const entry of this.latest?.watched.values() ?? []) if (entry.blob) liveBytes += entry.size;
    const listingBytes = (this.latest?.watched.size ?? 0) * JOURNAL_LINE_BYTES;
    return this.writtenBytes + this.journal.bytes > 2 * (liveBytes + listingBytes) + TOLERATED_WASTE_BYTES;
  }

  async take(options: Pick<ScanOptions, 'earlier' | 'signal'>): Promise<Snapshot> {
    const startedAtMs = this.readClock();
    const rules = new IgnoreRules(this.git, this.folder);
    const unread: [RawPath, Entry][] = [];
    const recall = (path: RawPath, seen: Sighting): Entry => {
      const known = this.untouchedEntry(path, seen);
      if (known === undefined && seen.kind !== 'folder') unread.push([path, seen]);
      return known ?? seen;
    };
    const found = await scan(this.root, rules, { ...options, unwatched: this.unwatched, recall });
    const batches = this.blobs(unread);
    const first = await batches.next();
    if (!first.done) await this.import(startingWith(first.value, batches), options.signal);
    this.latest = { ...found, startedAtMs, endedAtMs: this.readClock() };
    return this.latest;
  }

  /** Puts a snapshot's listing on disk, for another process to recall. */
  async keep({ watched, ignored, startedAtMs, endedAtMs }: Snapshot): Promise<KeptSnapshot> {
    return {
      journalBytes: await this.journal.append(watched),
      ignored: [...ignored],
      startedAtMs,
      endedAtMs,
    };
  }

  async recall({ journalBytes, ignored, ...times }: KeptSnapshot): Promise<Snapshot> {
    this.latest = { watched: await this.journal.read(journalBytes), ignored: new Map(ignored), ...times };
    return this.latest;
  }

  /** Makes a commit of each list of files, for git to compare. */
  async commit(...trees: TreeFile[][]): Promise<string[]> {
    const commands = trees.flatMap((files) => [
      `commit refs/trees/${randomUUID()}\nmark :1\ncommitter Synod <> 0 +0000\ndata 0`,
      ...files.map((file) => `M ${gitMode(file)} ${file.blob} ${quoted(file.path)}`),
      '\nget-mark :1',
    ]);
    return (await this.import(Buffer.from(`${commands.join('\n')}\n`))).toString().trim().split('\n');
  }

  run(args: string[], call: GitCall = {}): Promise<Buffer> {
    return this.git.run(args, { ...call, config: CONFIG, env: { GIT_DIR: this.folder } });
  }

  private import(input: GitCall['input'], signal?: AbortSignal): Promise<Buffer> {
    this.writtenBytes += IMPORT_OVERHEAD_BYTES;
    return this.run(['fast-import', '--quiet', '--depth=0'], { input, signal });
  }

  private untouchedEntry(path: RawPath, seen: Sighting): Entry | undefined {
    const settledBeforeMs = (this.latest?.startedAtMs ?? 0) - COARSEST_TICK_MS;
    const known = this.latest?.watched.get(path);
    return known && known.ctimeMs < settledBeforeMs && looksUntouched(known, seen) ? known : undefined;
  }

  private async *blobs(unread: [RawPath, Entry][]): AsyncGenerator<Buffer> {
    let batch: Buffer[] = [];
    let batchBytes = 0;
    for (const [path, entry] of unread) {
      if (pauseIsDue()) await setImmediate();
      const content = readContent(this.root, path, entry);
      if (content === undefined) continue;
      entry.blob = blobId(content);
      entry.size = content.length;
      if (entry.blob === this.latest?.watched.get(path)?.blob) continue;
      batch.push(Buffer.from(`blob\ndata ${content.length}\n`), content);
      batchBytes += content.length;
      this.writtenBytes += content.length;
      if (batchBytes < BATCH_BYTES) continue;
      yield Buffer.concat(batch);
      [batch, batchBytes] = [[], 0];
    }
    if (batch.length > 0) yield Buffer.concat(batch);
  }

  private readClock(): number {
    writeFileSync(join(this.folder, 'clock'), '.');
    return look(this.folder, 'clock')?.ctimeMs ?? Date.now();
  }
}

async function* startingWith<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}

function gitMode({ kind, mode }: TreeFile): string {
  if (kind === 'link') return '120000';
  return mode & 0o100 ? '100755' : '100644';
}
