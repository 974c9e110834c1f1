import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { Effort } from './effort.ts';

export const MAX_PATTERN_CHARS = 1000;
/** An escape, a class, a count such as `{2,5}`, or any other character. */
const PIECE =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]?|\{(\d+),?(\d*)\}|./gs;
const MAX_PIECES = 20_000;

/** In the units of `limits.expression_cost`. */
const prices = { test: 4, char: 1 / 2, state: 100, state_instruction: 10, scanned: 1 / 4, slow_step: 2 };

const compiled = new LRUCache<string, RE2JS>({
  maxSize: 200_000,
  sizeCalculation: (pattern, source) => pattern.programSize() + source.length,
});

export class PatternError extends Error {
  override readonly name = 'PatternError';
}

/** How many pieces a pattern has once its counts are written out, as compiling it does. */
function writtenOut(source: string): number {
  const opened: number[] = [];
  let [total, last] = [0, 0];
  for (const [piece, least, most] of source.matchAll(PIECE)) {
    if (least !== undefined) {
      const repeated = last * Math.max(Number(least), Number(most), 1);
      total += repeated - last;
      last = repeated;
      continue;
    }
    if (piece === '(') opened.push(total);
    total++;
    last = piece === ')' ? total - (opened.pop() ?? 0) : 1;
  }
  return total;
}

function compile(source: string): RE2JS {
  if (source.length > MAX_PATTERN_CHARS)
    throw new PatternError(`it has over ${MAX_PATTERN_CHARS} characters`);
  if (writtenOut(source) > MAX_PIECES) throw new PatternError('its counts of repeats make it too large');
  try {
    return RE2JS.compile(source);
  } catch (error) {
    throw new PatternError((error as Error).message);
  }
}

/** RE2 builds a table for each Unicode class, and when it ignores case it goes through a range one by one. */
function spendOnText(effort: Effort, source: string): void {
  effort.spendOn('pattern_char', source.length);
  effort.spendOn('unicode_class', source.match(/\\p/gi)?.length ?? 0);
  if (/\(\?[msU]*i/.test(source))
    effort.spendOn('caseless_range', source.match(/-(?:[^\0-~]|\\x\{)/g)?.length ?? 0);
}

/** A user's regular expression, on an engine that never backtracks. Throws `PatternError`. */
export function compilePattern(source: string, effort = new Effort()): RE2JS {
  spendOnText(effort, source.slice(0, MAX_PATTERN_CHARS));
  const pattern = compiled.get(source) ?? compile(source);
  compiled.set(source, pattern);
  effort.spendOn('pattern_instruction', pattern.programSize());
  return pattern;
}

/**
 * The patterns of one evaluation or check, and what matching them really costs. RE2 reads a text with an
 * automaton whose states it builds on the way. Most patterns need a few states however long the text is, and
 * some need a new one at each character, so the states are counted as they are built.
 */
export class Matching {
  private readonly used = new Set<RE2JS>();

  constructor(private readonly spend: (units: number) => void) {}

  test(pattern: RE2JS, text: string): boolean {
    if (!this.used.has(pattern)) this.meter(pattern);
    this.spend(prices.test + Math.ceil(text.length * prices.char));
    return pattern.test(text);
  }

  /** Forgets the states. They take memory, and would make the next cost depend on what ran before. */
  end(): void {
    for (const pattern of this.used) pattern.re2().dfa.clearCache();
    this.used.clear();
  }

  private meter(pattern: RE2JS): void {
    this.used.add(pattern);
    // These shortcuts go round the automaton, and so could not be counted.
    Object.assign(pattern.re2(), { onepass: null, prefilter: null, prefixComplete: false });
    const { dfa } = pattern.re2();
    const { closure, match }: typeof dfa = Object.getPrototypeOf(dfa);
    let widest = 0;
    dfa.closure = (...args) => {
      const state = closure.apply(dfa, args);
      // Each new state is reached by going through an earlier one, and gets a table of its own.
      widest = Math.max(widest, state.pcs.length);
      const scanned = Math.ceil((widest + dfa.numClasses) * prices.scanned);
      this.spend(prices.state + state.pcs.length * prices.state_instruction + scanned);
      return state;
    };
    dfa.match = (input, ...rest) => {
      const found = match.call(dfa, input, ...rest);
      // The automaton has given up, and RE2 will try every instruction at every character.
      if (found === null) this.spend(input.endPos() * pattern.programSize() * prices.slow_step);
      return found;
    };
  }
}
