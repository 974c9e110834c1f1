import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import {
  applyHarness,
  createToken,
  DEFAULT_ORG,
  type HeldRole,
  type JsonObject,
  type Output,
  type ServiceName,
} from '@synod/contracts';
import { type CliResult, runCli, type ServerProcess } from './cli.ts';
import type { BackingName, Deployment, DeploymentAccess, Storage } from './deployment.ts';
import { connectMcp, type McpClient, type McpGeneration } from './mcp.ts';
import { type RunnerPlan, TestRunner } from './runner.ts';

export interface Identity {
  roles: HeldRole[];
  /** The principal. By default, one that no other client has. */
  name?: string;
  groups?: string[];
  /** By default, the suite's own. */
  org?: string;
}

export interface TestClient {
  name: string;
  token: string;
  /** Over REST, each call to the next gateway that is running. A refusal is thrown as a `Refusal`. */
  call: SynodClient['call'];
  /** A real MCP client with the same token. `query` is, for instance, `?toolsets=work`. */
  mcp(generation?: McpGeneration, query?: string): Promise<McpClient>;
}

/** A suite's handle on a running Synod. It works inside hooks and tests, not while they are being declared. */
export class Synod {
  /** The organisation that the suite works in: `default` on a private deployment. */
  org = DEFAULT_ORG;
  /** An admin of that organisation. On a private deployment it is the first admin. */
  admin!: TestClient;

  private access!: DeploymentAccess;
  private deployment?: Deployment;
  private firstAdmin!: TestClient;
  private readonly mcpClients: McpClient[] = [];
  private readonly runners: TestRunner[] = [];
  private turn = 0;
  private principals = 0;

  constructor(readonly backing: BackingName) {}

  /** The gateways: one on embedded, two on the cluster. */
  get urls(): string[] {
    return this.access.gatewayUrls;
  }

  /** Every process, for its probes and metrics. */
  get processUrls(): string[] {
    return this.access.processUrls;
  }

  get storage(): Storage {
    return this.own().storage;
  }

  /** Makes a token, and a client that holds it. */
  async client(who: HeldRole | HeldRole[] | Identity): Promise<TestClient> {
    const identity = typeof who === 'string' || Array.isArray(who) ? { roles: [who].flat() } : who;
    const name = identity.name ?? `${identity.roles[0]}-${++this.principals}`;
    const { token } = await this.firstAdmin.call(createToken, { org: this.org, ...identity, name });
    return this.withToken(token, name);
  }

  /** A client for any token, valid or not. */
  withToken(token: string, name = ''): TestClient {
    const call = (...args: Parameters<SynodClient['call']>): Promise<JsonObject> =>
      new SynodClient({ url: this.nextGateway(), token }).call(...args);
    const mcp = async (generation: McpGeneration = '2.x', query = ''): Promise<McpClient> => {
      const client = await connectMcp(generation, `${this.nextGateway()}/mcp${query}`, token);
      this.mcpClients.push(client);
      return client;
    };
    return { name, token, call: call as SynodClient['call'], mcp };
  }

  /** Starts `synod runner` in the suite's organisation: over NATS on the cluster, unless the plan says otherwise. */
  async runner(plan: RunnerPlan = {}): Promise<TestRunner> {
    const { token } = await this.client({ roles: plan.roles ?? ['runner'], org: plan.org ?? this.org });
    const { SYNOD_NATS_URL, SYNOD_NATS_NAMESPACE = '' } = this.access.variables;
    const SYNOD_URL = (!plan.overHttp && SYNOD_NATS_URL) || this.nextGateway();
    const runner = new TestRunner(plan, { SYNOD_URL, SYNOD_TOKEN: token, SYNOD_NATS_NAMESPACE });
    this.runners.push(runner);
    await runner.process.start();
    return runner;
  }

  /** Publishes a harness document, and resolves to the answer of `harness.apply`. */
  publish(document: object | string): Promise<Output<typeof applyHarness>> {
    const text = typeof document === 'string' ? document : JSON.stringify(document);
    return this.admin.call(applyHarness, { document: text });
  }

  /** Writes a secret of the suite's organisation where the connector reads it. */
  setSecret(name: string, value: string): void {
    const folder = join(this.access.variables.SYNOD_SECRETS_DIR as string, this.org);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), value);
  }

  /** Runs a command of the built CLI against this deployment, such as `['rebuild-views']`. */
  cli(args: string[]): Promise<CliResult> {
    return runCli(args, this.access.variables);
  }

  /** The replicas of a service, or every process. On embedded, one process is all of them. */
  processes(service?: ServiceName): ServerProcess[] {
    return this.own().processes(service);
  }

  /** SIGKILL for one replica of a service, or for each. */
  async kill(service: ServiceName, replica?: number): Promise<void> {
    const all = this.processes(service);
    const chosen = all.filter((_, index) => replica === undefined || index === replica % all.length);
    await Promise.all(chosen.map((server) => server.stop('SIGKILL')));
  }

  /** SIGKILL for every Synod process. MongoDB and NATS stay up. */
  killAll(): Promise<void> {
    return this.own().killAll();
  }

  /** Starts what has been killed or stopped, on the same ports and data. */
  restart(): Promise<void> {
    return this.own().start();
  }

  async attach(access: DeploymentAccess, place: { own: Deployment } | { org: string }): Promise<void> {
    this.access = access;
    this.firstAdmin = this.withToken(access.adminToken, 'admin');
    if ('own' in place) this.deployment = place.own;
    else this.org = place.org;
    this.admin = this.deployment ? this.firstAdmin : await this.client({ name: 'owner', roles: ['admin'] });
  }

  async detach(): Promise<void> {
    await Promise.all(this.mcpClients.map(({ sdk }) => sdk.close()));
    await Promise.all(this.runners.map((runner) => runner.remove()));
  }

  private own(): Deployment {
    if (!this.deployment) throw new Error('Pass { private: true } to describeOnBothBackings to do this.');
    return this.deployment;
  }

  private nextGateway(): string {
    const running = this.deployment?.processes('gateway').filter(({ pid }) => pid !== undefined);
    const urls = running?.length ? running.map(({ url }) => url) : this.urls;
    return urls[this.turn++ % urls.length] as string;
  }
}
