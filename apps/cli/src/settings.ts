import { isIP } from 'node:net';
import type { Token } from '@synod/client';
import { DEFAULT_MAX_WAIT_MS } from '@synod/contracts';
import { logLevels } from '@synod/telemetry';
import { accessSettings } from './access/settings.ts';
import { tokenInFile } from './access/token-file.ts';
import { CommandError } from './command-error.ts';
import { anyPath, anyPort, matching, type Setting } from './setting.ts';
import { tlsSettings } from './tls/settings.ts';

export type { Setting };

const HOUR_MS = 3_600_000;

function millisecondsUpTo(most: number): Pick<Setting<number>, 'rule' | 'parse'> {
  return {
    rule: `must be a whole number from 0 to ${most}`,
    parse: (text) => (/^\d+$/.test(text) && Number(text) <= most ? Number(text) : undefined),
  };
}

function isNameOrRange(entry: string): boolean {
  const [, address = '', bits = '0'] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(entry) ?? [];
  if (isIP(address)) return Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  return /^[\w*.-]+$/.test(entry) && !/^[\d.*]*\d[\d.*]*$/.test(entry);
}

/** Every environment variable that Synod reads. An empty one counts as unset. */
export const declaredSettings = {
  SYNOD_PORT: {
    description: 'The port for MCP, REST, health checks and metrics. 0 picks a free one.',
    ...anyPort,
    default: 7420,
  },
  SYNOD_HOST: {
    description:
      'The address that `synod serve` listens on; use `0.0.0.0` in a container. `synod dev` always stays on loopback.',
    rule: 'must be a host name or an IP address',
    parse: matching(/^[\w.:%-]+$/),
    default: '127.0.0.1',
  },
  SYNOD_MONGODB_URL: {
    description:
      'The MongoDB replica set, with the database as its path (`synod` without one). `synod serve` needs it.',
    rule: 'must be a mongodb:// or mongodb+srv:// URL',
    parse: matching(/^mongodb(\+srv)?:\/\/\S+$/),
  },
  SYNOD_NATS_URL: {
    description: 'NATS with JetStream turned on; commas separate several servers. `synod serve` needs it.',
    rule: 'must be a nats:// or tls:// URL',
    parse: matching(/^(nats|tls):\/\/./),
  },
  SYNOD_NATS_NAMESPACE: {
    description: 'The prefix of every NATS subject and stream, so that deployments can share a server.',
    rule: 'must be up to 63 letters, digits, hyphens or underscores, starting with a letter or digit',
    parse: matching(/^[a-z0-9][\w-]{0,62}$/i),
    default: 'synod',
  },
  SYNOD_ADMIN_TOKEN: {
    description:
      "The first admin's token, in the organisation `default`. Without it, `synod dev` makes one and keeps it in its data folder.",
    rule: 'must be at least 16 printable ASCII characters without spaces',
    parse: matching(/^[!-~]{16,}$/),
  },
  SYNOD_URL: {
    description:
      "Where commands find Synod: a gateway's URL, or for a runner also that of NATS. Without it, all but `synod runner` use the local server.",
    rule: 'must be an http://, https://, nats:// or tls:// URL',
    parse: matching(/^(https?|nats|tls):\/\/\S/),
  },
  SYNOD_TOKEN: {
    description: 'The token that goes with `SYNOD_URL`. A runner needs the role `runner`.',
    rule: 'must be printable ASCII characters without spaces',
    parse: matching(/^[!-~]+$/),
  },
  SYNOD_TOKEN_FILE: {
    description: 'A file that holds the token, in place of `SYNOD_TOKEN`. It is read anew for every call.',
    ...anyPath,
  },
  SYNOD_MAX_WAIT_MS: {
    description:
      'The cap on every wait. A call that names no time waits 50 seconds at most, and a longer wait sends bytes to hold its connection. Lower it if a proxy limits how long a whole answer may take.',
    ...millisecondsUpTo(HOUR_MS),
    default: DEFAULT_MAX_WAIT_MS,
  },
  SYNOD_DRAIN_DELAY_MS: {
    description:
      'How long `synod serve` goes on serving after SIGTERM while `/readyz` answers 503, so that a load balancer can turn away from it.',
    ...millisecondsUpTo(60_000),
    default: 0,
  },
  SYNOD_LOG_LEVEL: {
    description: 'The least level of the JSON lines logged to stderr.',
    rule: `must be one of ${logLevels.join(', ')}`,
    parse: (text) => logLevels.find((level) => level === text.toLowerCase()),
    default: 'info',
  },
  SYNOD_SECRETS_DIR: {
    description:
      'The folder in which the connector reads each secret, as the file `ORG/NAME`. `synod dev` defaults to `secrets` in its data folder.',
    ...anyPath,
  },
  SYNOD_OUTBOUND_ALLOW: {
    description:
      'The hosts that the connector may call although their addresses are loopback, private or link-local. `synod dev` always allows loopback.',
    rule: 'must be names such as *.corp.example, addresses, or ranges such as 10.0.0.0/8, without ports and separated by commas',
    parse(text) {
      const entries = text.toLowerCase().match(/[^,\s]+/g);
      return entries?.every(isNameOrRange) ? [...entries] : undefined;
    },
  },
  ...tlsSettings,
  ...accessSettings,
} as const satisfies Record<string, Setting>;

