import {
  isRefusal,
  type JsonObject,
  type Reach,
  Refusal,
  type Remit,
  type RunnerProfile,
  type RunnerQuery,
  reaches,
  sendQuery,
  tryParse,
  unreadableAnswer,
} from '@synod/contracts';
import { callMethod, type Environment, fromStore, type View } from '@synod/eventing';
import { type Remitted, runnerSeenBy, runnersServing } from './sight.ts';

/** A runner that has gone silent is shown as offline for this long. */
const KEEP_PAST_EXPIRY_MS = 24 * 3600_000;
const PAGE = 500;
const QUERY_TIMEOUT_MS = 3000;
/** The lease manager's own refusal says more than a timeout on the way to it. */
const TRANSIT_MS = 2000;

export interface Registration extends Remitted {
  seen_at_ms: number;
  until_ms: number;
}

const registrations: View<Registration> = { name: 'runners', filters: [] };

/** Who is there is renewed every few seconds, like a lease, so it is kept in rows and not in events. */
export class Runners {
  constructor(private readonly env: Environment) {}

  async register(org: string, runner: RunnerProfile, remit: Remit): Promise<void> {
    const seen_at_ms = this.env.clock.now();
    if (await this.isAnothers({ org, teams: remit.teams }, runner.runner_id)) {
      throw new Refusal(
        'auth.forbidden',
        'A runner with this id is live, under a token for other teams.',
        'Stop that runner first, or give this one another name.',
      );
    }
    const until_ms = seen_at_ms + runner.lease_sec * 1000;
    const row = {
      org,
      id: runner.runner_id,
      version: seen_at_ms,
      sort: Buffer.from(runner.runner_id).toString('hex'),
      body: { runner, remit, seen_at_ms, until_ms },
      discard_after_ms: until_ms + KEEP_PAST_EXPIRY_MS,
    };
    return fromStore(this.env.log, this.env.views.put(registrations, [row]));
  }

  async deregister(reach: Reach, id: string): Promise<void> {
    if (await this.isAnothers(reach, id)) return;
    await fromStore(this.env.log, this.env.views.remove(registrations, [{ org: reach.org, id }]));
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

  /** The live runners that may do a team's tasks and sessions. */
  async serving(org: string, team: string | undefined): Promise<RunnerProfile[]> {
    return runnersServing((await this.roll(org)).live, { team });
  }

  async seenBy(reach: Reach): Promise<RunnerProfile[]> {
    return (await this.roll(reach.org)).live.flatMap((each) => runnerSeenBy(reach, each) ?? []);
  }

  /** Throws the runner's refusal, or `runner.unavailable` if it is silent. */
  async ask<Request extends JsonObject, Reply>(
    org: string,
    { runner_id, name }: Pick<RunnerProfile, 'runner_id' | 'name'>,
    query: RunnerQuery<Request, Reply>,
    request: Request,
    timeout_ms: number = QUERY_TIMEOUT_MS,
  ): Promise<Reply> {
    const teams = (await this.find(org, runner_id))?.remit?.teams;
    const letter = { org, teams, runner_id, name: query.name, request, timeout_ms };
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

  private async find(org: string, id: string): Promise<Registration | undefined> {
    const [row] = await fromStore(this.env.log, this.env.views.get(registrations, [{ org, id }]));
    return row?.body;
  }

  /** Whether a live runner has this id and serves a team that is out of reach. */
  private async isAnothers(reach: Reach, id: string): Promise<boolean> {
    const known = reach.teams && (await this.find(reach.org, id));
    if (!known || known.until_ms <= this.env.clock.now()) return false;
    return !known.remit?.teams?.every((team) => reaches(reach, team));
  }
}

/** For `catch`: a runner's silence becomes undefined. */
export function ifSilent(error: unknown): undefined {
  if (isRefusal(error, 'runner.unavailable')) return undefined;
  throw error;
}
