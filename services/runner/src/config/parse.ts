import { nearest, tryParse } from '@synod/contracts';
import { decodeYaml, NOT_TEXT } from '@synod/harness';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import type { Variables } from '../process/index.ts';
import { expandVariables, keepSpelling, type Problem, retype } from './scalars.ts';
import { type RunnerSettings, settingsSchema, settingsShape } from './schema.ts';

/** A config that cannot be used. Each line of the message gives a place, a cause and, where it can, a fix. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** What copying from a web page or a chat leaves behind, which YAML's own messages do not name. */
function slipIn(line: string): string {
  if (line.includes('\u00a0')) return ' This line has a no-break space. Replace it with an ordinary one.';
  return line.startsWith('```') ? ' Remove the lines of the Markdown fence.' : '';
}

/** `file` only names the text in errors, which never quote a value, as it may be a secret. */
export function parseSettings(
  source: string | Uint8Array,
  file: string,
  variables: Variables,
): RunnerSettings {
  const text = decodeYaml(source);
  if (text === undefined) throw new ConfigError(`${file}:1:1: ${NOT_TEXT} Save it as UTF-8.`);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  const fail = (problems: Problem[]): ConfigError => {
    const lines = problems.map(({ offset, message }) => {
      const { line, col } = lineCounter.linePos(offset);
      return `${file}:${line}:${col}: ${message}${slipIn(text.split('\n')[line - 1] ?? '')}`;
    });
    return new ConfigError(lines.join('\n'));
  };

  const [syntax] = document.errors;
  if (syntax) throw fail([{ offset: syntax.pos[0], message: `This is not valid YAML. ${syntax.message}.` }]);
  keepSpelling(document);
  const unset = expandVariables(document, variables);
  if (unset.length > 0) throw fail(unset);
  const read = (): z.ZodSafeParseResult<RunnerSettings> =>
    tryParse(settingsSchema, contentOf(document, file));
  for (const issue of read().error?.issues ?? []) retype(document, issue);
  const parsed = read();
  if (parsed.success) return parsed.data;
  throw fail(parsed.error.issues.flatMap((issue) => problemsOf(issue, document)));
}

/** A key without a value, as is left when its entries are commented out, counts as absent. */
function contentOf(document: Document, file: string): unknown {
  try {
    return document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {};
  } catch (error) {
    throw new ConfigError(`${file}: This is not valid YAML. ${(error as Error).message}`);
  }
}

function reasonOf(issue: z.core.$ZodIssue): string {
  const { message } = (issue.code === 'invalid_key' && issue.issues[0]) || issue;
  const reason = message.replace(/^Invalid input: /, '').replace(/\.$/, '');
  if (issue.code !== 'invalid_type') return reason;
  if (issue.expected === 'array') return `${reason}. Write a list, such as [one, two]`;
  return issue.expected === 'boolean' ? `${reason}. Write true or false` : reason;
}

function problemsOf(issue: z.core.$ZodIssue, document: Document): Problem[] {
  if (issue.code !== 'unrecognized_keys') {
    return [
      {
        offset: offsetOf(document, issue.path),
        message: `${issue.path.join('.') || 'The config'}: ${reasonOf(issue)}.`,
      },
    ];
  }
  return issue.keys.map((key) => {
    const path = [...issue.path, key];
    const meant = path.length === 1 ? nearest(key, Object.keys(settingsShape)) : undefined;
    const fix = meant ? `The nearest is ${meant}.` : 'Correct or remove it.';
    return { offset: offsetOf(document, path), message: `There is no setting ${path.join('.')}. ${fix}` };
  });
}

/** Where the entry at a path begins, or else the nearest one around it. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const around = path.slice(0, -1);
  const parent = document.getIn(around, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, around);
}
