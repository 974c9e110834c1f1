/**
 * What requesters and replicas send each other: a byte that gives the kind, and then any JSON text. Text
 * that does not fit one message goes in parts. Each part waits for a `next`, as NATS cuts off a client
 * whose unread messages pile up.
 */
export const frame = {
  /** The whole text, or the end of it. */
  last: '=',
  part: '+',
  next: '>',
  /** The sender has given up on this call. */
  abandoned: '!',
  /** The replica is draining and has not begun the call, so another may have it. */
  declined: '~',
  /** A replica asks whether a requester is still there, and this is also the answer. */
  probe: '?',
} as const;

const PART_BYTES = 256 * 1024;

/** Undefined is the server's own empty message, which says that nobody listened. */
export function kindOf(data: Uint8Array): string | undefined {
  return data[0] === undefined ? undefined : String.fromCharCode(data[0]);
}

export class OutgoingText {
  private readonly whole: Buffer;
  private position = 1;

  constructor(
    text: string | Uint8Array,
    private readonly maxFrameBytes: number,
  ) {
    this.whole =
      typeof text === 'string'
        ? Buffer.from(frame.last + text)
        : Buffer.concat([Buffer.from(frame.last), text]);
  }

  get isSent(): boolean {
    return this.position >= this.whole.length;
  }

  nextFrame(): Uint8Array {
    if (this.whole.length <= this.maxFrameBytes) {
      this.position = this.whole.length;
      return this.whole;
    }
    const start = this.position;
    this.position += Math.min(PART_BYTES, this.maxFrameBytes - 1);
    const kind = this.isSent ? frame.last : frame.part;
    return Buffer.concat([Buffer.from(kind), this.whole.subarray(start, this.position)]);
  }
}

export class IncomingText {
  bytes = 0;
  private readonly parts: Buffer[] = [];

  get hasBegun(): boolean {
    return this.parts.length > 0;
  }

  add(data: Uint8Array): void {
    this.bytes += data.length;
    this.parts.push(contentOf(data));
  }

  finish(data: Uint8Array): Buffer {
    const end = contentOf(data);
    return this.hasBegun ? Buffer.concat([...this.parts.splice(0), end]) : end;
  }
}

function contentOf(data: Uint8Array): Buffer {
  return Buffer.from(data.buffer, data.byteOffset + 1, data.length - 1);
}
