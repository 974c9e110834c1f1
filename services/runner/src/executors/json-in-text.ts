import { isJsonObject, type Json, parseJson } from '@synod/contracts';
import { jsonOf } from './fields.ts';

type Expected = 'value' | 'key' | 'colon' | 'comma';
const BROKEN = -1;

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const AFTER_KEY = /(?<=[{,\n][ \t]*"[^"\n]*"[ \t]*:[ \t]*)/y;
const AT_LINE_START = /(?<=^[ \t]*)/my;
const AT_LINE_END = /[ \t]*$/my;
const EMPTY = /^.\s*.$/;

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : BROKEN;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at !== BROKEN && text.charAt(at) >= ' ') {
    if (text[at] === '"') return at + 1;
    at = text[at] === '\\' ? endOf(ESCAPE, text, at) : at + 1;
  }
  return BROKEN;
}

/** Reads JSON from a bracket for as long as it is sound, and notes in `ends` where each bracket on the way closes. */
function scan(text: string, start: number, ends: Int32Array): void {
  const open: number[] = [];
  let expected: Expected = 'value';
  let mayClose = false;
  let at = start;
  do {
    at = endOf(SPACE, text, at);
    const char = text.charAt(at);
    const inner = open.at(-1) ?? start;
    const isInObject = text[inner] === '{';
    if (mayClose && char === (isInObject ? '}' : ']')) {
      ends[inner] = ++at;
      open.pop();
      expected = 'comma';
    } else if (expected === 'value' && (char === '{' || char === '[')) {
      ends[at] = BROKEN;
      open.push(at++);
      expected = char === '{' ? 'key' : 'value';
      mayClose = true;
    } else {
      [at, expected] = step(text, at, expected, isInObject);
      mayClose = expected === 'comma';
    }
  } while (at !== BROKEN && open.length > 0);
}

/** Passes a token that is no bracket. Gives where it ends, and what must follow. */
function step(text: string, at: number, expected: Expected, isInObject: boolean): [number, Expected] {
  const char = text[at];
  switch (expected) {
    case 'key':
      return [char === '"' ? endOfString(text, at) : BROKEN, 'colon'];
    case 'colon':
      return [char === ':' ? at + 1 : BROKEN, 'value'];
    case 'value':
      return [char === '"' ? endOfString(text, at) : endOf(SCALAR, text, at), 'comma'];
    case 'comma':
      return [char === ',' ? at + 1 : BROKEN, isInObject ? 'key' : 'value'];
  }
}

/**
 * The JSON objects and lists in a text, without those inside another. A bracket that one scan has passed is not
 * scanned again, so two scans overlap only where one takes for a string what the other does not. No character is
 * therefore scanned more than twice.
 */
function candidatesIn(text: string): string[] {
  const ends = new Int32Array(text.length);
  const found: string[] = [];
  const incidental: string[] = [];
  for (let at = 0; at < text.length; at++) {
    if (text[at] !== '{' && text[at] !== '[') continue;
    if (ends[at] === 0) scan(text, at, ends);
    const end = ends[at] ?? BROKEN;
    if (end === BROKEN) continue;
    const source = text.slice(at, end);
    const hasOwnLine = endOf(AT_LINE_START, text, at) !== BROKEN && endOf(AT_LINE_END, text, end) !== BROKEN;
    // A member of a broken object must not pass for the whole. And `{}` is common in code, and fits many schemas.
    if (endOf(AFTER_KEY, text, at) === BROKEN)
      (EMPTY.test(source) && !hasOwnLine ? incidental : found).push(source);
    at = end - 1;
  }
  return found.length > 0 ? found : incidental;
}

/**
 * The last JSON value in an answer that fits. If none does, it is the longest object, as the likeliest to have
 * been meant, so that the agent can be told what is wrong with it.
 */
export function jsonIn(answer: string, fits: (value: Json) => boolean): Json | undefined {
  const whole = jsonOf(answer);
  if (whole !== undefined) return whole;
  let longest: { value: Json; length: number } | undefined;
  for (const source of new Set(candidatesIn(answer).reverse())) {
    const value = parseJson(source);
    if (fits(value)) return value;
    if (isJsonObject(value) && source.length > (longest?.length ?? 0))
      longest = { value, length: source.length };
  }
  return longest?.value;
}
