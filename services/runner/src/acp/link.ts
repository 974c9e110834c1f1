import {
  type AgentCapabilities,
  type ClientApp,
  type ClientConnection,
  client,
  type InitializeRequest,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { isJsonObject, type JsonObject, type Refusal } from '@synod/contracts';
import { LONGEST_CAUSE } from '../executors/failure.ts';
import { object } from '../executors/fields.ts';
import {
  type Child,
  childEnvironment,
  type Host,
  knownSecrets,
  Redactor,
  StartError,
  startChild,
  Tail,
} from '../process/index.ts';
import type { SubagentConfig } from './config.ts';
import { Faults } from './faults.ts';
import { framesOf, MalformedFrame } from './frames.ts';
import type { ConversationPlan } from './plan.ts';
import type { Quirks } from './presets.ts';

const DEFAULT_ANSWER_TIMEOUT_SEC = 60;

/** Files and terminals are not offered, so the agent uses its own tools and asks before it does. */
const GREETING: InitializeRequest = {
  protocolVersion: PROTOCOL_VERSION,
  clientCapabilities: { elicitation: { form: {} }, session: { configOptions: { boolean: {} } } },
};

/** A subagent whose program has been found. */
export interface Setup {
  name: string;
  command: string[];
  config: SubagentConfig;
  quirks: Quirks;
  host: Host;
}

export type AgentPlace = Pick<ConversationPlan, 'folder' | 'cell' | 'traceparent'>;

/** An agent's process and the connection to it. Whichever of the two ends takes the other with it. */
export class AgentLink {
  readonly answerMs: number;
  /** Settles when no process is left, with the fault if there was one. */
  readonly ended: Promise<Refusal | undefined>;
  /** Add handlers before the first request. */
  readonly app: ClientApp = client({ name: 'synod' });
  private readonly stderr = new Tail(LONGEST_CAUSE);
  private connection?: ClientConnection;
  /** The first reason given wins. */
  private reason?: { fault?: Refusal };

  static async start(setup: Setup, place: AgentPlace): Promise<AgentLink> {
    const { name, command, config, quirks, host } = setup;
    const env = { ...quirks.env, ...config.env };
    const environment = childEnvironment(host, {
      vendor: quirks.vendor,
      env,
      traceparent: place.traceparent,
    });
    const faults = new Faults(name, quirks);
    const confinement = place.cell?.confinement({
      isAgent: true,
      vendor: quirks.vendor,
      configured: command,
    });
    const child = await startChild({ command, folder: place.folder, environment, confinement }).catch(
      (error) => {
        throw error instanceof StartError ? faults.notStarted(error.message) : error;
      },
    );
    return new AgentLink(child, new Redactor(knownSecrets(host, environment)), faults, config);
  }

  private constructor(
    readonly child: Child,
    readonly redactor: Redactor,
    readonly faults: Faults,
    config: SubagentConfig,
  ) {
    this.answerMs = (config.answer_timeout_sec ?? DEFAULT_ANSWER_TIMEOUT_SEC) * 1000;
    this.ended = this.watch();
  }

  get isOpen(): boolean {
    return this.reason === undefined && !this.connection?.signal.aborted;
  }

  async initialize(): Promise<AgentCapabilities> {
    this.connect();
    const { protocolVersion, agentCapabilities } = await this.request('initialize', GREETING);
    if (protocolVersion === PROTOCOL_VERSION) return object(agentCapabilities);
    return this.fail(`protocol version ${JSON.stringify(protocolVersion)}, not ${PROTOCOL_VERSION}`);
  }

  /** Rejects with a `Refusal`. An agent that does not answer in time is ended. */
  async request(method: string, params: object, withinMs = this.answerMs): Promise<JsonObject> {
    const timer = setTimeout(() => this.giveUp(method, withinMs), withinMs);
    return this.requestPatiently(method, params).finally(() => clearTimeout(timer));
  }

  async requestPatiently(method: string, params: object): Promise<JsonObject> {
    try {
      const result = await this.connection?.agent.request(method, params);
      return isJsonObject(result) ? result : {};
    } catch (error) {
      if (!this.isOpen) throw (await this.ended) ?? this.faults.gone();
      if (error instanceof RequestError) throw this.faults.answered(method, error);
      return this.fail(`an answer to ${method} that cannot be read`);
    }
  }

  /** If it cannot be sent the agent is gone, which `ended` reports. */
  notify(method: string, params: object): void {
    this.connection?.agent.notify(method, params).catch(() => {});
  }

  giveUp(method: string, waitedMs: number): void {
    void this.end(this.faults.unresponsive(method, waitedMs, this.stderr.text));
  }

  /** Ends an agent that has broken the protocol, and throws the fault. */
  async fail(what: string): Promise<never> {
    throw (await this.end(this.faults.malformed(what))) ?? this.faults.gone();
  }

  end(fault?: Refusal): Promise<Refusal | undefined> {
    this.reason ??= { fault };
    this.connection?.close();
    this.child.stop();
    return this.ended;
  }

  private connect(): void {
    const connection = this.app.connect(framesOf(this.child, this.redactor));
    this.connection = connection;
    if (this.reason) connection.close();
    connection.signal.addEventListener('abort', () => {
      const { reason } = connection.signal;
      if (reason instanceof MalformedFrame) this.reason ??= { fault: this.faults.malformed(reason.message) };
      this.child.stop();
    });
  }

  private async watch(): Promise<Refusal | undefined> {
    const redacting = this.redactor.stream();
    for await (const piece of this.child.stderr.setEncoding('utf8')) this.stderr.push(redacting.push(piece));
    this.stderr.push(redacting.end());
    const exit = await this.child.ended;
    // What it sent before it died still counts.
    await this.connection?.closed;
    this.reason ??= { fault: this.faults.died(exit, this.stderr.text) };
    return this.reason.fault;
  }
}
