import type { Preset } from './preset.ts';

// Its `allow_always` options may write a rule into the project's settings, so none counts as session-only.
export const claude: Preset = {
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
