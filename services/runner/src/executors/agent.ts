import type { Json, JsonObject } from '@synod/contracts';
import type { Variables, Vendor } from '../process/index.ts';
import type { Counts, Mode, Model } from './executor.ts';
import type { Journal } from './journal.ts';
import type { McpServer } from './mcp-servers.ts';

/** All that is particular to one CLI. Its own functions are pure, but for its journal's. */
export interface Agent {
  title: string;
  program: string;
  /** How to get it, as the start of a sentence. */
  install: string;
  vendor: Vendor;
  /** Whether the CLI itself can hold the model to this schema. */
  takesSchema(schema: JsonObject): boolean;
  invoke(request: AgentRequest): Invocation;
  /** What one line of its output says. It never throws, whatever the event holds. */
  read(event: JsonObject): Fact[];
  journal?: Journal;
  /** It would cut a longer input short and go on. */
  longestInputBytes?: number;
  /** The modes that it holds the model to by itself. */
  keepsTo: Mode[];
  /** If it does so with a sandbox of its own: the arguments with which it tries that, and calls no model. */
  sandboxProbe?: string[];
  /** The exit code with which it reports a provider's rate limit. */
  rateLimitExitCode?: number;
  /** Offered when it has no catalogue, or that cannot be read. */
  aliases: Model[];
  catalogue?: { args: string[]; read(stdout: string): Model[] };
}

export interface AgentRequest {
  prompt: string;
  mode: Mode;
  /** Whether to use its own sandbox, if it has one. */
  ownSandbox: boolean;
  model?: string;
  threadId?: string;
  /** Only one that `takesSchema` accepted. */
  schema?: JsonObject;
  mcpServers?: McpServer[];
  /** An empty folder outside the workspace, removed after the run. */
  scratch: string;
  /** What the CLI inherits, and what its config adds. */
  environment: Variables;
}

export interface Invocation {
  args: string[];
  input: string;
  env?: Variables;
  /** To be written first: their contents by path. */
  files?: Record<string, string>;
  /** Where the CLI keeps a log of its own. */
  logFile?: string;
}

export type UsageFact =
  /** One model call, the agent's or a sub-agent's. */
  | { type: 'called'; id: string; model?: string; counts: Counts }
  /** What the CLI will count on from when it resumes the thread. */
  | { type: 'saved'; totals: Counts }
  /** The CLI's own count, at the end. */
  | {
      type: 'counted';
      counts: Counts;
      byModel?: [model: string, counts: Counts][];
      /** Those of the counts that cover the whole thread rather than this run. */
      cumulative?: readonly (keyof Counts)[];
      lacksSubagents?: boolean;
    };

export type Fact =
  | UsageFact
  | { type: 'started'; threadId?: string; model?: string }
  /** A whole message, or with `piece` the next part of one. */
  | { type: 'said'; text: string; piece?: boolean }
  | { type: 'used_tool'; tool: string; subject?: string }
  /** Not fatal by itself. */
  | { type: 'trouble'; message: string; retryAfterSec?: number }
  | { type: 'denied'; tool: string }
  | { type: 'succeeded'; answer?: string; output?: Json }
  | { type: 'failed'; message: string; httpStatus?: number };
