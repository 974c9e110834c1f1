import { type Json, limits } from '@synod/contracts';
import { CST, type Document, isScalar, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import type { z } from 'zod';
import { type Finding, MAX_REPORTED, type Path, type Position, pastLimit } from '../finding.ts';
import { asWritten, settings } from './as-written.ts';
import { decodeYaml, NOT_TEXT } from './decode.ts';
import { findUnclosed } from './unclosed.ts';
import { type Located, PastLimit, YamlReader } from './yaml-reader.ts';

export interface ParsedText {
  /** Undefined when the text is too broken for its content to be judged. */
  value?: Json;
  findings: Finding[];
  /** Where a path leads, or the nearest thing around it that exists. */
  locate?(path: Path): Position;
}

const QUOTING_HINT =
  'Check the indentation, and put text in quotes when it holds ": " or " #" or starts with a symbol.';
const MAX_MESSAGE_CHARS = 200;

// The core schema keeps `on`, `yes` and dates as text, whichever YAML version the file names.
const options = { schema: 'core', resolveKnownTags: false, uniqueKeys: false, prettyErrors: false } as const;

function syntax(message: string, hint: string, position: Position): Finding {
  return { code: 'document.syntax', path: [], message, hint, position };
}

function hintFor(line: string): string {
  if (/^ *\t/.test(line)) return 'Indent with spaces.';
  if (line.includes('\u00a0')) return 'This line has a no-break space. Replace it with an ordinary one.';
  return line.trimStart().startsWith('//') ? 'A comment starts with #.' : QUOTING_HINT;
}

function toFinding({ code, message }: YAMLError, position: Position, lines: string[]): Finding {
  if (code === 'RESOURCE_EXHAUSTION') return { ...pastLimit('nesting_levels', 'The document', []), position };
  const hint = hintFor(lines[position.line - 1]?.slice(0, MAX_MESSAGE_CHARS) ?? '');
  return syntax(`${message.slice(0, MAX_MESSAGE_CHARS)}.`, hint, position);
}

function isBlank({ contents, errors }: Document.Parsed): boolean {
  return errors.length === 0 && (contents === null || (isScalar(contents) && contents.value === null));
}

function offsetOf(root: Located, path: Path): number {
  let located = root;
  for (const step of path) {
    const part = located.parts?.get(String(step));
    if (!part) break;
    located = part;
  }
  return located.offset;
}

function hasTooManyPieces(text: string): boolean {
  let left = limits.document_pieces.max;
  // No piece is shorter than a character.
  if (text.length <= left) return false;
  for (const piece of new Lexer().lex(text)) if (piece !== CST.SCALAR && --left < 0) return true;
  return false;
}

/** The parser makes an `Error` of every slip, and most of the cost of one is its stack trace. */
function withoutStackTraces<Result>(action: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** What a kind of file holds. */
export interface Form {
  /** What to say of an empty file. */
  emptyHint: string;
  /** What to say of a second document, unless there may be several. */
  secondHint?: string;
  read(documents: [Located, ...Located[]]): { value: Json; root: Located };
}

const harnessForm: Form = {
  emptyHint: 'Give it a key, nodes and edges.',
  secondHint: 'Send one harness at a time.',
  read: ([root]) => ({ value: asWritten(root), root }),
};

function entriesForm(shape: z.ZodObject): Form {
  return {
    emptyHint: 'Give it at least one entry.',
    read(documents) {
      const entries = documents.flatMap((one) =>
        Array.isArray(one.value) ? [...(one.parts?.values() ?? [])] : one,
      );
      const parts = new Map(entries.map((entry, index) => [String(index), entry]));
      return { value: entries.map(settings(shape)), root: { ...documents[0], parts } };
    },
  };
}

function parseYaml(text: string, { emptyHint, secondHint, read }: Form): ParsedText {
  const lineCounter = new LineCounter();
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col };
  };
  const documents = withoutStackTraces(() => parseAllDocuments(text, { ...options, lineCounter }));
  const written = documents.filter((one) => !isBlank(one));
  const taken = secondHint ? written.slice(0, 1) : written;
  const second = written[taken.length];
  const document = taken.find(({ errors }) => errors.length > 0) ?? taken[0];
  if (!document) {
    return {
      findings: [syntax('The document is empty.', emptyHint, { line: 1, column: 1 })],
    };
  }
  const [first] = document.errors;
  const open = first?.code !== 'RESOURCE_EXHAUSTION' && first && findUnclosed(document, text, first.pos[0]);
  if (open) {
    const hint = 'Close it where its value ends. What follows cannot be checked until then.';
    return { findings: [syntax(`This ${open.mark} is never closed.`, hint, positionAt(open.offset))] };
  }
  // To YAML, `expression: !done` is an empty value with a tag. Letting that pass would lose the text.
  const lostTags = taken
    .flatMap(({ warnings }) => warnings)
    .filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const lines = text.split('\n');
  const findings = [...document.errors, ...lostTags]
    .slice(0, MAX_REPORTED)
    .map((error) => toFinding(error, positionAt(error.pos[0]), lines));
  if (second && secondHint) {
    findings.push(syntax('A second document starts here.', secondHint, positionAt(second.range[0])));
  }
  if (findings.length > 0) return { findings };

  const reader = new YamlReader(positionAt);
  const { value, root } = read(taken.map(({ contents }) => reader.read(contents, [])) as [Located]);
  return {
    value,
    findings: reader.findings,
    locate: (path) => positionAt(offsetOf(root, path)),
  };
}

/** Models often send a document inside a Markdown fence. Its lines stay, blank, so that positions hold. */
export function withoutFence(text: string): string {
  const body = text.trimEnd();
  if (!body.trimStart().startsWith('```') || !body.endsWith('\n```')) return text;
  return body.slice(0, -3).replace(/```.*/, '');
}

/** Reads a list of things of one shape, from a file that holds one of them, a list, or several documents. */
export function parseEntries(source: string | Uint8Array, shape: z.ZodObject): ParsedText {
  return parseText(source, entriesForm(shape));
}

/** Reads YAML, of which JSON is a part. */
export function parseText(source: string | Uint8Array, form: Form = harnessForm): ParsedText {
  const decoded = decodeYaml(source);
  if (decoded === undefined)
    return { findings: [syntax(NOT_TEXT, 'Save the file as UTF-8.', { line: 1, column: 1 })] };
  if (Buffer.byteLength(decoded) > limits.document_bytes.max) {
    return { findings: [pastLimit('document_bytes', 'The document', [])] };
  }
  const text = withoutFence(decoded);
  if (hasTooManyPieces(text)) return { findings: [pastLimit('document_pieces', 'The document', [])] };
  try {
    return parseYaml(text, form);
  } catch (error) {
    if (error instanceof PastLimit) return { findings: [error.finding] };
    if (error instanceof RangeError) return { findings: [pastLimit('nesting_levels', 'The document', [])] };
    throw error;
  }
}
