import type {
  AwaitableEvent,
  Budget,
  Concurrency,
  HttpRequest,
  Json,
  JsonObject,
  TaskMode,
} from '@synod/contracts';

/** What an expression can read. */
export interface Scope {
  input: JsonObject;
  run: { id: string; title: string | null; harness_id: string; version: number; started_by: string };
  /** A node's latest finished or skipped pass. It is asked only for the nodes that an expression reads. */
  step(key: string): { status: string; outcome: string | null; output: Json; error: Json };
  iteration: number;
  item?: Json;
  index?: number;
}

/** Evaluating throws `ExpressionError`, and nothing else. */
export interface Expression {
  source: string;
  /** What it reads by fixed keys, such as `input`, `files`, and each start of those. */
  paths: readonly string[][];
  /** The same, up to two keys after the variable. `steps` alone means that any step may be read. */
  reads: string[][];
  evaluate(scope: Scope): Json;
}

/** Text with `{{ expression }}` parts. Rendering throws `ExpressionError`, and nothing else. */
export interface Template {
  source: string;
  /** What its expressions read. */
  reads: string[][];
  /** `encode` is applied to each value that is inserted. */
  render(scope: Scope, encode?: (inserted: string, value: Json) => string): string;
}

export class ExpressionError extends Error {
  override readonly name = 'ExpressionError';
}

export type SchemaViolation = { path: string; message: string };

/** A user's JSON Schema, compiled. */
export interface Schema {
  source: JsonObject;
  /** Empty when the value matches. It never changes the value. */
  check(value: Json): SchemaViolation[];
}

export interface ToolsPolicy {
  /** Undefined allows everything. */
  allow?: string[];
  deny: string[];
  require_approval: string[];
}

export type ContextSection = 'run_input' | 'role' | 'predecessors' | 'all_steps';

export interface Policies {
  retry: { max_attempts: number; backoff_sec: number };
  context: { sections: ContextSection[]; exclude: string[]; max_tokens?: number };
  budget: Budget;
  tools?: ToolsPolicy;
  models?: { allow: string[] };
}

export interface HarnessRole {
  key: string;
  instructions?: string;
  output_schema?: Schema;
  capabilities: string[];
  distinct_by: 'agent' | 'principal';
  reserve?: { tokens?: number; cost_usd?: number };
  tools?: ToolsPolicy;
  executor?: { agent: string; model?: string; mode: TaskMode; sandbox?: 'strict'; mcp_servers?: string[] };
}

/** What every node that agents work on has. */
export interface AgentWork {
  role: HarnessRole;
  prompt?: Template;
  timeout_sec?: number;
}

export interface CouncilWork extends AgentWork {
  /** `config.deliberation_key`, or else a name that no other node has and no key can have. */
  deliberation: string;
  anonymous: boolean;
}

export interface SeatedWork extends CouncilWork {
  /** The node's `min_instances`, or else its role's. */
  seats: number;
  deadline_sec?: number;
}

export type VoteRule = 'plurality' | 'majority' | 'supermajority' | 'unanimous' | 'approval' | 'ranked';

export type NodeBehaviour =
  | ({ type: 'agent_task' } & AgentWork)
  | ({ type: 'review' } & AgentWork)
  | ({ type: 'debate'; max_rounds: number } & SeatedWork)
  | ({
      type: 'vote';
      rule: VoteRule;
      /** Undefined means exactly two thirds. */
      threshold?: number;
      /** A number of seats. */
      quorum: number;
      self_vote: boolean;
    } & SeatedWork)
  | ({ type: 'judge'; allow_authors: boolean } & CouncilWork)
  | { type: 'condition'; expression: Expression }
  | { type: 'loop'; until?: Expression; max_iterations: number }
  | {
      type: 'human_gate';
      message?: Template;
      subject?: Expression;
      approvers: string[];
      min_approvals: number;
      allow_requester: boolean;
      timeout_sec?: number;
      options?: string[];
      escalate?: { after_sec: number; add: string[] };
    }
  | {
      type: 'parallel_group';
      /** Undefined for a plain fork. */
      for_each?: { elements: Expression; max_concurrency?: number; max_failures: number } & AgentWork;
    }
  | ({ type: 'command'; run: Template[]; mode: TaskMode; sandbox?: 'strict'; check: boolean } & AgentWork)
  | { type: 'transform'; expression: Expression }
  | {
      type: 'create_flow_nodes';
      /** The steps to read `flow_nodes` from, nearest first: `config.from`, or else every ancestor. */
      from: string[];
    }
  | {
      type: 'wait';
      /** With a signal, its `timeout_sec`. */
      duration_sec?: number;
      until?: Expression;
      signal?: { name: string; schema?: Schema };
    }
  | {
      type: 'child_run';
      /** A key, or `key@version`. */
      harness: string;
      for_each?: Expression;
      max_concurrency: number;
      max_open: number;
      max_failures: number;
      input?: Expression;
      project?: Template;
      ref?: Template;
      title?: Template;
      labels: { name: string; value: Template }[];
      budget?: Budget;
    }
  | {
      type: 'http';
      connection: string;
      method: HttpRequest['method'];
      path?: Template;
      query: { name: string; value: Template }[];
      headers: { name: string; value: Template }[];
      body?: Expression;
      check: boolean;
      timeout_sec: number;
    }
  | ({
      type: 'pull_request';
      title?: Template;
      body?: Template;
      branch?: Template;
      base?: Template;
      draft: boolean;
      labels: string[];
      reviewers: string[];
      allow_paths: string[];
    } & AgentWork)
  | { type: 'list_repositories'; connection: string; owner: Template; topic?: Template; match?: Template }
  | { type: 'watch_pull_request'; until: AwaitableEvent[]; timeout_sec?: number }
  | { type: 'end'; status: 'completed' | 'failed'; message?: Template; output?: Expression };

export type NodeType = NodeBehaviour['type'];

/** An edge other than a loop's `repeat` edge, which joins and paths ignore. */
export interface Edge {
  /** Its place in `Harness.edges`. */
  index: number;
  from: string;
  to: string;
  /** The outcome that takes it; the usual one, if the document names none. */
  on: string;
  /** The loops whose body it leaves. */
  leaves: Loop[];
}

export interface Loop {
  /** The key of the node that closes it. */
  key: string;
  head: string;
  /** The nodes on paths from the head to the loop node, both included. */
  body: ReadonlySet<string>;
}

export type HarnessNode = NodeBehaviour & {
  key: string;
  incoming: Edge[];
  outgoing: Edge[];
  /** The loops whose body holds it, innermost first. A loop node's first is its own. */
  loops: Loop[];
};

export type NodeOf<Type extends NodeType> = Extract<HarnessNode, { type: Type }>;

/** A valid harness, compiled for the engine, with every default filled in. It is shared, and never changes. */
export interface Harness {
  key: string;
  input_schema?: Schema;
  output_schema?: Schema;
  concurrency?: Omit<Concurrency, 'key'> & { key: Template };
  /** Rendered when a run starts, so they read only `input` and `run`. */
  labels: Record<string, Template>;
  /** In topological order, ties broken by key, so the first is the start. */
  nodes: ReadonlyMap<string, HarnessNode>;
  edges: Edge[];
  loops: ReadonlyMap<string, Loop>;
  policies: Policies;
}
