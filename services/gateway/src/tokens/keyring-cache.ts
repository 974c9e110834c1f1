import { tokenStream } from '@synod/contracts';
import type { Environment, Subscription } from '@synod/eventing';
import { KEYRING_KEY, type Keyring, type Keyrings, type StoredToken } from './keyring.ts';

/** The longest that a revocation goes unnoticed when its notice is lost. Each busy organisation costs a read this often. */
export const FRESH_MS = 2000;

/** Copies of the keyrings in use, so that a call costs no read of the store. */
export class KeyringCache {
  private readonly copies = new Map<string, { tokens: Keyring; readAtMs: number }>();
  private readonly reads = new Map<string, Promise<Keyring>>();
  private readonly notices: Subscription;

  constructor(
    private readonly env: Environment,
    private readonly keyrings: Keyrings,
  ) {
    this.notices = env.bus.watch({ category: tokenStream.category }, ({ org }) => {
      this.copies.delete(org);
      this.reads.delete(org);
    });
  }

  /** A token is called unknown only by a read that began after the question, as it may be brand new. */
  async find(org: string, tokenId: string): Promise<StoredToken | undefined> {
    return (
      this.freshCopy(org)?.get(tokenId) ??
      (await this.reads.get(org))?.get(tokenId) ??
      (await this.read(org)).get(tokenId)
    );
  }

  close(): Promise<void> {
    return this.notices.close();
  }

  private freshCopy(org: string): Keyring | undefined {
    const copy = this.copies.get(org);
    return copy && this.env.clock.monotonic() - copy.readAtMs < FRESH_MS ? copy.tokens : undefined;
  }

  /** All who ask at once share one read, so a flood of wrong tokens does not become a flood of reads. */
  private read(org: string): Promise<Keyring> {
    const shared = this.reads.get(org);
    if (shared) return shared;
    const readAtMs = this.env.clock.monotonic();
    const read = this.keyrings
      .read(org, KEYRING_KEY, (tokens) => new Map(tokens))
      .then((tokens) => {
        // A notice may have outdated this read meanwhile. Made-up organisations take no room.
        if (this.reads.get(org) === read && tokens.size > 0) this.copies.set(org, { tokens, readAtMs });
        return tokens;
      })
      .finally(() => {
        if (this.reads.get(org) === read) this.reads.delete(org);
      });
    this.reads.set(org, read);
    return read;
  }
}
