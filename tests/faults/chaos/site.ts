import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_ORG, type ServiceName } from '@synod/contracts';
import { type LocalServer, startNatsCluster } from '../../servers/index.ts';
import type { ServerProcess, Variables } from '../../support/cli.ts';
import { Deployment } from '../../support/deployment.ts';
import { skewOnSignal } from '../../support/skew.ts';
import { hookTrigger } from '../load/triggers.ts';
import { Cable } from './cable.ts';
import { MongoSet } from './mongo-set.ts';
import { NotingRunner } from './runner.ts';

export const SKEW_MS = 5000;
export const HOOK_SECRET = 'the-secret-of-a-webhook';

/** Three MongoDB members, three NATS servers, a runner, and two zones that each run every service. One zone reaches NATS by cables. */
export class Site {
  private readonly adminToken = randomBytes(24).toString('hex');
  private readonly zones: [Deployment, Deployment];
  readonly variables: Variables;
  readonly runner: NotingRunner;

  private constructor(
    readonly mongo: MongoSet,
    /** Those that have not been lost. Every zone's URL still names all three. */
    readonly nats: LocalServer[],
    readonly cables: Cable[],
    private readonly together: boolean,
  ) {
    this.zones = [this.zoneOn(nats, SKEW_MS), this.zoneOn(cables, -SKEW_MS)];
    this.variables = this.zones[0].access.variables;
    this.runner = new NotingRunner(this.variables);
  }

  /** With `together`, a zone is one `synod serve all`. */
  static async open(together: boolean): Promise<Site> {
    // Clients that were told of the other servers would find a way around their cables.
    const [mongo, nats] = await Promise.all([
      MongoSet.start(),
      startNatsCluster({ args: ['--no_advertise'] }),
    ]);
    return new Site(mongo, nats, await Promise.all(nats.map(({ url }) => Cable.to(url))), together);
  }

  processes(service?: ServiceName): ServerProcess[] {
    return this.zones.flatMap((zone) => zone.processes(service));
  }

  /** Starts the services that are not running. Each gets one try, since a service waits for its servers. */
  async revive(): Promise<void> {
    await Promise.all(this.zones.map((zone) => zone.start()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.zones, this.runner].map((part) => part.remove()));
    for (const cable of this.cables) cable.close();
    await Promise.all([...this.mongo.members, ...this.nats].map((server) => server.stop()));
  }

  private zoneOn(nats: { url: string }[], skewMs: number): Deployment {
    const natsUrl = nats.map(({ url }) => url).join(',');
    const zone = new Deployment({
      cluster: { mongodbUrl: this.mongo.url, natsUrl, namespace: 'synod', remove: async () => {} },
      replicas: 1,
      together: this.together,
      settings: { SYNOD_ADMIN_TOKEN: this.adminToken, NODE_OPTIONS: skewOnSignal(skewMs) },
    });
    const secrets = join(zone.access.variables.SYNOD_SECRETS_DIR ?? '', DEFAULT_ORG);
    mkdirSync(secrets, { recursive: true });
    writeFileSync(join(secrets, hookTrigger.webhook.secret), HOOK_SECRET);
    return zone;
  }
}
