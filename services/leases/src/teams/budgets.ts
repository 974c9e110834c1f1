import {
  budgetShortage,
  evolveTeams,
  MICRO_USD,
  periodOf,
  type Team,
  type TeamBudget,
  type TeamEvent,
  type TeamsByKey,
  teamSpendId,
  teamSpendView,
  teamStream,
  thresholdsReached,
  warnOfBudget,
} from '@synod/contracts';
import { callMethod, type Environment, type Service, Tracker, Turns } from '@synod/eventing';
import type { Holds } from './holds.ts';

const READ_EVERY_MS = 500;
const ROWS_AT_ONCE = 500;

interface Watched {
  org: string;
  team: Team;
  budget: TeamBudget;
  /** Undefined until it has been read. */
  spent_usd?: number;
  /** The warnings that this replica has proposed in the period that starts at `from_ms`. */
  warned: { from_ms: number; percents: Set<number> };
}

/** Keeps the holds true to the teams' settings and to what they have spent, by the sums of the usage report. */
export class Budgets {
  private readonly known = new Map<string, Team>();
  private readonly watched = new Map<string, Watched>();
  private readonly tracker: Tracker<TeamsByKey, TeamEvent>;
  private readonly reads = new Turns();
  private firstRead: Promise<void> | undefined;
  private cancelTimer: (() => void) | undefined;
  private isStopped = false;

  constructor(
    private readonly env: Environment,
    private readonly holds: Holds,
  ) {
    this.tracker = new Tracker(env, {
      name: 'leases_team',
      fold: { kind: teamStream, initial: () => new Map(), evolve: evolveTeams },
      isLive: () => true,
      changed: ({ stream, state }) => this.takeIn(stream.org, state),
      // The last known limits are safer than none.
      dropped() {},
    });
  }

  async start(): Promise<Service> {
    const tracking = await this.tracker.start();
    return {
      stop: async () => {
        this.isStopped = true;
        this.cancelTimer?.();
        await tracking.stop();
        await this.reads.settled();
      },
    };
  }

  /** Resolves once every change of settings that this replica has heard of is in the holds. */
  async settled(): Promise<void> {
    await this.tracker.settled();
    await this.firstRead;
  }

  private takeIn(org: string, teams: TeamsByKey): void {
    let hasNewBudget = false;
    for (const team of teams.values()) {
      const name = `${org}/${team.key}`;
      if (this.known.get(name) === team) continue;
      this.known.set(name, team);
      const { budget, max_leases } = team;
      if (budget) {
        const before = this.watched.get(name);
        const spent_usd = before?.budget.period === budget.period ? before.spent_usd : undefined;
        const watched = { org, team, budget, spent_usd, warned: { from_ms: 0, percents: new Set<number>() } };
        this.watched.set(name, watched);
        this.apply(watched, this.env.clock.now());
        hasNewBudget ||= spent_usd === undefined;
      } else {
        this.watched.delete(name);
        this.holds.limit(org, team.key, { max_leases });
      }
    }
    if (hasNewBudget) this.firstRead = this.refresh();
  }

  private apply({ org, team: { key, max_leases }, budget, spent_usd }: Watched, nowMs: number): void {
    const shortage =
      spent_usd === undefined
        ? `The team ${key} has a budget, and what it has spent is not known yet.`
        : budgetShortage(key, budget, spent_usd, nowMs);
    this.holds.limit(org, key, { max_leases, shortage });
  }

  /** While the store is away, the last figures stand. */
  private refresh(): Promise<void> {
    return this.reads.take('spend', async () => {
      this.cancelTimer?.();
      const all = [...this.watched.values()];
      try {
        while (all.length > 0) await this.read(all.splice(0, ROWS_AT_ONCE));
      } catch (error) {
        this.env.log.debug({ err: error }, "The teams' spend could not be read");
      }
      if (this.watched.size > 0 && !this.isStopped)
        this.cancelTimer = this.env.clock.after(READ_EVERY_MS, () => void this.refresh());
    });
  }

  private async read(batch: Watched[]): Promise<void> {
    const nowMs = this.env.clock.now();
    const idOf = ({ team, budget }: Watched): string => teamSpendId(team.key, budget.period, nowMs);
    const refs = batch.map((watched) => ({ org: watched.org, id: idOf(watched) }));
    const rows = await this.env.views.get(teamSpendView, refs);
    const spent = new Map(rows.map(({ org, id, body }) => [`${org}/${id}`, body.cost_micro_usd / MICRO_USD]));
    for (const watched of batch) {
      if (this.watched.get(`${watched.org}/${watched.team.key}`) !== watched) continue;
      watched.spent_usd = spent.get(`${watched.org}/${idOf(watched)}`) ?? 0;
      this.apply(watched, nowMs);
      this.warn(watched, watched.spent_usd, nowMs);
    }
  }

  /** Every replica proposes each warning, and the orchestrator records it once. */
  private warn(watched: Watched, spent_usd: number, nowMs: number): void {
    const { org, team, budget } = watched;
    const { from_ms } = periodOf(budget.period, nowMs);
    if (watched.warned.from_ms !== from_ms) watched.warned = { from_ms, percents: new Set() };
    const warned = watched.warned.percents;
    const percents = thresholdsReached(budget, spent_usd).filter((percent) => !warned.has(percent));
    if (percents.length === 0) return;
    for (const percent of percents) warned.add(percent);
    const warning = { org, team: team.key, budget, from_ms, spent_usd, percents };
    callMethod(this.env.bus, warnOfBudget, warning, org).catch(() => warned.clear());
  }
}
