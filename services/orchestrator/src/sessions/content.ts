import { buffer } from 'node:stream/consumers';
import { type SessionPart, sessionIdOf } from '@synod/contracts';
import { type Environment, fromStore, inBatches } from '@synod/eventing';

/** A blob was removed between the look at a session and the read: its parts were replaced, or deleted. */
export class Vanished extends Error {
  override readonly name = 'Vanished';
}

/** All that was said in sessions. It is kept apart from the events, since a growing reply replaces its earlier forms. */
export class Content {
  constructor(private readonly env: Environment) {}

  async store(org: string, pack: Pack): Promise<void> {
    if (!pack.isEmpty)
      await fromStore(this.env.log, this.env.blobs.put({ org, id: pack.blob }, pack.bytes()));
  }

  async read<Value>(org: string, part: SessionPart | undefined): Promise<Value | undefined> {
    return part && (await this.readAll<Value>(org, [part]))[0];
  }

  /** Reads each blob once. */
  async readAll<Value>(org: string, parts: SessionPart[]): Promise<Value[]> {
    const spans = new Map<string, SessionPart>();
    for (const { blob, start, end } of parts) {
      const span = spans.get(blob) ?? { start, end };
      spans.set(blob, { blob, start: Math.min(start, span.start), end: Math.max(end, span.end) });
    }
    const values = new Array<Value>(parts.length);
    const take = async (span: SessionPart): Promise<void> => {
      const bytes = await this.bytesOf(org, span);
      for (const [index, { blob, start, end }] of parts.entries()) {
        if (blob === span.blob)
          values[index] = JSON.parse(bytes.toString('utf8', start - span.start, end - span.start));
      }
    };
    await inBatches([...spans.values()], (batch) => Promise.all(batch.map(take)));
    return values;
  }

  async removeAll(org: string, key: string): Promise<void> {
    const blobs = await fromStore(
      this.env.log,
      this.env.blobs.startingWith({ org, id: `${sessionIdOf(key)}_` }),
    );
    await this.erase(
      org,
      blobs.map(({ id }) => id),
    );
  }

  erase(org: string, blobs: string[]): Promise<void> {
    const remove = (batch: string[]): Promise<unknown> =>
      Promise.all(batch.map((id) => this.env.blobs.remove({ org, id })));
    return fromStore(this.env.log, inBatches(blobs, remove));
  }

  private async bytesOf(org: string, { blob, start, end }: SessionPart): Promise<Buffer> {
    const content = await fromStore(this.env.log, this.env.blobs.open({ org, id: blob }, { start, end }));
    if (!content) throw new Vanished(`The blob ${blob} is missing.`);
    return buffer(content).catch((cause: unknown) => {
      throw new Vanished(`The blob ${blob} broke off.`, { cause });
    });
  }
}

/** JSON values laid end to end, to be stored as one blob. */
export class Pack {
  private readonly pieces: Buffer[] = [];
  private length = 0;

  constructor(readonly blob: string) {}

  get isEmpty(): boolean {
    return this.length === 0;
  }

  add(value: unknown): SessionPart {
    const piece = Buffer.from(JSON.stringify(value));
    this.pieces.push(piece);
    this.length += piece.length;
    return { blob: this.blob, start: this.length - piece.length, end: this.length };
  }

  bytes(): Buffer {
    return Buffer.concat(this.pieces);
  }
}
