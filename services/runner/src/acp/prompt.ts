import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { SessionProgress } from '@synod/contracts';
import type { Quirks } from './presets.ts';
import { MOST_ENTRIES } from './transcript/progress.ts';

const COMMAND = /^\/([^\s/]+)(?:\s|$)/;

function isCommand(text: string, commands: SessionProgress['commands']): boolean {
  const word = COMMAND.exec(text)?.[1];
  if (word === undefined) return false;
  // An agent advertises its commands a moment after the session has opened, and a long list is cut.
  if (commands.length === 0 || commands.length === MOST_ENTRIES) return true;
  return commands.some(({ name }) => name.split(' ')[0] === word);
}

/** A prompt that starts with a command that the agent advertises is that command. Any other is for the model. */
export function promptBlocks(
  text: string,
  commands: SessionProgress['commands'],
  quirks: Quirks,
): ContentBlock[] {
  const texts = quirks.verbatim && !isCommand(text, commands) ? quirks.verbatim(text) : [text];
  return texts.map((one) => ({ type: 'text', text: one }));
}
