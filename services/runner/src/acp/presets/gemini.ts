import { textIn, textOf } from '../transcript/content.ts';
import { ledIn, type Preset } from './preset.ts';

const MODE_UPDATE = /^\[MODE_UPDATE\] (\w+)$/;
const ASKING_MODES = ['default', 'plan'];

// Its "Allow for this session" covers every command that starts with the same program, so it is not used.
export const gemini: Preset = {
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