type Declared = typeof declaredSettings;
export type Settings = {
  [Name in keyof Declared]: Declared[Name] extends { default: unknown }
    ? NonNullable<ReturnType<Declared[Name]['parse']>>
    : ReturnType<Declared[Name]['parse']>;
};

/** Names every bad setting at once. */
export function readSettings(variables: Record<string, string | undefined>): Settings {
  const problems: string[] = [];
  const entries = Object.entries<Setting>(declaredSettings).map(([name, setting]) => {
    // A value read from a secret file often ends in a newline.
    const text = variables[name]?.trim();
    if (!text) return [name, setting.default];
    const value = setting.parse(text);
    if (value === undefined) problems.push(`${name} ${setting.rule}.`);
    return [name, value];
  });
  if (problems.length > 0) throw new CommandError(problems.join(' '));
  return Object.fromEntries(entries) as Settings;
}

export function required<Name extends keyof Settings>(
  settings: Settings,
  name: Name,
): NonNullable<Settings[Name]> {
  const value = settings[name];
  if (value === undefined) {
    throw new CommandError(`${name} is not set. To run without MongoDB and NATS, use synod dev.`);
  }
  return value;
}

export function clientUrl({ SYNOD_URL }: Settings): string {
  if (SYNOD_URL !== undefined) return SYNOD_URL;
  throw new CommandError(
    "SYNOD_URL is not set. Set it to a gateway's URL, or use synod dev, which has a runner of its own.",
  );
}

export function clientToken({ SYNOD_TOKEN, SYNOD_TOKEN_FILE }: Settings): Token {
  if (SYNOD_TOKEN && SYNOD_TOKEN_FILE)
    throw new CommandError('Set SYNOD_TOKEN or SYNOD_TOKEN_FILE, not both.');
  if (SYNOD_TOKEN_FILE !== undefined) return tokenInFile(SYNOD_TOKEN_FILE);
  if (SYNOD_TOKEN !== undefined) return SYNOD_TOKEN;
  throw new CommandError('SYNOD_TOKEN is not set. An admin makes a token with admin.create_token.');
}

export function secretsIn(settings: Settings): string[] {
  const { SYNOD_TOKEN, SYNOD_ADMIN_TOKEN, SYNOD_OIDC_CLIENT_SECRET } = settings;
  return [SYNOD_TOKEN, SYNOD_ADMIN_TOKEN, SYNOD_OIDC_CLIENT_SECRET].filter((token) => token !== undefined);
}
