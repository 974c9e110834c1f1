import { randomBytes } from 'node:crypto';
import type { ServiceName } from '@synod/contracts';
import { type LocalServer, startNatsCluster } from '../../servers/index.ts';
import type { ServerProcess } from '../../support/cli.ts';
import { Deployment } from '../../support/deployment.ts';
import { skewOnSignal } from '../../support/skew.ts';
import { Cable } from './cable.ts';
import { MongoSet } from './mongo-set.ts';

export const SKEW_MS = 5000;

/** Three MongoDB members, three NATS servers, and two zones that each run every service. One zone reaches NATS by cables. */
export class Site {
  readonly adminToken = randomBytes(24).toString('hex');
  readonly zones: Deployment[];

  private constructor(
    readonly mongo: MongoSet,
    /** Those that have not been lost. Every zone's URL still names all three. */
    readonly nats: LocalServer[],
    readonly cables: Cable[],
  ) {
    this.zones = [this.zoneOn(nats, SKEW_MS), this.zoneOn(cables, -SKEW_MS)];
  }

  static async open(): Promise<Site> {
    // Clients that were told of the other servers would find a way around their cables.
    const [mongo, nats] = await Promise.all([
      MongoSet.start(),
      startNatsCluster({ args: ['--no_advertise'] }),
    ]);
    return new Site(mongo, nats, await Promise.all(nats.map(({ url }) => Cable.to(url))));
  }

  processes(service?: ServiceName): ServerProcess[] {
    return this.zones.flatMap((zone) => zone.processes(service));
  }

  /** Starts the services that are not running. Each gets one try, since a service waits for its servers. */
  async revive(): Promise<void> {
    await Promise.all(this.zones.map((zone) => zone.start()));
  }

  async close(): Promise<void> {
    await Promise.all(this.zones.map((zone) => zone.remove()));
    for (const cable of this.cables) cable.close();
    await Promise.all([...this.mongo.members, ...this.nats].map((server) => server.stop()));
  }

  private zoneOn(nats: { url: string }[], skewMs: number): Deployment {
    const natsUrl = nats.map(({ url }) => url).join(',');
    return new Deployment({
      cluster: { mongodbUrl: this.mongo.url, natsUrl, namespace: 'synod', remove: async () => {} },
      replicas: 1,
      settings: { SYNOD_ADMIN_TOKEN: this.adminToken, NODE_OPTIONS: skewOnSignal(skewMs) },
    });
  }
}
