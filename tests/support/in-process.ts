import { startBuilder } from '@synod/builder';
import type { SynodClient } from '@synod/client';
import { erasureMethods, type Operation, relayCall } from '@synod/contracts';
import {
  type Backing,
  type Clock,
  callMethod,
  type Environment,
  type Service,
  systemClock,
} from '@synod/eventing';
import { startGateway } from '@synod/gateway';
import { startLeases } from '@synod/leases';
import { startOrchestrator } from '@synod/orchestrator';
import { startProjector } from '@synod/projector';
import { createMetrics, type Logger } from '@synod/telemetry';

export const DAY_MS = 86_400_000;
const ADMIN_TOKEN = 'the-admin-token-of-this-very-process';
const CALL_TIMEOUT_MS = 60_000;

/** The services inside this process, for what takes days: their wall clock can be set forward. */
export class InProcess {
  private aheadMs = 0;
  private readonly services: Service[] = [];
  readonly clock: Clock = { ...systemClock, now: () => Date.now() + this.aheadMs };
  readonly env: Environment;

  /** As the first admin. */
  readonly call = ((op: Operation | string, args: object = {}) => {
    const request = { token: ADMIN_TOKEN, operation: typeof op === 'string' ? op : op.name, args };
    return callMethod(this.env.bus, relayCall, request, '', CALL_TIMEOUT_MS);
  }) as SynodClient['call'];

  constructor(backing: Backing, log: Logger) {
    this.env = { ...backing, clock: this.clock, log, metrics: createMetrics() };
  }

  /** `ofOrchestrator` takes the place of its ports. */
  async start(ofOrchestrator: Partial<Environment> = {}): Promise<this> {
    const { env, services } = this;
    services.push(await startBuilder(env), await startOrchestrator({ ...env, ...ofOrchestrator }));
    services.push(await startProjector(env), await startLeases(env));
    services.push(
      await startGateway(env, { adminToken: ADMIN_TOKEN, maxWaitMs: 50_000, version: 'in-process' }),
    );
    return this;
  }

  /** Sets the clock forward, and resolves once the housekeeping that is then due is done. */
  async pass(ms: number): Promise<void> {
    this.aheadMs += ms;
    await callMethod(this.env.bus, erasureMethods.keepHouse, { is_awaited: true }, '', CALL_TIMEOUT_MS);
  }

  async stop(): Promise<void> {
    for (const service of this.services.splice(0).reverse()) await service.stop();
  }
}
