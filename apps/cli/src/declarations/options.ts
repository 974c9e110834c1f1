import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { anyPort } from '../setting.ts';

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const USUAL_LIST_LENGTH = 30;

export function portOption(purpose = 'The port, in place of SYNOD_PORT (7420).'): Option {
  return new Option('--port <number>', `${purpose} 0 picks a free one.`).argParser((text) => {
    const port = anyPort.parse(text);
    if (port === undefined) throw new InvalidArgumentError(`It ${anyPort.rule}.`);
    return port;
  });
}

function pathOption(flags: string, description: string, noun: string): Option {
  return new Option(flags, description).argParser((text) => {
    if (text === '') throw new InvalidArgumentError(`It must name a ${noun}.`);
    return resolve(text);
  });
}

export function dataOption(description = 'The data folder. By default ~/.synod.'): Option {
  return pathOption('--data <dir>', description, 'folder');
}

export function configOption(): Option {
  return pathOption('--config <file>', "The runner's config, in YAML.", 'file');
}

export function wholeNumber(least = Number.MIN_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (!/^-?\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
    if (Number(text) < least) throw new InvalidArgumentError(`It must be at least ${least}.`);
    return Number(text);
  };
}

export function seconds(text: string): number {
  const [, amount, unit = ''] = /^([1-9]\d{0,9})([smhd])$/.exec(text) ?? [];
  if (amount) return Number(amount) * (SECONDS[unit] as number);
  throw new InvalidArgumentError('It must be a whole number and a unit, such as 90s, 15m, 12h or 30d.');
}

/** A shell variable that is not set must not widen what a command does: the server takes most empty text for none. */
export function given(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function files(text: string, earlier: string[] = []): string[] {
  return [...earlier, given(text)];
}

export function moment(text: string): string {
  if (/^\d{1,4}[smhd]$/.test(text)) return new Date(Date.now() - seconds(text) * 1000).toISOString();
  if (/^\d{4}-/.test(given(text).trim())) return text;
  throw new InvalidArgumentError('It must be an age such as 90m, 2h or 7d, a day, or a time with its zone.');
}

/** For an option that can be repeated, or given a list with commas. */
export function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())];
}

function choiceIn(text: string, choices: string[]): string {
  if (choices.includes(text.toLowerCase())) return text.toLowerCase();
  throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`);
}

/** Case does not matter, since lists show the statuses of tasks in capitals. */
export function choiceOption(flags: string, choices: string[], remark = ''): Option {
  return new Option(flags, `One of ${choices.join(', ')}. ${remark}`.trim()).argParser((text) =>
    choiceIn(text, choices),
  );
}

/** A role may be followed by a team, whose key the server checks. */
export function rolesOption(flags: string, roles: string[]): Option {
  const roleIn = (text: string): string => {
    const [role = '', ...team] = text.split('@');
    return [choiceIn(role, roles), ...team].join('@');
  };
  const description = `Any of ${roles.join(', ')}. Add @TEAM for one team alone. Repeatable.`;
  return new Option(flags, description).argParser((text, earlier?: string[]) =>
    names(text, earlier).map(roleIn),
  );
}

export function teamOption(description = "Only this team's."): Option {
  return new Option('--team <key>', description).argParser(given);
}

function pairs(text: string, earlier: [string, string][] = []): [string, string][] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must have the form key=value.');
  return [...earlier, [text.slice(0, at), text.slice(at + 1)]];
}

export function limitOption(): Option {
  return new Option('-L, --limit <number>', 'The most entries to list.')
    .default(USUAL_LIST_LENGTH)
    .argParser(wholeNumber(1));
}

export function rawFieldOption(): Option {
  return new Option('-f, --raw-field <key=value>', 'Set a field to text. Repeatable.').argParser(pairs);
}

export function fieldOption(): Option {
  return new Option(
    '-F, --field <key=value>',
    'Set a field to a JSON value, or with @FILE to the text of a file. Repeatable.',
  ).argParser(pairs);
}

export function labelOption(description: string): Option {
  return new Option('-l, --label <name=value>', `${description} Repeatable.`).argParser(
    (text, earlier: Record<string, string> = {}) => {
      const entries = pairs(text, Object.entries(earlier));
      const labels = Object.fromEntries(entries);
      if (entries.every(([name, value]) => labels[name] === value)) return labels;
      throw new InvalidArgumentError('That label is given already, and a run has only one value for it.');
    },
  );
}

export function budgetOption(description: string): Option {
  return new Option('--budget <limit=number>', `${description} Repeatable.`).argParser(
    (text, earlier: Record<string, number> = {}) => {
      const [, limit, amount] = /^(\w+)=(\d+(?:\.\d+)?)$/.exec(text) ?? [];
      if (limit) return { ...earlier, [limit]: Number(amount) };
      throw new InvalidArgumentError('It must be a limit and a number, such as max_cost_usd=2.50.');
    },
  );
}

export function idempotencyOption(): Option {
  return new Option('--idempotency-key <key>', 'Repeating the command with this key has no second effect.');
}
