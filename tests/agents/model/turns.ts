/** What the model does when it is next asked. Each dialect turns it into a call of that agent's own tool. */
export type Turn =
  | { text: string }
  | { shell: string }
  /** Makes a new file with the agent's editing tool. The path is absolute, and the content ends in a line break. */
  | { write: string; content: string }
  /** A final answer as JSON: through the agent's tool for that where it has one, else as text. */
  | { json: unknown }
  /** Any tool, by the name that the agent gives it. Codex puts an MCP server's tools in a `namespace`. */
  | { tool: string; input: object; namespace?: string }
  | ProviderError;

export interface ProviderError {
  status: number;
  message: string;
  retryAfterSec?: number;
}

export type Reply = Extract<Turn, { text: string } | { tool: string }>;
export type Action = Exclude<Turn, Reply | ProviderError>;

export interface ModelRequest {
  model: string;
  /** The conversation so far, as JSON text: prompts, earlier replies and the results of tools. */
  conversation: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The headers in which providers take a key. */
  credentials?: string;
  // biome-ignore lint/suspicious/noExplicitAny: a test reaches into whichever provider's request it is about.
  body: any;
}

/** What every reply reports as used. `input` includes `cached`. */
export const TOKENS_PER_REPLY = { input: 1000, cached: 400, output: 50 };

/** One provider's wire format. */
export interface Dialect {
  serves(path: string): boolean;
  read(path: string, body: ModelRequest['body']): ModelRequest;
  /** Whether a request that offers tools is nevertheless no part of the agent's work. */
  isSideCall?(request: ModelRequest): boolean;
  replyFor(action: Action, request: ModelRequest): Reply;
  /** The server-sent events of a reply. `id` is new each time. */
  events(reply: Reply, id: string, request: ModelRequest): object[];
  /** For a request that did not ask for a stream. */
  whole?(reply: Reply, id: string, request: ModelRequest): object | undefined;
  errorBody(error: ProviderError): object;
}
