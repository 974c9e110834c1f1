import { readdirSync, readFileSync } from 'node:fs';

const PROSE_CHARS = 12_000;
const CODE_CHARS = 8000;

/** Reads a folder of this repository as one text, and returns its `length` characters for any number. */
function passagesOf(folder: string, extension: string, length: number): (number: number) => string {
  const root = new URL(`../../../${folder}/`, import.meta.url);
  const text = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .sort()
    .map((name) => readFileSync(new URL(name, root), 'utf8'))
    .join('\n')
    // The padding of tables would make the text compress better than a model's.
    .replace(/ +\|/g, ' |')
    .replace(/-{4,}/g, '---');
  return (number) => {
    const start = (number * length) % (text.length - length);
    return text.slice(start, start + length);
  };
}

/** Outputs of 20 KB as models write them: prose, code, and a character beyond Latin-1. No two in a row share text. */
export function modelOutputs(): () => Record<string, string> {
  const prose = passagesOf('docs', '.md', PROSE_CHARS);
  const code = passagesOf('services/orchestrator/src', '.ts', CODE_CHARS);
  let number = 0;
  return () => ({ summary: `Part ${++number} — ${prose(number)}`, code: code(number) });
}
