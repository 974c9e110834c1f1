import { startBuilder } from '@synod/builder';
import { startConnector } from '@synod/connector';
import { relayCall, type ServiceName, serviceNames, triggerPrincipal } from '@synod/contracts';
import { type Commit, callMethod, type Environment, pause } from '@synod/eventing';
import { startGateway } from '@synod/gateway';
import { startLeases } from '@synod/leases';
import { startOrchestrator } from '@synod/orchestrator';
import { rebuildViews, startProjector } from '@synod/projector';
import { createMetrics, type Logger } from '@synod/telemetry';
import type { Random } from '../random.ts';
import type { Subject } from '../trial/subject.ts';
import { Database } from './database.ts';
import { Host } from './host.ts';
import { Network } from './network.ts';
import type { Scheduler } from './scheduler.ts';
import { Weather } from './weather.ts';

const REPLICAS = 2;
const ADMIN_TOKEN = 'the-simulated-admin-token';
const CLIENT_TIMEOUT_MS = 20_000;
const LONGEST_FAULT_MS = 8000;

const starters: Record<ServiceName, (env: Environment) => Promise<unknown>> = {
  gateway: (env) => startGateway(env, { adminToken: ADMIN_TOKEN, maxWaitMs: 50_000, version: 'simulated' }),
  builder: startBuilder,
  orchestrator: startOrchestrator,
  leases: startLeases,
  projector: startProjector,
  connector: startConnector,
};

interface Slot {
  service: ServiceName;
  host?: Host;
}

/** The real services, two of each, on a simulated clock, bus and database. */
export class SimulatedCluster implements Subject {
  readonly adminToken = ADMIN_TOKEN;
  readonly maxSkewMs: number;
  readonly patienceMs: number;
  private readonly weather: Weather;
  private readonly network: Network;
  private readonly database: Database;
  private readonly outside: Environment;
  private readonly slots: Slot[] = serviceNames.flatMap((service) =>
    Array.from({ length: REPLICAS }, () => ({ service })),
  );

  constructor(
    readonly clock: Scheduler,
    readonly random: Random,
    private readonly stormMs: number,
    private readonly log: Logger,
  ) {
    this.maxSkewMs = random.pick([0, 200, 5000]);
    // What kept failing is tried again at gaps that have doubled throughout the storm.
    this.patienceMs = 2 * (stormMs + LONGEST_FAULT_MS);
    this.weather = new Weather(random);
    this.network = new Network(random, this.weather);
    this.database = new Database(clock, random, this.weather);
    this.outside = this.environmentOf(new Host(clock), log);
  }

  async start(): Promise<void> {
    await Promise.all(this.slots.map((slot) => this.boot(slot)));
  }

  call(token: string, operation: string, args: object): Promise<unknown> {
    const anyGateway = String(this.random.between(0, 99));
    return callMethod(this.outside.bus, relayCall, { token, operation, args }, anyGateway, CLIENT_TIMEOUT_MS);
  }

  async harm(): Promise<void> {
    const { clock, random } = this;
    this.weather.isStormy = true;
    for (const untilMs = clock.now() + this.stormMs; clock.now() < untilMs; ) {
      await pause(clock, random.between(0, 4000));
      this.strike(random.pick(this.slots), random.between(0, LONGEST_FAULT_MS));
    }
    this.weather.isStormy = false;
    await pause(clock, LONGEST_FAULT_MS);
  }

  async rebuildViews(): Promise<void> {
    await rebuildViews(this.outside);
  }

  async placesWith(text: string): Promise<string[]> {
    return this.database.placesWith(text);
  }

  private strike(slot: Slot, forMs: number): void {
    const fault = this.random.between(1, 20);
    if (fault <= 10) this.crash(slot, forMs / 2);
    else if (fault <= 14) slot.host?.freeze(forMs);
    else if (fault <= 17) slot.host?.cutOff(forMs);
    else if (fault <= 19) this.database.goDown(forMs / 2);
    else for (const each of this.slots) this.crash(each, this.random.between(0, forMs / 2));
  }

  /** Chance alone seldom ends a process in the moment between the two halves of an effect. */
  private ambush(host: Host, { category, events, actor }: Commit): void {
    if (!this.weather.isStormy) return;
    const has = (wanted: string): boolean => events.some(({ type }) => type === wanted);
    const isRare = category === 'board' || has('SessionDeleted');
    const isCommon =
      has('Erased') || (category === 'run' && actor.principal.startsWith(triggerPrincipal('')));
    const slot = (isRare || isCommon) && this.slots.find((each) => each.host === host);
    if (slot && this.random.chance(isRare ? 0.4 : 0.05)) this.crash(slot, this.random.between(0, 500));
  }

  private crash(slot: Slot, downMs: number): void {
    if (!slot.host) return;
    slot.host.kill();
    slot.host = undefined;
    this.clock.after(downMs, () => void this.boot(slot));
  }

  /** A start that fails ends the process, which is then started again. */
  private async boot(slot: Slot): Promise<void> {
    slot.host = new Host(this.clock, this.random.between(-this.maxSkewMs, this.maxSkewMs));
    const env = this.environmentOf(slot.host, this.log.child({ service: slot.service }));
    await starters[slot.service](env).catch(() => this.crash(slot, 500));
  }

  private environmentOf(host: Host, log: Logger): Environment {
    const bus = this.network.busOf(host);
    return {
      ...this.database.storesOf(host, (commit) => this.ambush(host, commit)),
      bus,
      clock: host,
      log,
      metrics: createMetrics(),
    };
  }
}
