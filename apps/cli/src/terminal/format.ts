import { type Line, type Span, type Tone, toned } from './text.ts';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

const statusTones: Record<string, Tone> = {
  completed: 'green',
  approved: 'green',
  published: 'green',
  delivered: 'green',
  active: 'green',
  started: 'green',
  joined: 'green',
  signalled: 'green',
  missed: 'red',
  failed: 'red',
  rejected: 'red',
  interrupted: 'red',
  running: 'cyan',
  waiting_for_agent: 'cyan',
  waiting_for_user: 'yellow',
  pending: 'yellow',
};

export function status(word: string): Span {
  return toned(statusTones[word.toLowerCase()] ?? 'dim', word);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Such as `3m 20s`, in at most `parts` units. */
export function duration(ms: number, parts = 2): string {
  let left = Math.max(0, Math.floor(ms / 1000));
  const amounts = UNITS.map(([unit, size]) => {
    const amount = Math.floor(left / size);
    left %= size;
    return { unit, amount };
  });
  const first = amounts.findIndex(({ amount }) => amount > 0);
  if (first < 0) return '0s';
  const shown = amounts.slice(first, first + parts).filter(({ amount }) => amount > 0);
  return shown.map(({ unit, amount }) => amount + unit).join(' ');
}

/** How long something took that has ended, which is often less than a second. */
export function took(from: string, to: string): string {
  const ms = Math.max(0, Date.parse(to) - Date.parse(from));
  return ms < 1000 ? `${ms}ms` : duration(ms);
}

export function ago(time: string, nowMs: number): string {
  return `${duration(nowMs - Date.parse(time), 1)} ago`;
}

/** Attempts that did not report their whole cost make it a lower bound. */
export function spending(usage: { tokens: number; cost_usd: number | null; unreported?: number }): string {
  const { tokens, cost_usd, unreported } = usage;
  const known = cost_usd ? `$${cost_usd.toFixed(cost_usd < 1 ? 4 : 2)}` : '';
  const cost = unreported
    ? `${known ? `at least ${known}` : 'cost unknown'} (${counted(unreported, 'attempt')} unreported)`
    : known;
  return [tokens > 0 ? counted(tokens, 'token') : '', cost].filter(Boolean).join(', ');
}

/** Labels with their values beside them. One without a value is left out. */
export function facts(entries: Record<string, Span | null | undefined>): Line[] {
  const width = Math.max(...Object.keys(entries).map((label) => label.length)) + 2;
  return Object.entries(entries).flatMap(([label, value]) =>
    value ? [[toned('dim', label.padEnd(width)), value]] : [],
  );
}

/** Nothing, if there is nothing to put under the heading. */
export function section(heading: string, lines: Line[]): Line[] {
  return lines.length === 0 ? [] : ['', toned('bold', heading), ...lines];
}

export function suggestion(purpose: string, command: string): Line {
  return [toned('dim', `${purpose}: `), command];
}

/** The local time of day. */
export function clockTime(time: string): string {
  return new Date(time).toTimeString().slice(0, 8);
}
