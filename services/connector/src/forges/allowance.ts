import { type Connection, type ForgeType, Refusal } from '@synod/contracts';
import type { Clock } from '@synod/eventing';
import { retryAfterMs } from '../outbound/replies.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** The pull request, two kinds of checks, and the reviews. */
const CALLS_PER_POLL = 4;
/** The rest of a minute's calls is left to steps that have something to do. */
const POLLS_SHARE = 2 / 3;
/** Polls leave this share of the forge's quota to them too. */
const KEPT_BACK = 0.1;

interface Ceiling {
  of: 'calls' | 'writes';
  max: number;
  perMs: number;
}

/**
 * A little under the limits that no header announces. GitHub allows 900 points a minute, where a read is one and a
 * write five, and 80 writes a minute or 500 an hour. GitLab.com allows 2000 calls a minute.
 */
const CEILINGS: Record<ForgeType, Ceiling[]> = {
  github: [
    { of: 'calls', max: 600, perMs: MINUTE_MS },
    { of: 'writes', max: 60, perMs: MINUTE_MS },
    { of: 'writes', max: 480, perMs: HOUR_MS },
  ],
  gitlab: [{ of: 'calls', max: 1200, perMs: MINUTE_MS }],
  gitea: [],
};

function limited(waitMs: number): Refusal {
  return new Refusal('rate.limited', "The forge's rate limit is reached.", 'Wait.', {
    retry_after_ms: Math.ceil(waitMs),
  });
}

/** What one account may still ask of its forge. */
export class Allowance {
  /** With each: when the latest `max` calls under it were made, oldest first. */
  private readonly ceilings: (Ceiling & { times: number[] })[];
  private quota?: { limit: number; remaining: number; renewsAtMs: number };
  private barredUntilMs = Number.NEGATIVE_INFINITY;
  /** How many times in a row the forge has said no without saying for how long. */
  private strikes = 0;
  private nextTurnMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly clock: Clock,
    type: ForgeType,
  ) {
    this.ceilings = CEILINGS[type].map((ceiling) => ({ ...ceiling, times: [] }));
  }

  /** Counts a call, or refuses with `rate.limited`. */
  admit(isWrite: boolean): void {
    const nowMs = this.clock.monotonic();
    const ceilings = this.ceilings.filter(({ of }) => isWrite || of === 'calls');
    const freeAtMs = Math.max(
      this.barredUntilMs,
      this.quota?.remaining === 0 ? this.quota.renewsAtMs : nowMs,
      ...ceilings.map(({ times, max, perMs }) => (times.at(-max) ?? Number.NEGATIVE_INFINITY) + perMs),
    );
    if (freeAtMs > nowMs) throw limited(freeAtMs - nowMs);
    for (const { times, max } of ceilings) if (times.push(nowMs) > max) times.shift();
  }

  /** Learns from an answer, and refuses with `rate.limited` if that is what it says. */
  note(response: Response, text: string): void {
    const { status, headers } = response;
    const nowMs = this.clock.monotonic();
    const [limit, remaining, reset] = ['limit', 'remaining', 'reset'].map((name) =>
      Number(headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`) ?? Number.NaN),
    ) as [number, number, number];
    // The forge's own clock says how far off its time of renewal is.
    const renewsInMs = Math.min(
      reset * 1000 - (Date.parse(headers.get('date') ?? '') || this.clock.now()),
      HOUR_MS,
    );
    if (limit > 0 && remaining >= 0 && renewsInMs > 0)
      this.quota = { limit, remaining, renewsAtMs: nowMs + renewsInMs };

    const askedMs =
      retryAfterMs(response, this.clock) ?? (remaining === 0 && renewsInMs > 0 ? renewsInMs : undefined);
    if (status !== 429 && !(status === 403 && (askedMs !== undefined || /rate limit/i.test(text)))) {
      this.strikes = 0;
      return;
    }
    // Calls that were on their way together are one strike.
    if (askedMs === undefined && this.barredUntilMs > nowMs) throw limited(this.barredUntilMs - nowMs);
    const waitMs = Math.min(askedMs ?? MINUTE_MS * 2 ** this.strikes++, HOUR_MS);
    this.barredUntilMs = Math.max(this.barredUntilMs, nowMs + waitMs);
    throw limited(waitMs);
  }

  /** Books the next free turn for a poll, and gives the time until then. */
  takeTurn({ max_calls_per_min }: Connection): number {
    const nowMs = this.clock.monotonic();
    const perMinute = Math.min(
      max_calls_per_min ?? Number.POSITIVE_INFINITY,
      ...this.ceilings.filter(({ of }) => of === 'calls').map(({ max }) => max),
    );
    const turnMs = Math.max(nowMs, this.nextTurnMs);
    this.nextTurnMs = turnMs + (MINUTE_MS * CALLS_PER_POLL) / (perMinute * POLLS_SHARE);
    return turnMs - nowMs;
  }

  /** The time until the quota has room for polls again. */
  pollsRestMs(): number {
    if (!this.quota) return 0;
    const { limit, remaining, renewsAtMs } = this.quota;
    return remaining > limit * KEPT_BACK ? 0 : Math.max(0, renewsAtMs - this.clock.monotonic());
  }
}
