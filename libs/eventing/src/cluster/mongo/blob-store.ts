import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  type Binary,
  type Collection,
  type Db,
  type Document,
  GridFSBucket,
  type GridFSFile,
  MongoNetworkError,
  MongoServerError,
  ObjectId,
} from 'mongodb';
import { blobName } from '../../adapters/blob-name.ts';
import { WritesInHand } from '../../adapters/writes-in-hand.ts';
import type { BlobRef, BlobStore, Period } from '../../ports/blob-store.ts';
import { DUPLICATE_KEY } from './database.ts';
import type { DiskReserve } from './disk-reserve.ts';
import { readFresh } from './fresh-reads.ts';

const BUCKET = 'blobs';
/** Each chunk waits for the journal, so they are larger than GridFS's default. */
const CHUNK_BYTES = 1024 * 1024;
const CHUNKS_PER_READ = 4;
const NAMES_PER_READ = 1000;
const BEING_REMOVED = { uploadDate: null };

/**
 * GridFS. Each upload writes chunks of its own and then the file's document, which makes the blob appear
 * whole. Of uploads with one name, a unique index lets the first to finish stay.
 */
export class GridBlobStore implements BlobStore {
  private readonly writes = new WritesInHand();
  private readonly bucket: GridFSBucket;
  private readonly files: Collection<GridFSFile>;
  private readonly chunks: Collection<{ files_id: ObjectId; n: number; data: Binary }>;

  private constructor(
    private readonly db: Db,
    private readonly reserve: DiskReserve,
  ) {
    this.bucket = new GridFSBucket(db, { bucketName: BUCKET, chunkSizeBytes: CHUNK_BYTES });
    this.files = db.collection(`${BUCKET}.files`);
    this.chunks = db.collection(`${BUCKET}.chunks`);
  }

  static async open(db: Db, reserve: DiskReserve): Promise<GridBlobStore> {
    const store = new GridBlobStore(db, reserve);
    await Promise.all([
      store.files.createIndex({ filename: 1 }, { unique: true }),
      store.files.createIndex({ uploadDate: 1, filename: 1 }),
      store.chunks.createIndex({ files_id: 1, n: 1 }, { unique: true }),
    ]);
    return store;
  }

  put(blob: BlobRef, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
    return this.writes.track(async () => {
      await this.reserve.check();
      const upload = this.bucket.openUploadStream(blobName(blob));
      try {
        await pipeline(inSlices(content), upload);
      } catch (error) {
        const isRepeat = error instanceof MongoServerError && error.code === DUPLICATE_KEY;
        // Once the file's document was sent, any other failure may have stored it, and it needs its chunks.
        if (isRepeat || !upload.done) {
          const removal = this.chunks.deleteMany({ files_id: upload.id }).catch(() => {});
          // A silent server would keep the caller waiting for a second timeout.
          if (!(error instanceof MongoNetworkError)) await removal;
        }
        if (!isRepeat) throw error;
      }
    });
  }

  async open(blob: BlobRef, range?: { start: number; end: number }): Promise<Readable | undefined> {
    const [file] = await this.filesWith({ filename: blobName(blob) });
    if (!file) return undefined;
    const end = Math.min(range?.end ?? file.length, file.length);
    return Readable.from(this.bytesOf(file, range?.start ?? 0, end), { objectMode: false });
  }

  /** The file first gets a name that no reader opens, and that a repeat or `dropUnfinished` still finds. */
  remove(blob: BlobRef): Promise<void> {
    return this.writes.track(async () => {
      const name = blobName(blob);
      const filename = { $concat: ['$filename', '/', { $toString: '$_id' }] };
      await this.files.updateOne({ filename: name }, [{ $set: { filename, ...BEING_REMOVED } }]);
      await this.finishRemoving(namedFrom(`${name}/`));
    });
  }

  async startingWith(prefix: BlobRef): Promise<BlobRef[]> {
    return (await this.filesWith(namedFrom(blobName(prefix)))).map(refOf);
  }

  async *storedIn({ fromMs, toMs }: Period): AsyncIterable<BlobRef> {
    const uploadDate = { $gte: new Date(fromMs), $lt: new Date(toMs) };
    const options = { projection: { _id: 0, filename: 1 }, batchSize: NAMES_PER_READ };
    for await (const file of this.files.find({ uploadDate }, options)) yield refOf(file);
  }

  /** An upload's id starts with the second in which it began. */
  async dropUnfinished({ fromMs, toMs }: Period): Promise<void> {
    await this.writes.track(() => this.finishRemoving(BEING_REMOVED));
    const idAt = (ms: number): ObjectId => ObjectId.createFromTime(Math.floor(ms / 1000));
    for (let after = idAt(fromMs); ; ) {
      const chunks = await this.chunks
        .find({ files_id: { $gt: after, $lt: idAt(toMs) } }, { projection: { _id: 0, files_id: 1 } })
        .sort({ files_id: 1 })
        .limit(NAMES_PER_READ)
        .toArray();
      const uploads = chunks.map(({ files_id }) => files_id);
      const last = uploads.at(-1);
      if (!last) return;
      const finished = await this.files.distinct('_id', { _id: { $in: uploads } });
      await this.writes.track(() => this.chunks.deleteMany({ files_id: { $in: uploads, $nin: finished } }));
      after = last;
    }
  }

  close(): Promise<void> {
    return this.writes.close();
  }

  private filesWith(filter: Document): Promise<GridFSFile[]> {
    return readFresh(this.db, () => this.files.find(filter).toArray());
  }

  /** The chunks go first, since only the file's document leads to them. */
  private async finishRemoving(filter: Document): Promise<void> {
    for (const { _id } of await this.filesWith(filter)) {
      await this.chunks.deleteMany({ files_id: _id });
      await this.files.deleteOne({ _id });
    }
  }

  /** The driver's reader would end without an error, and short, if the blob were removed under it. */
  private async *bytesOf(file: GridFSFile, start: number, end: number): AsyncIterable<Uint8Array> {
    for (let position = start; position < end; ) {
      const n = { $gte: Math.floor(position / file.chunkSize), $lt: Math.ceil(end / file.chunkSize) };
      const chunks = await this.chunks
        .find({ files_id: file._id, n })
        .sort({ n: 1 })
        .limit(CHUNKS_PER_READ)
        .toArray();
      if (chunks.length === 0 || chunks.some((chunk, index) => chunk.n !== n.$gte + index)) {
        throw new Error(`A part of the blob ${file.filename} is missing.`);
      }
      for (const chunk of chunks) {
        const offset = chunk.n * file.chunkSize;
        yield chunk.data.value().subarray(position - offset, end - offset);
        position = offset + file.chunkSize;
      }
    }
  }
}

function namedFrom(start: string): Document {
  return { filename: { $gte: start, $lt: `${start}~` } };
}

function refOf({ filename }: GridFSFile): BlobRef {
  const [org = '', id = ''] = filename.split('/');
  return { org, id };
}

/** Given more than a chunk, the driver writes all of it at once, over as many connections. */
async function* inSlices(content: Uint8Array | AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  for await (const piece of content instanceof Uint8Array ? [content] : content) {
    for (let start = 0; start < piece.length; start += CHUNK_BYTES)
      yield piece.subarray(start, start + CHUNK_BYTES);
  }
}
