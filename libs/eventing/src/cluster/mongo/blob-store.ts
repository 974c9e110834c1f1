import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  type Binary,
  type Collection,
  type Db,
  GridFSBucket,
  type GridFSFile,
  MongoNetworkError,
  MongoServerError,
  type ObjectId,
} from 'mongodb';
import { blobName } from '../../adapters/blob-name.ts';
import { WritesInHand } from '../../adapters/writes-in-hand.ts';
import type { BlobRef, BlobStore } from '../../ports/blob-store.ts';
import { DUPLICATE_KEY } from './database.ts';
import type { DiskReserve } from './disk-reserve.ts';

const BUCKET = 'blobs';
/** Each chunk waits for the journal, so they are larger than GridFS's default. */
const CHUNK_BYTES = 1024 * 1024;
const CHUNKS_PER_READ = 4;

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
    db: Db,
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
    const file = await this.files.findOne({ filename: blobName(blob) });
    if (!file) return undefined;
    const end = Math.min(range?.end ?? file.length, file.length);
    return Readable.from(this.bytesOf(file, range?.start ?? 0, end), { objectMode: false });
  }

  remove(blob: BlobRef): Promise<void> {
    return this.writes.track(async () => {
      const file = await this.files.findOneAndDelete({ filename: blobName(blob) });
      if (file) await this.chunks.deleteMany({ files_id: file._id });
    });
  }

  close(): Promise<void> {
    return this.writes.close();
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

/** Given more than a chunk, the driver writes all of it at once, over as many connections. */
async function* inSlices(content: Uint8Array | AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  for await (const piece of content instanceof Uint8Array ? [content] : content) {
    for (let start = 0; start < piece.length; start += CHUNK_BYTES)
      yield piece.subarray(start, start + CHUNK_BYTES);
  }
}
