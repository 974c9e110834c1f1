import { ledIn, type Preset } from './preset.ts';

export const opencode: Preset = {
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
