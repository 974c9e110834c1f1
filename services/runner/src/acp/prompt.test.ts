import { expect, test } from 'vitest';
import { presets } from './presets.ts';
import { promptBlocks } from './prompt.ts';

const { claude, gemini, opencode } = presets;

const advertised = [{ name: 'init' }, { name: 'memory show' }];
const sent = (text, quirks, commands = advertised) =>
  promptBlocks(text, commands, quirks).map((block) => block.text);

test.each([claude, gemini, opencode])('an advertised command goes to $description as it is', (preset) => {
  for (const text of ['/init', '/init\nnow', '/memory show']) expect(sent(text, preset)).toEqual([text]);
});

test('any other prompt is kept from passing for a command or a mention', () => {
  expect(sent('/initial @a.txt', claude)).toEqual(['/initial @a.txt', '']);
  expect(sent('$init', gemini)).toEqual(['Message:', '$init']);
  expect(sent(' /init', opencode)).toEqual(['Message:', ' /init']);
  expect(sent('See /init', opencode)).toEqual(['See /init']);
  expect(sent('/initial', {})).toEqual(['/initial']);
});

test('until an agent has advertised its commands, a leading word counts as one and a path does not', () => {
  expect(sent('/init', opencode, [])).toEqual(['/init']);
  expect(sent('/usr/bin/env fails', opencode, [])).toEqual(['Message:', '/usr/bin/env fails']);
});
