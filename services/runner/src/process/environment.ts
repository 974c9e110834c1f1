import { join } from 'node:path';

export type Variables = Readonly<Record<string, string | undefined>>;

/** What the runner itself was given. */
export interface Host {
  variables: Variables;
  /** Synod's own credentials, such as the runner's token. No child gets a variable that holds one. */
  secrets: readonly string[];
}

/** A name, or a prefix that ends in `*`. */
type NamePattern = string;

const everyChild: NamePattern[] = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TMPDIR', 'TZ', 'LANG', 'LANGUAGE', 'LC_*', 'XDG_*'],
  ...[
    'HTTP_PROXY',
    'HTTPS_PROXY',
    'ALL_PROXY',
    'NO_PROXY',
    'http_proxy',
    'https_proxy',
    'all_proxy',
    'no_proxy',
  ],
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'],
];

// Claude's are named one by one: a runner started from inside Claude Code inherits that session's too.
const vendorVariables = {
  anthropic: [
    ...['ANTHROPIC_*', 'CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_OAUTH_TOKEN', 'CLAUDE_CODE_USE_*'],
    ...['CLAUDE_CODE_MAX_*', 'CLAUDE_CODE_DISABLE_*', 'CLAUDE_CODE_EXECUTABLE'],
    ...['DISABLE_AUTOUPDATER', 'DISABLE_TELEMETRY', 'DISABLE_ERROR_REPORTING'],
  ],
  openai: ['OPENAI_*', 'CODEX_HOME', 'CODEX_API_KEY', 'CODEX_PATH'],
  google: ['GEMINI_*', 'GOOGLE_*'],
  opencode: ['OPENCODE_*'],
  xai: ['XAI_*', 'GROK_*'],
} satisfies Record<string, NamePattern[]>;
export type Vendor = keyof typeof vendorVariables;

interface EnvironmentPlan {
  /** Left out, the child gets no vendor's variables. */
  vendor?: Vendor;
  /** From the config. They win over the runner's own. */
  env?: Variables;
  traceparent?: string;
}

function matches(name: string, pattern: NamePattern): boolean {
  return pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

export function childEnvironment(host: Host, { vendor, env, traceparent }: EnvironmentPlan): Variables {
  const allowed = [...everyChild, ...(vendor ? vendorVariables[vendor] : [])];
  const inherited = Object.entries(host.variables).filter(([name]) =>
    allowed.some((one) => matches(name, one)),
  );
  const all = Object.entries({ ...Object.fromEntries(inherited), ...env, TRACEPARENT: traceparent });
  const own = host.secrets.filter(Boolean);
  return Object.fromEntries(
    all.filter(([, value]) => value !== undefined && !own.some((secret) => value.includes(secret))),
  );
}

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|HEADERS)(_|$)/i;
const PASSWORD_IN_URL = /^(?:[a-z][\w+.-]*:\/\/)?[^/:@\s]*:([^/@\s]+)@/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/**
 * What to redact from a child's output: Synod's tokens, and the secrets in the environment that it was given.
 * The runner's other secrets do not count, as a password such as `postgres` would blot out ordinary text.
 */
export function knownSecrets(host: Host, environment: Variables): string[] {
  const found = Object.entries(environment).map(([name, value]) =>
    isSecretName(name) ? value?.replace(/^(Bearer|Basic|token) /i, '') : value?.match(PASSWORD_IN_URL)?.[1],
  );
  return [...host.secrets, ...found.filter((value) => value !== undefined)];
}

/** Where a vendor's CLI keeps its settings, its login and its threads. */
export function cliFolderOf(vendor: Exclude<Vendor, 'opencode'>, variables: Variables): string {
  const { HOME = '', CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME } = variables;
  return {
    anthropic: CLAUDE_CONFIG_DIR || join(HOME, '.claude'),
    openai: CODEX_HOME || join(HOME, '.codex'),
    google: join(GEMINI_CLI_HOME || HOME, '.gemini'),
    xai: join(HOME, '.grok'),
  }[vendor];
}
