import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ServiceName, serviceNames } from '@synod/contracts';
import type { IsolatedCluster } from '../servers/index.ts';
import { ServerProcess, type Variables } from './cli.ts';

export type BackingName = 'embedded' | 'cluster';

/** What another process needs to use a deployment. */
export interface DeploymentAccess {
  gatewayUrls: string[];
  processUrls: string[];
  adminToken: string;
  variables: Variables;
  logFiles: string[];
}

/** Where a deployment keeps its data: in the database if there is one. */
export interface Storage {
  dataDir: string;
  mongodbUrl?: string;
}

export interface DeploymentPlan {
  /** Left out, the deployment is one `synod dev`. */
  cluster?: IsolatedCluster;
  replicas?: number;
  /** Each replica is one `synod serve all`, which costs a fraction of a process for each service. */
  together?: boolean;
  /** With `together`, the services that have processes of their own all the same. */
  apart?: readonly ServiceName[];
  settings?: Variables;
  /** Another CLI than this checkout's, and the services that it has. */
  release?: { bin: string; services: readonly ServiceName[] };
  /** It serves a whole test run. */
  lasting?: boolean;
}

/** The built CLI, running: `synod dev`, or each service's replicas as processes of their own. */
export class Deployment {
  private readonly dir = mkdtempSync(join(tmpdir(), 'synod-'));
  private readonly adminToken = randomBytes(24).toString('hex');
  private readonly cluster?: IsolatedCluster;
  private readonly variables: Variables;
  private readonly replicas: (service: ServiceName) => ServerProcess[];

  constructor({
    cluster,
    replicas = 2,
    together,
    release,
    apart = together ? [] : (release?.services ?? serviceNames),
    settings,
    lasting,
  }: DeploymentPlan) {
    const variables = {
      // With this, the default data folder is the deployment's own.
      HOME: this.dir,
      USERPROFILE: this.dir,
      SYNOD_ADMIN_TOKEN: this.adminToken,
      SYNOD_SECRETS_DIR: join(this.dir, 'secrets'),
      ...(cluster && {
        SYNOD_OUTBOUND_ALLOW: '127.0.0.1',
        SYNOD_MONGODB_URL: cluster.mongodbUrl,
        SYNOD_NATS_URL: cluster.natsUrl,
        SYNOD_NATS_NAMESPACE: cluster.namespace,
      }),
      ...settings,
    };
    const server = (name: string, args: string[]): ServerProcess =>
      new ServerProcess({
        args,
        variables,
        lasting,
        bin: release?.bin,
        logFile: join(this.dir, `${name}.log`),
      });
    const serve = (...names: string[]): ServerProcess[] =>
      Array.from({ length: replicas }, (_, replica) => server(`${names[0]}-${replica}`, ['serve', ...names]));

    const others = apart.length > 0 ? serviceNames.filter((service) => !apart.includes(service)) : ['all'];
    const rest = release ? [] : cluster ? serve(...others) : [server('dev', ['dev'])];
    const own = new Map(cluster ? apart.map((service) => [service, serve(service)]) : []);
    this.cluster = cluster;
    this.variables = variables;
    this.replicas = (service) => own.get(service) ?? rest;
  }

  /** The processes that run a service, or all of them. On embedded, one process runs every service. */
  processes(service?: ServiceName): ServerProcess[] {
    return service ? this.replicas(service) : [...new Set(serviceNames.flatMap(this.replicas))];
  }

  get access(): DeploymentAccess {
    return {
      gatewayUrls: this.processes('gateway').map(({ url }) => url),
      processUrls: this.processes().map(({ url }) => url),
      adminToken: this.adminToken,
      variables: this.variables,
      logFiles: this.processes().map(({ command }) => command.logFile),
    };
  }

  get storage(): Storage {
    return { dataDir: join(this.dir, '.synod'), mongodbUrl: this.cluster?.mongodbUrl };
  }

  /** Starts whatever is not running. */
  async start(): Promise<void> {
    await Promise.all(this.processes().map((server) => server.start()));
  }

  async killAll(): Promise<void> {
    await Promise.all(this.processes().map((server) => server.stop('SIGKILL')));
  }

  async remove(): Promise<void> {
    await Promise.all(this.processes().map((server) => server.end()));
    rmSync(this.dir, { recursive: true, force: true });
    await this.cluster?.remove();
  }
}
