import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp';
import { RE2JS } from 're2js';
import type { Effort } from '../effort.ts';
import { compilePattern, MAX_PATTERN_CHARS, PatternError } from '../pattern.ts';
import type { Checking } from './checking.ts';

/** A schema's pattern, which is ECMAScript's, on an engine that never backtracks. */
export interface SchemaPattern {
  /** If something is skipped, true means only that the rest matches. */
  test(text: string, checking: Checking): boolean;
  /** What cannot be checked, and why. */
  skipped?: string;
}

/** RE2 knows a Unicode property only by its bare, short name. */
const PROPERTY = /\\\\|(\\[pP]\{)(?:(?:Script|sc|General_Category|gc)=)?(\w+)\}/g;
const shortNames = new Map(
  Object.entries({
    Letter: 'L',
    Lowercase_Letter: 'Ll',
    Uppercase_Letter: 'Lu',
    Mark: 'M',
    Number: 'N',
    Decimal_Number: 'Nd',
    digit: 'Nd',
    Punctuation: 'P',
    Symbol: 'S',
    Separator: 'Z',
  }),
);

function compiled(source: string, effort: Effort): RE2JS | PatternError {
  const shortened = source.replace(PROPERTY, (whole, start?: string, name = '') =>
    start ? `${start}${shortNames.get(name) ?? name}}` : whole,
  );
  try {
    return compilePattern(RE2JS.translateRegExp(shortened), effort);
  } catch (error) {
    if (error instanceof PatternError) return error;
    throw error;
  }
}

function isLookaround(node: AST.Node): node is AST.LookaroundAssertion {
  return node.type === 'Assertion' && (node.kind === 'lookahead' || node.kind === 'lookbehind');
}

/** Those right after a leading `^` all look from the start of the text, so each is a pattern of its own. */
function leadingLookaheads({ alternatives: [only, ...others] }: AST.Pattern): AST.LookaroundAssertion[] {
  const [first, ...rest] = only?.elements ?? [];
  if (others.length > 0 || first?.raw !== '^') return [];
  const end = rest.findIndex((element) => !isLookaround(element) || element.kind !== 'lookahead');
  return rest.slice(0, end < 0 ? undefined : end).filter(isLookaround);
}

/** The outermost lookarounds, in order. */
function lookaroundsIn(pattern: AST.Pattern): AST.LookaroundAssertion[] {
  const found: AST.LookaroundAssertion[] = [];
  visitRegExpAST(pattern, {
    onAssertionEnter(node) {
      if (isLookaround(node) && node.start >= (found.at(-1)?.end ?? 0)) found.push(node);
    },
  });
  return found;
}

/** RE2 has no lookarounds. Without one a pattern only matches more, so what is left can still be checked. */
function inPieces(pattern: AST.Pattern, effort: Effort): SchemaPattern {
  const [all, leading] = [lookaroundsIn(pattern), leadingLookaheads(pattern)];
  const rest = all.reduceRight(
    (text, { start, end }) => `${text.slice(0, start)}(?:)${text.slice(end)}`,
    pattern.raw,
  );
  const pieces = [
    ...leading.map(({ raw, negate }) => ({
      engine: compiled(`^(?:${raw.slice('(?='.length)}`, effort),
      negate,
    })),
    { engine: compiled(rest, effort), negate: false },
  ];
  const checked = pieces.flatMap(({ engine, negate }) =>
    engine instanceof RE2JS ? [{ engine, negate }] : [],
  );
  const failure = pieces.map(({ engine }) => engine).find((engine) => engine instanceof PatternError);
  const inner = all.find((lookaround) => !leading.includes(lookaround));
  return {
    test: (text, checking) =>
      checked.every(({ engine, negate }) => checking.matches(engine, text) !== negate),
    skipped: failure
      ? `is not checked in full: ${failure.message}`
      : inner && `is checked without ${inner.raw}, which looks around from elsewhere than its start`,
  };
}

/** Throws `PatternError` only for what is no pattern at all. */
export function compileSchemaPattern(source: string, effort: Effort): SchemaPattern {
  const whole = compiled(source, effort);
  if (whole instanceof RE2JS) return { test: (text, checking) => checking.matches(whole, text) };
  if (source.length > MAX_PATTERN_CHARS)
    return { test: () => true, skipped: `is not checked: ${whole.message}` };
  let parsed: AST.Pattern;
  try {
    parsed = new RegExpParser().parsePattern(source);
  } catch {
    throw whole;
  }
  return inPieces(parsed, effort);
}
