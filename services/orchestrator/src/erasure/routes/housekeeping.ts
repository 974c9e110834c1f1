import {
  erasureMethods,
  ledgerMethods,
  type RetainedCategory,
  type Retention,
  retainedCategories,
  retentionStream,
} from '@synod/contracts';
import { callMethod, handleMethod, type Route, repeat, type Service, Turns } from '@synod/eventing';
import pLimit from 'p-limit';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunStream } from '../../runs/engine/aggregate.ts';
import type { SessionStream } from '../../sessions/state/stream.ts';
import type { TaskStream } from '../../tasks/state.ts';
import { hasLiveRun } from '../../triggers/schedules.ts';
import type { FiringState } from '../../triggers/triggers.ts';
import { DAY_MS, keptForMs, RETENTION_KEY, retentionOf, shortestKeptMs } from '../retention.ts';
import { obstacleToErasing } from './erasables.ts';
import { collectStrayBlobs } from './stray-blobs.ts';

const ROUND_GAP_MS = 3_600_000;
const ASK_GAP_MS = 60_000;
const ERASURES_AT_ONCE = 8;
/** Requests with one affinity reach one replica, so only that one keeps house. A second would do no harm. */
const AFFINITY = 'housekeeping';

/** When each kind of thing ended, by its stream. A row may lag, and a run or a session can be taken up again. */
const endOf = {
  run: ({ run }: RunStream) => (run && !obstacleToErasing(run) ? run.status_since_ms : undefined),
  task: ({ task }: TaskStream) => (task?.summary.ended_at ? Date.parse(task.summary.ended_at) : undefined),
  session: ({ session }: SessionStream) => (session?.closed ? session.listing.last_at_ms : undefined),
  firing: ({ fired, effects }: FiringState) =>
    fired && effects.size === 0 ? Date.parse(fired.firing.at) : undefined,
} satisfies Record<RetainedCategory, (state: never) => number | undefined>;

/** Failing is no matter: the next round comes by itself. */
export async function askForHousekeeping({ env }: Orchestrator, org?: string): Promise<void> {
  await callMethod(env.bus, erasureMethods.keepHouse, { org }, AFFINITY).catch(() => {});
}

/** Erases what has grown too old, and gives back the room of what nothing needs. Every step may be repeated. */
export class Housekeeping {
  private readonly turns = new Turns();
  /** The organisations whose turn has not begun yet. Undefined stands for a whole round. */
  private readonly queued = new Set<string | undefined>();
  private lastRoundAtMs = Number.NEGATIVE_INFINITY;
  private isStopping = false;

  readonly route: Route = handleMethod(erasureMethods.keepHouse, async ({ org, is_awaited }) => {
    if (!this.queued.has(org)) {
      this.queued.add(org);
      void this.turns.take('', async () => {
        this.queued.delete(org);
        await (org === undefined ? this.roundIfDue() : this.attempt('retention', () => this.retain(org)));
      });
    }
    if (is_awaited) await this.turns.settled();
    return {};
  });

  constructor(private readonly orchestrator: Orchestrator) {}

  start(): Service {
    const stopAsking = repeat(this.orchestrator.env.clock, ASK_GAP_MS, () =>
      askForHousekeeping(this.orchestrator),
    );
    return {
      stop: async () => {
        this.isStopping = true;
        await stopAsking();
        await this.turns.settled();
      },
    };
  }

  private async roundIfDue(): Promise<void> {
    const { env, eraser } = this.orchestrator;
    if (Math.abs(env.clock.now() - this.lastRoundAtMs) < ROUND_GAP_MS) return;
    this.lastRoundAtMs = env.clock.now();
    await this.attempt('retention', async () => {
      for (const org of await this.organisations()) await this.attempt('retention', () => this.retain(org));
    });
    await this.attempt('tombstones', () => eraser.forget());
    await this.attempt('blobs', () => collectStrayBlobs(this.orchestrator, () => this.isStopping));
    await this.attempt('scrub', () => env.events.scrub());
  }

  private async attempt(step: string, act: () => Promise<void>): Promise<void> {
    if (this.isStopping) return;
    await act().catch((error) =>
      this.orchestrator.env.log.warn(
        { err: error, step },
        'A step of housekeeping failed, and will be repeated',
      ),
    );
  }

  private async organisations(): Promise<Set<string>> {
    const orgs = new Set<string>();
    for (let cursor: string | undefined; ; ) {
      const scan = await this.orchestrator.env.events.scan(retentionStream.category, cursor);
      for (const { org } of scan.heads) orgs.add(org);
      if (!scan.more) return orgs;
      cursor = scan.cursor;
    }
  }

  private async retain(org: string): Promise<void> {
    const { bus, clock } = this.orchestrator.env;
    for (const category of retainedCategories) await this.eraseOld(org, category);
    const { audit_days } = await this.retentionOf(org);
    if (audit_days !== null)
      await callMethod(bus, ledgerMethods.trim, { org, before_ms: clock.now() - audit_days * DAY_MS }, org);
  }

  private async eraseOld(org: string, category: RetainedCategory): Promise<void> {
    const { env, eraser } = this.orchestrator;
    const listed = await this.retentionOf(org);
    const before_ms = env.clock.now() - shortestKeptMs(listed, category);
    for (let cursor: string | undefined; Number.isFinite(before_ms) && !this.isStopping; ) {
      const page = await callMethod(
        env.bus,
        erasureMethods.listEnded,
        { org, category, before_ms, cursor },
        org,
      );
      const old = page.ended.filter(
        ({ team, ended_at_ms }) => env.clock.now() - ended_at_ms > keptForMs(listed, category, team),
      );
      await pLimit(ERASURES_AT_ONCE).map(old, ({ key, team }) =>
        this.attempt('retention', async () => {
          // Read again for each, so that correcting a period that was set too short stops the loss at once.
          const keptMs = keptForMs(await this.retentionOf(org), category, team);
          if (category === 'firing' && (await hasLiveRun(this.orchestrator, org, key))) return;
          const stream = { org, category, key };
          await eraser.begin(stream, false, (state: never) => {
            const endedAtMs = endOf[category](state);
            return endedAtMs !== undefined && env.clock.now() - endedAtMs > keptMs ? {} : undefined;
          });
          await eraser.finish(stream);
        }),
      );
      if (page.next_cursor === null) return;
      cursor = page.next_cursor;
    }
  }

  private retentionOf(org: string): Promise<Retention> {
    return this.orchestrator.retention.read(org, RETENTION_KEY, retentionOf);
  }
}
