import {
  type CaseCode,
  didYouMean,
  type HarnessErrorCode,
  type HarnessProblem,
  type HarnessValidation,
  type HarnessWarningCode,
  harnessWarningCodes,
  type LimitName,
  limitExceeded,
} from '@synod/contracts';

/** The keys and list positions that lead to a value in a document. */
export type Path = readonly (string | number)[];

export interface Position {
  line: number;
  column: number;
}

/** One that takes a search is a function, which is called only if its finding is reported. */
export type Hint = string | (() => string);

/** An error or a warning, as a check reports it. */
export interface Finding {
  code: HarnessErrorCode | HarnessWarningCode | CaseCode;
  path: Path;
  message: string;
  hint: Hint;
  /** Set when the path alone does not lead to the spot. */
  position?: Position;
  limit?: LimitName;
  /** Something required has not been given yet. */
  isGap?: boolean;
}

/** More than anyone reads, and few enough that a file of noise gets a small answer. */
export const MAX_REPORTED = 1000;
const MAX_QUOTED_CHARS = 80;
const MAX_LISTED_CHOICES = 16;

export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text);
}

export function quoteAll(texts: Iterable<string>): string {
  const all = [...texts];
  const listed = all.slice(0, MAX_LISTED_CHOICES).map(quote).join(', ');
  return all.length > MAX_LISTED_CHOICES ? `${listed} and ${all.length - MAX_LISTED_CHOICES} more` : listed;
}

/** A hint for a name that is none of `choices`. */
export function suggest(wrong: string, choices: Iterable<string>): string {
  const all = [...choices];
  if (all.length === 0) return 'There are none to choose from.';
  const guess = didYouMean(wrong, all);
  if (all.length > 1) return `${guess}The choices are ${quoteAll(all)}.`;
  return guess.trimEnd() || `The only choice is ${quoteAll(all)}.`;
}

export function pastLimit(limit: LimitName, subject: string, path: Path): Finding {
  const { message, hint } = limitExceeded(limit, subject);
  return { code: 'limit.exceeded', path, message, hint, limit };
}

export function formatPath(path: Path): string {
  const parts = path.map((part) => {
    if (typeof part === 'number') return `[${part}]`;
    return /^[\w$-]{1,80}$/.test(part) ? `.${part}` : `[${quote(part)}]`;
  });
  return parts.join('').replace(/^\./, '');
}

export function isWarning({ code }: { code: string }): boolean {
  return Object.hasOwn(harnessWarningCodes, code);
}

/** A slip in one part, such as a misspelt edge or node type, often breaks the graph as a whole too. */
function mayFollowOn({ code }: { code: string }): number {
  return Number(/^(graph\.|loop\.|council\.no_proposer)/.test(code) && !isWarning({ code }));
}

/** Sorts findings into errors and warnings: causes first, and then in the order of the text when there is one. */
export function toValidation(
  findings: Finding[],
  locate?: (path: Path) => Position | undefined,
): HarnessValidation {
  const report = (some: Finding[]): HarnessProblem[] =>
    some
      .slice(0, MAX_REPORTED)
      .map(
        ({ code, message, hint, path, limit, position = locate?.(path) }): HarnessProblem => ({
          code,
          message,
          hint: typeof hint === 'string' ? hint : hint(),
          path: formatPath(path),
          ...position,
          ...(limit && { limit }),
        }),
      )
      .sort(
        (a, b) =>
          mayFollowOn(a) - mayFollowOn(b) ||
          (a.line ?? 0) - (b.line ?? 0) ||
          (a.column ?? 0) - (b.column ?? 0),
      );
  const errors = report(findings.filter((finding) => !isWarning(finding)));
  return { valid: errors.length === 0, errors, warnings: report(findings.filter(isWarning)) };
}
