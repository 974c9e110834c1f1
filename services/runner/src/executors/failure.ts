import type { Exit } from '../process/index.ts';
import type { Agent } from './agent.ts';
import type { ExecutorFailure } from './executor.ts';
import type { Transcript } from './transcript.ts';

export const LONGEST_CAUSE = 2000;
const RATE_LIMIT = /\b429\b|rate.?limit|too many requests|resource.exhausted|usage limit/i;
const NOT_LOGGED_IN = /\b401\b|not logged in|\/login|unauthori[sz]ed|unauthenticated|api.key|auth method/i;
const DELAY = /(?:retry|try again|resets?) (?:after|in) ((?:[\d.]{1,12} ?[a-z]{1,12},? ?){1,4})/i;
const unitSeconds: [RegExp, number][] = [
  [/^(ms|millisec)/, 0.001],
  [/^s(ec|$)/, 1],
  [/^m(in|$)/, 60],
  [/^h(our|r|$)/, 3600],
  [/^d(ay|$)/, 86_400],
];

/** Reads "try again in 1m30s" and the like. */
export function delayNamedIn(message: string): number | undefined {
  const parts = [...(message.match(DELAY)?.[1] ?? '').toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)];
  const seconds = parts.map(
    ([, count, unit = '']) => Number(count) * (unitSeconds.find(([name]) => name.test(unit))?.[1] ?? 0),
  );
  return seconds.reduce((sum, part) => sum + part, 0) || undefined;
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}

export function withCause(sentence: string, cause: string): string {
  return cause.trim() === '' ? `${sentence}.` : `${sentence}: ${cause.trim()}`;
}

interface Aftermath {
  transcript: Pick<Transcript, 'ending' | 'trouble'>;
  /** Left out when the runner ended an agent that stayed on after its result. */
  exit?: Exit;
  /** The end of its stderr and of its own log, redacted. */
  lastWords: string;
  redact(text: string): string;
}

/** Neither the exit code nor the last event can be trusted alone, so success takes both. */
export function failureOf(agent: Agent, aftermath: Aftermath): ExecutorFailure | undefined {
  const { transcript, exit, lastWords, redact } = aftermath;
  const { ending, trouble } = transcript;
  if (ending?.type === 'succeeded' && (!exit || exit.code === 0)) return undefined;

  const reported = ending?.type === 'failed' ? ending : undefined;
  const cause = reported
    ? redact(reported.message).slice(0, LONGEST_CAUSE)
    : `${redact(trouble?.message ?? '').slice(0, LONGEST_CAUSE)}\n${lastWords}`;
  const how = reported || !exit ? 'failed' : `${describeExit(exit)}${ending ? '' : ' and no result'}`;
  const message = withCause(`${agent.title} ${how}`, cause);

  // A tool's output or a stack trace may say anything, so only a reported error is searched for signs.
  const says = (sign: RegExp): boolean => reported !== undefined && sign.test(cause);
  const hasLimitCode = exit !== undefined && exit.code === agent.rateLimitExitCode;
  if (hasLimitCode || (reported?.httpStatus ? reported.httpStatus === 429 : says(RATE_LIMIT))) {
    const delay = delayNamedIn(cause) ?? trouble?.retryAfterSec;
    return { kind: 'rate_limited', message, ...(delay ? { retry_after_sec: Math.ceil(delay) } : {}) };
  }
  const fix = `\nSign in with \`${agent.program}\` as the runner's user, or put a key in the executor's env.`;
  return { kind: 'failed', message: says(NOT_LOGGED_IN) ? message + fix : message };
}
