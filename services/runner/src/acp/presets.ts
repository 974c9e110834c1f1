import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Json, JsonObject, SessionConfig } from '@synod/contracts';
import { object } from '../executors/fields.ts';
import type { Variables, Vendor } from '../process/index.ts';
import { textIn, textOf } from './transcript/content.ts';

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
function ledIn(text: string, commandStart: RegExp): string[] {
  return commandStart.test(text.trimStart()) ? ['Message:', text] : [text];
}

interface Preset extends Quirks {
  description: string;
  command: [program: string, ...args: string[]];
  /** How to install it, as the start of a sentence. */
  install: string;
}

// Its `allow_always` options may write a rule into the project's settings, so none counts as session-only.
const claude: Preset = {
  description: 'Claude Code',
  command: ['claude-agent-acp'],
  install: 'Run `npm install --global @agentclientprotocol/claude-agent-acp`',
  login: 'Sign in with `claude`',
  vendor: 'anthropic',
  // It starts in `auto`, where a model approves in the caller's stead.
  config: { mode: 'default' },
  // It looks for a command, and for `@word`s whose files to attach, in the last block alone, and drops an empty one.
  verbatim: (text) => [text, ''],
};

const codex: Preset = {
  description: 'Codex',
  command: ['codex-acp'],
  install: 'Run `npm install --global @agentclientprotocol/codex-acp`',
  login: 'Run `codex login`',
  keyLogin: 'pipe a key to `codex login --with-api-key`',
  vendor: 'openai',
  // It starts in `agent`, where a model approves in the caller's stead, and goes back to that after each load.
  config: { mode: 'read-only' },
  sessionOnlyOptions: ['allow_for_session', 'allow_session'],
  turnEndingOptions: ['cancel'],
  deleteArchives: true,
  // It gives the provider's error as its reply, and ends the turn as if all were well.
  signalsFailure: ({ _meta }) =>
    object(object((_meta as JsonObject | undefined)?.codex).threadStatus).type === 'systemError',
};

const MODE_UPDATE = /^\[MODE_UPDATE\] (\w+)$/;
const ASKING_MODES = ['default', 'plan'];

// Its "Allow for this session" covers every command that starts with the same program, so it is not used.
const gemini: Preset = {
  description: 'Gemini CLI',
  command: ['gemini', '--acp'],
  install: 'Run `npm install --global @google/gemini-cli`',
  login: 'Sign in with `gemini`',
  vendor: 'google',
  config: { mode: 'default' },
  // It also runs a command after `$`, and forgets a prompt that began with `/` or `?` when it loads the session.
  verbatim: (text) => ledIn(text, /^[/$?]/),

  // A command comes only as the title. One text holds both its folder and the model's words about it.
  inputOf({ kind, title, content }) {
    if (kind !== 'execute' || !title) return undefined;
    const text = textIn(content ?? []);
    return {
      command: title,
      [text.startsWith('[current working directory ') ? 'description' : 'where']: text,
    };
  },

  // It tells of a change of mode as if the model had said it. So the model could make one up, and only a mode
  // that asks is believed: any other would be restored at the next reconnect.
  meaningOf(update) {
    const mode =
      update.sessionUpdate === 'agent_message_chunk' && textOf(update.content).match(MODE_UPDATE)?.[1];
    if (!mode) return update;
    return ASKING_MODES.includes(mode) ? { sessionUpdate: 'current_mode_update', currentModeId: mode } : null;
  },
};

const opencode: Preset = {
  description: 'OpenCode',
  command: ['opencode', 'acp'],
  install: 'Run `npm install --global opencode-ai`',
  login: 'Run `opencode auth login`',
  vendor: 'opencode',
  // None of its modes asks. This is laid over the user's config, of which the rest still holds.
  env: { OPENCODE_PERMISSION: JSON.stringify({ edit: 'ask', bash: 'ask' }) },
  settingsFiles: /(^|\/)opencode\.jsonc?$/i,
  // It takes any leading `/`, a path's too, for a command, and ends the turn without a word if it has no such one.
  verbatim: (text) => ledIn(text, /^\//),
};

/** From its documents. It has not been run. */
const grok: Preset = {
  description: 'Grok (not verified)',
  command: ['grok', 'agent', 'stdio'],
  install: "Install xAI's Grok CLI",
  login: 'Sign in with `grok`',
  vendor: 'xai',
};

/** From its documents. It has not been run. */
const antigravity: Preset = {
  description: 'Antigravity (not verified)',
  command: ['agy', 'acp'],
  install: "Install Google's Antigravity CLI",
  login: 'Sign in with `agy`',
  vendor: 'google',
};

export const presets = { claude, codex, gemini, opencode, grok, antigravity };
export type Adapter = keyof typeof presets;
export const adapters = Object.keys(presets) as [Adapter, ...Adapter[]];
