import { forgeTypes, isRefusal, POLL_PATIENCE_MS, type Polled, type Watch } from '@synod/contracts';
import type { Clock } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import { resultOf } from '../calls/step-calls.ts';
import type { Connections } from '../connections/connections.ts';
import type { Line } from '../connections/line.ts';
import { ForgeError } from './adapters/forge.ts';
import { failureOf } from './failures.ts';
import { type Forges, ownerOf } from './forges.ts';
import { look } from './sighting.ts';

const DEFAULT_POLL_SEC = 30;
/** The time between two polls is this share of the time for which nothing has happened, within its bounds. */
const QUIET_SHARE = 1 / 10;
const SLOWEST_TIMES = 20;
/** How long a hint at a conflict must last. */
const CLASH_MS = 5000;

/** Only when to poll is kept here, so a replica that starts with none of it reports the same. */
interface Watched {
  dueMs: number;
  /** `dueMs` is a turn that it has booked. */
  hasTurn: boolean;
  pollMs: number;
  activity?: string;
  activeMs: number;
  clash?: { head_sha: string; sinceMs: number };
  strangers: Set<string>;
}

/** Polls pull requests for the steps that wait on them. A step asks again and again, and this decides when to look. */
export class Watches {
  private readonly watched = new LRUCache<string, Watched>({ max: 100_000 });

  constructor(
    private readonly clock: Clock,
    private readonly connections: Connections,
    private readonly forges: Forges,
  ) {}

  async poll(watch: Watch): Promise<Polled> {
    const { org, connection, user, repository, number } = watch;
    const nowMs = this.clock.monotonic();
    const key = `${org}/${watch.watch_id}`;
    const watched = this.watched.get(key) ?? {
      dueMs: nowMs,
      hasTurn: false,
      pollMs: DEFAULT_POLL_SEC * 1000,
      activeMs: nowMs - watch.waited_ms,
      strangers: new Set<string>(),
    };
    this.watched.set(key, watched);
    if (nowMs < watched.dueMs) return { again_in_ms: Math.ceil(watched.dueMs - nowMs) };

    let line: Line | undefined;
    try {
      // A span for each poll would bury the run's trace.
      line = await this.connections.open(org, connection, { types: forgeTypes, user });
      watched.pollMs = (line.connection.poll_sec ?? DEFAULT_POLL_SEC) * 1000;
      const waitMs = this.untilTurn(line, watch, watched);
      if (waitMs > 0) return this.after(watched, waitMs);
      return await this.look(line, watch, watched);
    } catch (error) {
      if (isRefusal(error, 'rate.limited')) return this.after(watched, Number(error.details?.retry_after_ms));
      const hindered = (problem: string): Polled => ({
        ...this.after(watched, this.gapOf(watched)),
        problem,
      });
      if (error instanceof ForgeError && line) {
        const failure = failureOf(error, line, `${repository}#${number}`);
        return failure.code === 'forge.not_found' ? { failure } : hindered(failure.message);
      }
      if (!isRefusal(error)) throw error;
      const result = resultOf(error);
      const isFinal = result.result === 'refused' && error.code !== 'secret.missing';
      return isFinal ? { failure: result.failure } : hindered(`${error.message} ${error.hint}`);
    }
  }

  private untilTurn(line: Line, { repository }: Watch, watched: Watched): number {
    const allowance = this.forges.allowanceOf(line, ownerOf(repository));
    const restMs = allowance.pollsRestMs();
    const turnMs = restMs > 0 || watched.hasTurn ? 0 : allowance.takeTurn(line.connection);
    watched.hasTurn = turnMs > 0;
    return restMs || turnMs;
  }

  private async look(line: Line, watch: Watch, watched: Watched): Promise<Polled> {
    const forge = await this.forges.open(line, ownerOf(watch.repository), POLL_PATIENCE_MS);
    const { clash, strangers } = watched;
    const hasClashed = (head_sha: string): boolean =>
      clash?.head_sha === head_sha && this.clock.monotonic() - clash.sinceMs >= CLASH_MS;
    const { sighting, activity, mayClash } = await look(forge, watch, { hasClashed, strangers });
    const nowMs = this.clock.monotonic();
    // It stays due, in case this answer is lost.
    if (sighting?.ending) return { sighting, again_in_ms: 0 };
    if (watched.activity !== undefined && watched.activity !== activity) watched.activeMs = nowMs;
    watched.activity = activity;
    if (!mayClash || !sighting) watched.clash = undefined;
    else if (clash?.head_sha !== sighting.head_sha)
      watched.clash = { head_sha: sighting.head_sha, sinceMs: nowMs };
    return { ...this.after(watched, mayClash ? watched.pollMs : this.gapOf(watched)), sighting };
  }

  private gapOf({ pollMs, activeMs }: Watched): number {
    const quietMs = this.clock.monotonic() - activeMs;
    return Math.min(Math.max(quietMs * QUIET_SHARE, pollMs), pollMs * SLOWEST_TIMES);
  }

  private after(watched: Watched, waitMs: number): { again_in_ms: number } {
    watched.dueMs = this.clock.monotonic() + waitMs;
    return { again_in_ms: Math.ceil(waitMs) };
  }
}
