import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Json, SessionConfig } from '@synod/contracts';
import type { Variables, Vendor } from '../../process/index.ts';

/** Where an agent departs from plain ACP, or knows more than ACP can say. Any other agent has none. */
export interface Quirks {
  vendor?: Vendor;
  /** How to log in, as the start of a sentence. */
  login?: string;
  /** What to do with an API key, when having it in the environment is not enough. */
  keyLogin?: string;
  /** With `config`, what makes it ask before it writes or runs anything. The runner's config wins over both. */
  env?: Variables;
  config?: SessionConfig;
  /** Its `allow_always` options that are known to last for the session alone. */
  sessionOnlyOptions?: string[];
  /** Its ways to reject that also end the turn. */
  turnEndingOptions?: string[];
  /** Its settings in a workspace, besides hidden files. Allowing edits does not cover them. */
  settingsFiles?: RegExp;
  /** Whether `session/delete` only puts a session away. */
  deleteArchives?: boolean;
  /** The text blocks in which a prompt reaches its model as written, where a single one would not. */
  verbatim?(text: string): string[];
  /** For a permission request that comes without its input. */
  inputOf?(call: ToolCallUpdate): Json | undefined;
  /** What it means by an update, if it sends some in another's guise. Null drops the update. */
  meaningOf?(update: SessionUpdate): SessionUpdate | null;
  /** Whether an update means that the turn has failed, however the agent then ends it. */
  signalsFailure?(update: SessionUpdate): boolean;
}

/** For an agent that looks for a command at the start of all of a prompt's text. */
export function ledIn(text: string, commandStart: RegExp): string[] {
  return commandStart.test(text.trimStart()) ? ['Message:', text] : [text];
}

export interface Preset extends Quirks {
  description: string;
  command: [program: string, ...args: string[]];
  /** How to install it, as the start of a sentence. */
  install: string;
}
