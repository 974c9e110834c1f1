import fc from 'fast-check';
import { anyPlace } from './damage.ts';
import { oddText } from './values.ts';

export const YAML_MARKS = [
  ...[': ', '- ', '? ', '[', ']', '{', '}', ',', '#', '|', '>+9', '\t', '\n', '\n  ', '\n---\n', '\n...\n'],
  ...['%YAML 1.1\n', '&a ', '*a', '<<: ', '! ', '!!int ', '!!set ', '!!binary ', '!!map ', '~', '.nan', '0x'],
  ...['{{', '}}', '.?', '```'],
];

/** One of the texts, with up to three cuts and insertions. `marks` are what means something in their language. */
export function mistyped(texts: string[], marks: string[]): fc.Arbitrary<string> {
  const edit = fc.record({
    at: anyPlace,
    cut: fc.constantFrom(0, 0, 1, 1, 5, 40),
    put: fc.oneof({ arbitrary: fc.constantFrom(...marks), weight: 3 }, oddText, fc.constant('')),
  });
  return fc.tuple(fc.constantFrom(...texts), fc.array(edit, { maxLength: 3 })).map(([first, edits]) =>
    edits.reduce((text, { at, cut, put }) => {
      const place = at % (text.length + 1);
      return text.slice(0, place) + put + text.slice(place + cut);
    }, first),
  );
}
