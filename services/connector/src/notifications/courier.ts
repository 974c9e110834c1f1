import { subscriptionStream } from '@synod/contracts';
import { checkOrRest, Duty, isOutage, type Service } from '@synod/eventing';
import { Lane, type LaneParts } from './lane.ts';
import { sources } from './sources.ts';

/** News of deliveries may be lost, so every organisation is looked at this often. */
const TURNS_PER_ROUND = 30;
const AFTER_FAULT_MS = 1000;
const TOPIC = 'deliveries';

interface Driven {
  /** Has it look for deliveries now, or as soon as it has finished those in hand. */
  nudge(): void;
  done: Promise<void>;
}

/** Keeps a lane going for each subscription that has deliveries waiting, on one replica at a time. */
export class Courier {
  readonly duty: Duty;
  private readonly lanes = new Map<string, Driven>();
  private readonly orgs = new Set<string>();
  private cursor: string | undefined;
  private isOnDuty = false;
  private isStopped = false;
  private turns = 0;

  constructor(private readonly parts: LaneParts) {
    this.duty = new Duty(parts.env.bus, 'connector', TOPIC);
  }

  /** Tells the replica on duty that an organisation has new deliveries. */
  tell(org: string): void {
    this.parts.env.bus.broadcast(TOPIC, org);
  }

  start(): Service {
    const { env } = this.parts;
    const { bus, metrics } = env;
    // An alert sees a counter's first rise only if it has seen the 0.
    for (const result of ['delivered', 'retried', 'failed']) metrics.deliveries.inc({ result }, 0);
    const hearing = bus.hear(TOPIC, (org) => void this.wake(org).catch((error) => this.note(error)));
    const categories = sources.map(({ kind }) => kind.category);
    const turns = checkOrRest(env, categories, async () => {
      await this.turn().catch((error) => this.note(error));
      return this.lanes.size > 0 ? 'found' : 'nothing';
    });
    return {
      stop: async () => {
        this.isStopped = true;
        this.standDown();
        await Promise.all([
          hearing.close(),
          turns.stop(),
          ...[...this.lanes.values()].map(({ done }) => done),
        ]);
      },
    };
  }

  private async turn(): Promise<void> {
    const { events } = this.parts.env;
    if (!(await this.duty.isOurs()) || this.isStopped) return this.standDown();
    this.isOnDuty = true;
    if (this.turns % TURNS_PER_ROUND === 0) {
      for (let more = true; more; ) {
        const scan = await events.scan(subscriptionStream.category, this.cursor);
        for (const { org } of scan.heads) this.orgs.add(org);
        this.cursor = scan.cursor;
        more = scan.more;
      }
      for (const org of this.orgs) await this.wake(org);
    }
    this.turns++;
  }

  private standDown(): void {
    this.isOnDuty = false;
    this.turns = 0;
    for (const { nudge } of this.lanes.values()) nudge();
  }

  private async wake(org: string): Promise<void> {
    if (!this.isOnDuty) return;
    for (const { id } of await this.parts.subscriptions.all(org)) {
      const name = `${org}/${id}`;
      const driven = this.lanes.get(name);
      if (driven) driven.nudge();
      else if (this.isOnDuty) this.lanes.set(name, this.drive(name, new Lane(this.parts, org, id)));
    }
  }

  private drive(name: string, lane: Lane): Driven {
    const { clock } = this.parts.env;
    let nudge = (): void => {};
    const run = async (): Promise<void> => {
      do {
        let isNudged = false;
        nudge = () => {
          isNudged = true;
        };
        const waitMs = await lane.advance().catch((error) => this.note(error) ?? AFTER_FAULT_MS);
        if (isNudged || waitMs === 0) continue;
        if (waitMs === null) break;
        await new Promise<void>((resolve) => {
          const cancel = clock.after(waitMs, resolve);
          nudge = () => {
            cancel();
            resolve();
          };
        });
      } while (this.isOnDuty);
      this.lanes.delete(name);
    };
    return { nudge: () => nudge(), done: run() };
  }

  /** The next turn tries again. An outage is logged where it is met. */
  private note(error: unknown): undefined {
    if (!isOutage(error))
      this.parts.env.log.warn({ err: error }, 'Notifications could not be sent, and will be tried again');
  }
}
