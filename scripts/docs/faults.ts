import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { argumentReader, findOperation } from '@synod/contracts';
import { readHarness } from '@synod/harness';
import { type Command, CommanderError } from 'commander';
import { inertProgram, nameOf } from '../reference/program.ts';
import { type CodeBlock, type Excerpt, readPage } from './markdown.ts';
import { commandsIn, type ShellCommand } from './shell.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const SHELLS = ['sh', 'bash', 'shell', 'console'];

function thrownBy(line: number, attempt: () => unknown): Excerpt[] {
  try {
    attempt();
    return [];
  } catch (error) {
    const printedHelp = error instanceof CommanderError && error.exitCode === 0;
    return printedHelp ? [] : [{ line, text: (error as Error).message }];
  }
}

function argumentFaults(line: number, name: string, json: string): Excerpt[] {
  const op = findOperation(name);
  if (!op) return [{ line, text: `There is no operation ${name}.` }];
  return thrownBy(line, () => argumentReader(op)(JSON.parse(json)));
}

function commandFaults({ line, words: [program, ...args] }: ShellCommand): Excerpt[] {
  if (program === 'synod') return thrownBy(line, () => inertProgram().parse(args, { from: 'user' }));
  const name = args.map((word) => /\/v1\/([\w.]+)$/.exec(word)?.[1]).find(Boolean);
  const json = args.find((_, index) => ['-d', '--data', '--json'].includes(args[index - 1] ?? ''));
  return program === 'curl' && name && json?.startsWith('{') ? argumentFaults(line, name, json) : [];
}

/** Code that CI runs from a file is shown as it stands there. */
function excerptFaults({ line, text }: CodeBlock, path: string): Excerpt[] {
  const file = resolve(ROOT, path);
  if (!existsSync(file)) return [{ line, text: `There is no file ${path}.` }];
  return readFileSync(file, 'utf8').includes(text) ? [] : [{ line, text: `This is not what ${path} has.` }];
}

function blockFaults(block: CodeBlock): Excerpt[] {
  const { line, text, info } = block;
  const [language = 'sh', operation] = info;
  if (operation?.includes('/')) return excerptFaults(block, operation);
  if (SHELLS.includes(language)) return commandsIn(block).flatMap(commandFaults);
  if (language === 'json' && operation) return argumentFaults(line, operation, text);
  const isHarness = language === 'yaml' && /^key:/m.test(text) && /^nodes:/m.test(text);
  if (!isHarness) return [];
  return readHarness(text).errors.map((error) => ({
    line: line + (error.line ?? 1) - 1,
    text: error.message,
  }));
}

/** Prose names a command without its arguments, so only its subcommands and long options must exist. */
function mentionFaults({ line, text }: Excerpt): Excerpt[] {
  const [program, ...words] = text.split(/\s+/);
  if (program !== 'synod') return [];
  let command: Command = inertProgram();
  for (const word of words) {
    if (command.commands.length === 0 || !/^[a-z][a-z-]*$/.test(word) || word === 'help') break;
    const next = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    if (!next) return [{ line, text: `${nameOf(command)} has no command ${word}.` }];
    command = next;
  }
  const help = command.createHelp();
  const known = [...help.visibleOptions(command), ...(command.parent?.options ?? [])].map(({ long }) => long);
  return (text.match(/(?<=[\s[])--[a-z][a-z-]*/g) ?? [])
    .filter((option) => !known.includes(option))
    .map((option) => ({ line, text: `${nameOf(command)} has no option ${option}.` }));
}

function linkFaults(file: string, anchors: Set<string>, { line, text }: Excerpt): Excerpt[] {
  if (/^[a-z]+:/.test(text)) return [];
  const [path = '', anchor] = text.split('#');
  const target = resolve(dirname(file), decodeURI(path));
  if (path && !existsSync(target)) return [{ line, text: `There is no file ${path}.` }];
  if (!anchor || (path && !path.endsWith('.md'))) return [];
  const headings = path ? readPage(readFileSync(target, 'utf8')).anchors : anchors;
  return headings.has(anchor) ? [] : [{ line, text: `There is no heading for ${text}.` }];
}

/** What is wrong with a page's examples and links, as `LINE: message`. `file` is where the page lies. */
export function faultsOf(file: string, markdown: string): string[] {
  const { blocks, codeSpans, links, anchors } = readPage(markdown);
  return [
    ...blocks.flatMap(blockFaults),
    ...codeSpans.flatMap(mentionFaults),
    ...links.flatMap((link) => linkFaults(file, anchors, link)),
  ].map(({ line, text }) => `${line}: ${text}`);
}
