import { type Method, method, randomHex, type ServiceName } from '@synod/contracts';
import type { Bus } from './ports/bus.ts';
import { callMethod, handleMethod, type Route } from './rpc.ts';

/**
 * A job for one replica of a service. Requests with one affinity reach one replica, and that one has it. While
 * replicas come or go, two may have it for a moment.
 */
export class Duty {
  /** The service must serve it. */
  readonly route: Route;
  private readonly replica = randomHex(8);
  private readonly nameReplica: Method<null, string>;

  constructor(
    private readonly bus: Bus,
    service: ServiceName,
    private readonly job: string,
  ) {
    this.nameReplica = method(service, `name_replica_for_${job}`);
    this.route = handleMethod(this.nameReplica, async () => this.replica);
  }

  async isOurs(): Promise<boolean> {
    return (await callMethod(this.bus, this.nameReplica, null, this.job)) === this.replica;
  }
}
