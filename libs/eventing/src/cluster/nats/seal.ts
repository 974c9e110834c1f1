import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { bytesOf, type Frame } from './frames.ts';

const CIPHER = 'aes-256-gcm';
export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const SEALED_INBOX = /\.(sealed-[0-9a-f]{32})\.[^.]+$/;

/**
 * Keeps a requester's calls from others who share its NATS user, and so may subscribe to its inbox. They cannot read
 * requests, so it ends each frame with a key. Replies are encrypted with that key, and the inbox is named after it,
 * so that nobody without it can add to a request or have a reply sent there.
 */
export class Seal {
  /** The last token of the inbox's subject. */
  readonly inboxName: string;

  constructor(private readonly key: Uint8Array = randomBytes(KEY_BYTES)) {
    this.inboxName = `sealed-${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
  }

  /** What a replica makes of a frame. Undefined if it is for a sealed inbox and lacks that inbox's key. */
  static admit(replySubject: string, frame: Frame): { data: Frame; seal?: Seal } | undefined {
    const inboxName = SEALED_INBOX.exec(replySubject)?.[1];
    if (inboxName === undefined) return { data: frame };
    const data = bytesOf(frame);
    const seal = new Seal(Uint8Array.from(data.subarray(-KEY_BYTES)));
    return seal.inboxName === inboxName ? { data: data.subarray(0, -KEY_BYTES), seal } : undefined;
  }

  withKey(frame: Frame): Uint8Array {
    return Buffer.concat([bytesOf(frame), this.key]);
  }

  encrypt(json: string | Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    return Buffer.concat([nonce, cipher.update(json), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined for what was not encrypted with this key. */
  decrypt(sealed: Buffer): Buffer | undefined {
    try {
      const decipher = createDecipheriv(CIPHER, this.key, sealed.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}
