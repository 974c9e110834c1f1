import {
  isRefusal,
  type JsonObject,
  Refusal,
  type RunnerProfile,
  type RunnerQuery,
  sendQuery,
  tryParse,
  unreadableAnswer,
} from '@synod/contracts';
import { callMethod, type Environment, fromStore, type View } from '@synod/eventing';

/** A runner that has gone silent is shown as offline for this long. */
const KEEP_PAST_EXPIRY_MS = 24 * 3600_000;
const PAGE = 500;
const QUERY_TIMEOUT_MS = 3000;
/** The lease manager's own refusal says more than a timeout on the way to it. */
const TRANSIT_MS = 2000;

export interface Registration {
  runner: RunnerProfile;
  seen_at_ms: number;
  until_ms: number;
}

const registrations: View<Registration> = { name: 'runners', filters: [] };

/** Who is there is renewed every few seconds, like a lease, so it is kept in rows and not in events. */
export class Runners {
  constructor(private readonly env: Environment) {}

  register(org: string, runner: RunnerProfile): Promise<void> {
    const seen_at_ms = this.env.clock.now();
    const until_ms = seen_at_ms + runner.lease_sec * 1000;
    const row = {
      org,
      id: runner.runner_id,
      version: seen_at_ms,
      sort: Buffer.from(runner.runner_id).toString('hex'),
      body: { runner, seen_at_ms, until_ms },
      discard_after_ms: until_ms + KEEP_PAST_EXPIRY_MS,
    };
    return fromStore(this.env.log, this.env.views.put(registrations, [row]));
  }

  deregister(org: string, id: string): Promise<void> {
    return fromStore(this.env.log, this.env.views.remove(registrations, [{ org, id }]));
  }

  /** The live by name, and the silent from the latest on. One that is back under its name is not silent. */
  async roll(org: string): Promise<{ live: Registration[]; silent: Registration[] }> {
    const all: Registration[] = [];
    for (let after: string | undefined; ; ) {
      const rows = await fromStore(
        this.env.log,
        this.env.views.list(registrations, { org, after, limit: PAGE }),
      );
      all.push(...rows.map(({ body }) => body));
      after = rows[PAGE - 1]?.sort;
      if (after === undefined) break;
    }
    const nowMs = this.env.clock.now();
    const live = all
      .filter(({ until_ms }) => until_ms > nowMs)
      .sort((a, b) => a.runner.name.localeCompare(b.runner.name));
    const names = new Set(live.map(({ runner }) => runner.name));
    const silent = all
      .filter(({ runner, until_ms }) => !names.has(runner.name) && until_ms + KEEP_PAST_EXPIRY_MS > nowMs)
      .sort((a, b) => b.seen_at_ms - a.seen_at_ms);
    return { live, silent };
  }

  async live(org: string): Promise<Registration[]> {
    return (await this.roll(org)).live;
  }

  async profiles(org: string): Promise<RunnerProfile[]> {
    return (await this.live(org)).map(({ runner }) => runner);
  }

  /** Throws the runner's refusal, or `runner.unavailable` if it is silent. */
  async ask<Request extends JsonObject, Reply>(
    org: string,
    { runner_id, name }: Pick<RunnerProfile, 'runner_id' | 'name'>,
    query: RunnerQuery<Request, Reply>,
    request: Request,
    timeout_ms: number = QUERY_TIMEOUT_MS,
  ): Promise<Reply> {
    const letter = { org, runner_id, name: query.name, request, timeout_ms };
    try {
      const reply = await callMethod(this.env.bus, sendQuery, letter, org, timeout_ms + TRANSIT_MS);
      const read = tryParse(query.reply, reply);
      if (read.success) return read.data;
      throw unreadableAnswer();
    } catch (error) {
      if (!isRefusal(error, 'runner.unavailable')) throw error;
      throw new Refusal(error.code, `${error.message} Its name is ${name}.`, error.hint, { runner: name });
    }
  }
}

/** For `catch`: a runner's silence becomes undefined. */
export function ifSilent(error: unknown): undefined {
  if (isRefusal(error, 'runner.unavailable')) return undefined;
  throw error;
}
