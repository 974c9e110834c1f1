import { type Json, limits } from '@synod/contracts';
import { CST, type Document, isScalar, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { type Finding, MAX_REPORTED, type Path, type Position, pastLimit } from '../finding.ts';
import { asWritten } from './as-written.ts';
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

function parseYaml(text: string): ParsedText {
  const lineCounter = new LineCounter();
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col };
  };
  const documents = withoutStackTraces(() => parseAllDocuments(text, { ...options, lineCounter }));
  const [document, second] = documents.filter((one) => !isBlank(one));
  if (!document) {
    return {
      findings: [syntax('The document is empty.', 'Give it a key, nodes and edges.', { line: 1, column: 1 })],
    };
  }
  const [first] = document.errors;
  const open = first?.code !== 'RESOURCE_EXHAUSTION' && first && findUnclosed(document, text, first.pos[0]);
  if (open) {
    const hint = 'Close it where its value ends. What follows cannot be checked until then.';
    return { findings: [syntax(`This ${open.mark} is never closed.`, hint, positionAt(open.offset))] };
  }
  // To YAML, `expression: !done` is an empty value with a tag. Letting that pass would lose the text.
  const lostTags = document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const lines = text.split('\n');
  const findings = [...document.errors, ...lostTags]
    .slice(0, MAX_REPORTED)
    .map((error) => toFinding(error, positionAt(error.pos[0]), lines));
  if (second) {
    findings.push(
      syntax('A second document starts here.', 'Send one harness at a time.', positionAt(second.range[0])),
    );
  }
  if (findings.length > 0) return { findings };

  const reader = new YamlReader(positionAt);
  const root = reader.read(document.contents, []);
  return {
    value: asWritten(root),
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

/** Reads YAML, of which JSON is a part. */
export function parseText(source: string | Uint8Array): ParsedText {
  const decoded = decodeYaml(source);
  if ('badLine' in decoded) {
    const position = { line: decoded.badLine, column: 1 };
    return {
      findings: [syntax(NOT_TEXT, 'Save the file as UTF-8.', position)],
    };
  }
  if (Buffer.byteLength(decoded.text) > limits.document_bytes.max) {
    return { findings: [pastLimit('document_bytes', 'The document', [])] };
  }
  const text = withoutFence(decoded.text);
  if (hasTooManyPieces(text)) return { findings: [pastLimit('document_pieces', 'The document', [])] };
  try {
    return parseYaml(text);
  } catch (error) {
    if (error instanceof PastLimit) return { findings: [error.finding] };
    if (error instanceof RangeError) return { findings: [pastLimit('nesting_levels', 'The document', [])] };
    throw error;
  }
}
