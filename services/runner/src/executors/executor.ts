import type { Json, JsonObject } from '@synod/contracts';
import type { Cell } from '../sandbox/index.ts';
import type { Price } from './prices.ts';

export type Mode = 'read-only' | 'workspace-write';

/** Hands one prompt to one kind of agent. */
export interface Executor {
  /** Its key in the runner's config. */
  readonly name: string;
  /** The program that it starts. */
  readonly path: string;
  /** Whether a result has a `thread` to resume. */
  readonly resumes: boolean;
  /** Settles once no process of the run is left. An agent's failure is a result; only a sink's is thrown. */
  run(run: ExecutorRun): Promise<ExecutorResult>;
  /** What the agent said, if it has a sandbox of its own and that does not work in the cell. */
  probe?(cell: Cell, folder: string): Promise<string | undefined>;
  /** Dearest first; those without a price come last. */
  models(): Promise<Model[]>;
  /** Takes the secrets that its agent is given out of what the agent wrote. */
  redact(text: string): string;
}

export interface ExecutorRun {
  prompt: string;
  /** An absolute path, which the caller has found to be allowed. */
  folder: string;
  mode: Mode;
  /** Made for this folder and this mode. Left out, nothing confines the agent. */
  cell?: Cell;
  model?: string;
  /** The names of those among the executor's MCP servers that the agent gets. */
  mcpServers?: readonly string[];
  /** From the result of the thread's previous run, in the same folder. */
  thread?: Thread;
  /** Asks for an answer of this shape. The caller checks what comes back. */
  outputSchema?: JsonObject;
  /** Tells the answer from other JSON in the agent's words. Left out, it is what matches `outputSchema`. */
  fits?(value: Json): boolean;
  traceparent?: string;
  /** Asks the agent to end, and kills it after a grace. */
  stop?: AbortSignal;
  /** Kills it at once. */
  kill?: AbortSignal;
  sink: OutputSink;
  /** Gets this run's total so far, as often as the agent tells it. The result has the last word. */
  onUsage?(usage: ExecutorUsage): void;
  /** The agent has given its result, though it may take a few seconds more to exit. */
  onResult?(): void;
}

/** `executor_log` tells a person what the agent said and did. The others are as the agent printed them. */
export type OutputChannel = 'stdout' | 'stderr' | 'executor_log';

/** Gets redacted text. While its promise is pending, that channel is not read, which holds the agent back. */
type OutputSink = (channel: OutputChannel, text: string) => void | Promise<void>;

/** Plain JSON, to be stored and handed back untouched. */
export type Thread = {
  id: string;
  /** Some CLIs count over the whole thread, so the next run subtracts these. */
  totals: Counts;
};

export type Counts = {
  /** All of them, cached or not. */
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  cost_usd?: number;
};

/** Of one run alone. There is no `cost_usd` when neither the CLI nor the price table gives one. */
export type ExecutorUsage = Counts & {
  /** Whether `cost_usd` comes from the price table. */
  estimated: boolean;
  model?: string;
  /** Only a command tells them. */
  model_calls?: number;
};

export type RiskFlag = 'read_only_not_enforced' | 'not_sandboxed' | 'tools_denied' | 'summary_truncated';

export interface ExecutorFailure {
  /** `not_started`: the agent never ran. `rate_limited`: the provider asks for a pause. */
  kind: 'not_started' | 'rate_limited' | 'failed';
  /** The cause, and the fix where one is known. */
  message: string;
  /** Only when the provider named a delay. */
  retry_after_sec?: number;
}

/** Every text in it is redacted. A run that failed or was stopped has whatever was known by then. */
export type ExecutorResult = {
  /** The agent's last message. */
  summary: string;
  /** With `outputSchema`: the JSON that the agent answered, if it did. */
  output?: Json;
  thread?: Thread;
  usage?: ExecutorUsage;
  /** The agent may have used more than `usage` says: it was cut short, or its report was faulty. */
  isUsagePartial?: boolean;
  /** What was wrong with a command's report of its usage. */
  usageProblem?: string;
  risk_flags: RiskFlag[];
} & ({ outcome: 'completed' | 'stopped' } | { outcome: 'failed'; failure: ExecutorFailure });

export interface Model {
  id: string;
  label: string;
  price?: Price;
}
