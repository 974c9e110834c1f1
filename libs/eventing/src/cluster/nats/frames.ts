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

/** The most that UTF-8 makes of a UTF-16 code unit. */
const BYTES_PER_UNIT = 3;

/** Within a process it stays text, which saves encoding and decoding it. */
export type Frame = Uint8Array | string;

export function bytesOf(data: Frame): Uint8Array {
  return typeof data === 'string' ? Buffer.from(data) : data;
}

/** Undefined is the server's own empty message, which says that nobody listened. */
export function kindOf(data: Frame): string | undefined {
  if (typeof data === 'string') return data[0];
  return data[0] === undefined ? undefined : String.fromCharCode(data[0]);
}

export class OutgoingText {
  private readonly whole: Buffer | string;
  private position = 1;

  constructor(
    text: string | Uint8Array,
    private readonly maxFrameBytes: number,
  ) {
    if (typeof text !== 'string') this.whole = Buffer.concat([Buffer.from(frame.last), text]);
    else if (text.length < maxFrameBytes / BYTES_PER_UNIT - 1) this.whole = frame.last + text;
    else this.whole = Buffer.from(frame.last + text);
  }

  get isSent(): boolean {
    return this.position >= this.whole.length;
  }

  /** Starts from the beginning, also when some of it has been sent elsewhere. */
  firstFrame(): Frame {
    this.position = 1;
    return this.nextFrame();
  }

  nextFrame(): Frame {
    if (typeof this.whole === 'string' || this.whole.length <= this.maxFrameBytes) {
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

  add(data: Frame): void {
    this.bytes += data.length;
    this.parts.push(contentOf(data));
  }

  finish(data: Frame): Buffer | string {
    if (this.hasBegun) return Buffer.concat([...this.parts.splice(0), contentOf(data)]);
    return typeof data === 'string' ? data.slice(1) : contentOf(data);
  }
}

function contentOf(data: Frame): Buffer {
  if (typeof data === 'string') return Buffer.from(data.slice(1));
  return Buffer.from(data.buffer, data.byteOffset + 1, data.length - 1);
}
