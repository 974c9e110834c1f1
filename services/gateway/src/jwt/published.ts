import { unavailable } from '@synod/contracts';
import { type Environment, pause } from '@synod/eventing';

/** For up to this long, a key that its issuer has withdrawn is still trusted. */
export const REREAD_AFTER_MS = 300_000;
/** Anyone can send a token that names an unknown key, so an issuer is asked no more often than this. */
const READ_GAP_MS = 1000;
export const ISSUER_TIMEOUT_MS = 5000;

/** A copy of what an issuer publishes. Nothing is read before it is needed, so a gateway starts without its issuers. */
export class Published<Content> {
  private copy: Content | undefined;
  private triedAtMs = -Infinity;
  private reading: Promise<Content> | undefined;

  constructor(
    private readonly env: Pick<Environment, 'clock' | 'log'>,
    /** The subject of a sentence, such as "The identity provider". */
    private readonly source: string,
    private readonly read: () => Promise<Content>,
  ) {}

  /** While the issuer is away, an old copy serves. */
  async current(): Promise<Content> {
    const { copy } = this;
    if (copy === undefined) return this.reread();
    return this.sinceTriedMs() < REREAD_AFTER_MS ? copy : this.reread().catch(() => copy);
  }

  /** All who ask at once share one read. Refuses with `unavailable`. */
  reread(): Promise<Content> {
    this.reading ??= this.readInTurn().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private async readInTurn(): Promise<Content> {
    const { clock, log } = this.env;
    const earlyMs = READ_GAP_MS - this.sinceTriedMs();
    if (earlyMs > 0) await pause(clock, earlyMs);
    this.triedAtMs = clock.monotonic();
    try {
      this.copy = await this.read();
      return this.copy;
    } catch (error) {
      log.warn({ err: error }, `${this.source} did not give its keys`);
      throw unavailable(`${this.source} did not give its keys; the gateway's log says why.`);
    }
  }

  private sinceTriedMs(): number {
    return this.env.clock.monotonic() - this.triedAtMs;
  }
}
