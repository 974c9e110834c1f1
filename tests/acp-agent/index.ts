import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROGRAM = fileURLToPath(new URL('program/main.mjs', import.meta.url));

/** One thing that the agent does. A path may be relative to the session's folder. */
export type Step =
  /** A list is streamed, a chunk for each entry. */
  | { say: string | string[] }
  | { think: string }
  | { plan: string[] }
  /** Streams a reply of so many chunks. */
  | { chunks: number }
  /** Makes so many tool calls that need no approval. */
  | { calls: number }
  /** Asks for approval unless the mode is `auto`, and writes the file if it gets it. */
  | { write: string; content: string }
  /** Asks likewise, but only pretends to run the command. */
  | { run: string }
  /** Asks a question and says the answer as JSON. By default it is for a `colour`: `red` or `blue`. */
  | { ask: string; schema?: object }
  /** Says all of the session's prompts so far as JSON, or its config. */
  | { tell: 'prompts' | 'config' }
  /** Says the value of a JavaScript expression, which has `fs` and `child_process` at hand. */
  | { evaluate: string }
  /** Sends any `session/update`. */
  | { update: object }
  /** Sends any request, and says its result or error as JSON. */
  | { request: string; params?: object }
  | { together: Step[] }
  | { afterTurn: Step[] }
  /** `forever` ignores a cancel. */
  | { wait: 'cancel' | 'forever' }
  /** Until the test makes this file, or cancels. */
  | { waitForFile: string }
  /** Writes to stdout, past the protocol. */
  | { print: string; times?: number }
  /** Starts a process that would outlive the agent. It is among `pids`. */
  | { leaveChild: true }
  | { exit: number; stderr?: string }
  /** Answers the request with this. */
  | { error: { code: number; message: string } }
  | { result: object }
  | { stop: 'refusal' | 'max_tokens' | 'end_turn' };

export interface Behaviour {
  /** Steps to take before it handles a method, as in `{ initialize: [{ wait: 'forever' }] }`. */
  at?: Record<string, Step[]>;
  /** Steps for prompts in plain words, by the whole prompt. */
  scripts?: Record<string, Step[]>;
  /** By default it can `load`, `resume`, `close` and `delete`. */
  can?: ('load' | 'resume' | 'close' | 'delete' | 'systemPrompt')[];
  /** It has modes and models in place of config options. */
  isOlder?: boolean;
}

export const NOT_LOGGED_IN: Step = { error: { code: -32000, message: 'Authentication required' } };

/** A prompt that has the agent take these steps. To any other prompt it replies `You said: …`. */
export function script(...steps: Step[]): string {
  return JSON.stringify(steps);
}

/**
 * An ACP agent that does what its prompts say. Its config options are `mode` (`ask`, `auto`), `model` (`small`,
 * `large`) and `fast` (a switch). Its sessions outlive its process, but their config does not.
 */
export class ScriptedAgent {
  /** An entry for a runner's `subagents`. */
  readonly config: { command: string[] };
  private readonly store: string;

  /** It keeps its files in a new folder in `parent`, which the test removes. */
  constructor(parent: string, behaviour: Behaviour = {}) {
    this.store = mkdtempSync(join(parent, 'scripted-agent-'));
    this.config = { command: [process.execPath, PROGRAM, this.store, JSON.stringify(behaviour)] };
  }

  /** Of every process that it has been or has started, oldest first. */
  get pids(): string[] {
    return this.journal('pids');
  }

  /** The params of each request or notification of a method that it got. */
  received(method: string): object[] {
    return this.journal<{ method?: string; params: object }>('received')
      .filter((message) => message.method === method)
      .map(({ params }) => params);
  }

  /** After this, none of its sessions can be reconnected. */
  forgetSessions(): void {
    rmSync(join(this.store, 'sessions'), { recursive: true, force: true });
  }

  private journal<Entry>(name: string): Entry[] {
    const path = join(this.store, `${name}.jsonl`);
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }
}
