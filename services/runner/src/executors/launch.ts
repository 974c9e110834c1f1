import {
  type Confinement,
  childEnvironment,
  type Exit,
  type Host,
  knownSecrets,
  Redactor,
  runToEnd,
  StartError,
  Tail,
  type Variables,
  type Vendor,
} from '../process/index.ts';
import { type ExecutorConfig, modelId } from './config.ts';
import type { ExecutorResult, ExecutorRun, OutputChannel, RiskFlag } from './executor.ts';
import { LONGEST_CAUSE } from './failure.ts';
import type { McpServer } from './mcp-servers.ts';
import { pickMcpServers } from './mcp-servers.ts';
import type { PriceTable } from './prices.ts';

/** What an executor is made from. */
export interface ExecutorSetup {
  name: string;
  path: string;
  config: ExecutorConfig;
  host: Host;
  prices: PriceTable;
}

interface LaunchPlan {
  args: readonly string[];
  input: string;
  /** Gets stdout as it was printed, after the sink has had it redacted. */
  onStdout(text: string): void | Promise<void>;
  /** Ends the process without marking the run as stopped. */
  dismiss?: AbortSignal;
}

/** One run's process, with its environment and its redacted channels. */
export class Launch {
  readonly redactor: Redactor;
  /** The end of stderr, redacted. */
  readonly lastWords = new Tail(LONGEST_CAUSE);
  private readonly environment: Variables;
  private readonly confinement: Confinement | undefined;
  private readonly streams;

  constructor(
    private readonly setup: ExecutorSetup,
    private readonly run: ExecutorRun,
    {
      vendor,
      env,
      scratch,
      servers,
    }: { vendor?: Vendor; env?: Variables; scratch: string; servers: McpServer[] },
  ) {
    const { host, config } = setup;
    const { traceparent } = run;
    this.environment = childEnvironment(host, { vendor, env: { ...env, ...config.env }, traceparent });
    this.confinement = run.cell?.confinement({
      isAgent: true,
      vendor,
      scratch,
      configured: [setup.path, ...[config, ...servers].flatMap(({ command }) => command ?? [])],
      servers: servers.flatMap(({ url }) => url ?? []),
    });
    const redactor = new Redactor(knownSecrets(host, this.environment));
    this.redactor = redactor;
    this.streams = { stdout: redactor.stream(), stderr: redactor.stream(), executor_log: redactor.stream() };
  }

  toEnd({ args, input, onStdout, dismiss }: LaunchPlan): Promise<Exit> {
    const { folder, stop, kill } = this.run;
    return runToEnd({
      command: [this.setup.path, ...args],
      folder,
      environment: this.environment,
      confinement: this.confinement,
      input,
      stop: AbortSignal.any([stop, dismiss].filter((signal) => signal !== undefined)),
      kill,
      onStdout: async (text) => {
        await this.write('stdout', text);
        await onStdout(text);
      },
      onStderr: (text) => this.write('stderr', text),
    });
  }

  write(channel: OutputChannel, text: string): Promise<void> {
    return this.send(channel, this.streams[channel].push(text));
  }

  /** Sends what was held back as the possible start of a secret. */
  async flush(): Promise<void> {
    for (const channel of ['stdout', 'stderr', 'executor_log'] as const) {
      await this.send(channel, this.streams[channel].end());
    }
  }

  private async send(channel: OutputChannel, text: string): Promise<void> {
    if (channel === 'stderr') this.lastWords.push(text);
    if (text !== '') await this.run.sink(channel, text);
  }
}

export function environmentFor({ host, config }: ExecutorSetup, vendor?: Vendor): Variables {
  return childEnvironment(host, { vendor, env: config.env });
}

export function redactFor(setup: ExecutorSetup, text: string, vendor?: Vendor): string {
  const environment = { ...environmentFor(setup, vendor), ...pickMcpServers(setup.config).env };
  return new Redactor(knownSecrets(setup.host, environment)).text(text);
}

/** `keepsToMode`: the agent has means of its own to hold it to the run's mode. */
export function risksOf({ mode, cell }: ExecutorRun, keepsToMode: boolean): RiskFlag[] {
  if (keepsToMode || cell?.mode === 'strict') return [];
  if (mode === 'workspace-write') return ['not_sandboxed'];
  return cell?.mode === 'basic' ? [] : ['read_only_not_enforced'];
}

export function wasStopped({ stop, kill }: ExecutorRun): boolean {
  return stop?.aborted === true || kill?.aborted === true;
}

/** Does what every executor does before its own part, `attempt`, which gets the run with its model settled. */
export async function runChecked(
  { config }: ExecutorSetup,
  run: ExecutorRun,
  attempt: (run: ExecutorRun) => Promise<ExecutorResult>,
): Promise<ExecutorResult> {
  const nothing = { summary: '', risk_flags: [], ...(run.thread && { thread: run.thread }) };
  if (wasStopped(run)) return { ...nothing, outcome: 'stopped' };
  try {
    if (!modelId.optional().safeParse(run.model).success) {
      throw new StartError('The model is not a model id. Take one from list_agent_models.');
    }
    return await attempt({ ...run, model: run.model ?? config.model });
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    return { ...nothing, outcome: 'failed', failure: { kind: 'not_started', message: error.message } };
  }
}
