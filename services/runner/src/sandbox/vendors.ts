import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { cliFolderOf, type Variables, type Vendor } from '../process/index.ts';

/** Where a CLI keeps its threads and its login. */
interface AgentState {
  folders: string[];
  /** Files that name programs or endpoints for later runs, each with what stands for a missing one. */
  settings: Record<string, string>;
  /** Further files and folders of that kind, which count only where they exist. */
  extensions: string[];
  /** Settings that lie outside its folders. */
  readable: string[];
}

/** The `settings` and `extensions` of each CLI that keeps all of its state in one folder. */
const stateFiles = {
  anthropic: {
    settings: { 'settings.json': '{}\n' },
    extensions: ['CLAUDE.md', 'agents', 'commands', 'hooks', 'local', 'plugins', 'skills'],
  },
  openai: { settings: { 'config.toml': '' }, extensions: ['.env', 'AGENTS.md', 'hooks.json', 'rules'] },
  google: {
    settings: { 'settings.json': '{}\n' },
    extensions: ['.env', 'GEMINI.md', 'commands', 'extensions', 'policies'],
  },
  xai: { settings: {}, extensions: [] },
};

export function stateOf(vendor: Vendor, variables: Variables): AgentState {
  if (vendor === 'opencode') {
    const xdg = (kind: string, usual: string): string =>
      join(variables[`XDG_${kind}_HOME`] || join(variables.HOME ?? '', usual), 'opencode');
    const folders = [xdg('DATA', '.local/share'), xdg('STATE', '.local/state'), xdg('CACHE', '.cache')];
    return { folders, settings: {}, extensions: [], readable: [xdg('CONFIG', '.config')] };
  }
  const folder = cliFolderOf(vendor, variables);
  const { settings, extensions } = stateFiles[vendor];
  return {
    folders: [folder],
    settings: Object.fromEntries(Object.entries(settings).map(([name, text]) => [join(folder, name), text])),
    extensions: extensions.map((name) => join(folder, name)),
    readable: [],
  };
}

/** A model's API, with the keys that are meant for it. */
export interface Endpoint {
  url: URL;
  keys: string[];
}

interface Provider {
  usualUrl: string;
  urlVariable: string;
  keyVariables: string[];
  /** For an agent that has signed in, and has no key. */
  loginUrls: string[];
}

const providers = {
  anthropic: {
    usualUrl: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
    loginUrls: ['https://platform.claude.com'],
  },
  openai: {
    usualUrl: 'https://api.openai.com',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    loginUrls: ['https://chatgpt.com', 'https://auth.openai.com'],
  },
  google: {
    usualUrl: 'https://generativelanguage.googleapis.com',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    loginUrls: ['https://cloudcode-pa.googleapis.com', 'https://oauth2.googleapis.com'],
  },
  xai: {
    usualUrl: 'https://api.x.ai',
    urlVariable: 'XAI_BASE_URL',
    keyVariables: ['XAI_API_KEY', 'GROK_API_KEY'],
    loginUrls: [],
  },
} satisfies Record<string, Provider>;

const optionalText = z.string().optional();
const codexSettings = z.object({
  model_provider: z.string().default('openai'),
  openai_base_url: optionalText,
  model_providers: z
    .record(z.string(), z.object({ base_url: optionalText, env_key: optionalText }))
    .default({}),
});
const opencodeSettings = z.object({
  provider: z.record(
    z.string(),
    z.object({ options: z.object({ baseURL: optionalText, apiKey: optionalText }).default({}) }),
  ),
});

/** What a CLI's own settings say of a provider. */
type Override = { url?: string; key?: string };

/** Settings that cannot be read open nothing, and the CLI itself will say what is wrong with them. */
function overridesOf(vendor: Vendor | undefined, variables: Variables): Record<string, Override> {
  try {
    if (vendor === 'openai') {
      const text = readFileSync(join(cliFolderOf(vendor, variables), 'config.toml'), 'utf8');
      const { model_provider, model_providers, openai_base_url } = codexSettings.parse(parseToml(text));
      const { base_url = openai_base_url, env_key = '' } = model_providers[model_provider] ?? {};
      return { openai: { url: base_url, key: variables[env_key] } };
    }
    if (vendor !== 'opencode') return {};
    const { provider } = opencodeSettings.parse(JSON.parse(variables.OPENCODE_CONFIG_CONTENT ?? ''));
    return Object.fromEntries(
      Object.entries(provider).map(([name, { options }]) => {
        const variable = /^\{env:(\w+)\}$/.exec(options.apiKey ?? '')?.[1];
        return [name, { url: options.baseURL, key: variable ? variables[variable] : options.apiKey }];
      }),
    );
  } catch {
    return {};
  }
}

/** Its own vendor's, those that its settings name, and those that it was given a key or an address for. */
export function endpointsOf(vendor: Vendor | undefined, variables: Variables): Endpoint[] {
  const overrides = new Map(Object.entries(overridesOf(vendor, variables)));
  const known = new Map<string, Provider>(Object.entries(providers));
  return [...new Set([...known.keys(), ...overrides.keys()])].flatMap((name) => {
    const [provider, override] = [known.get(name), overrides.get(name)];
    const given = [override?.key, ...(provider?.keyVariables ?? []).map((one) => variables[one])];
    const keys = [...new Set(given.filter((key): key is string => Boolean(key)))];
    const named = override?.url || variables[provider?.urlVariable ?? ''];
    if (name !== vendor && keys.length === 0 && !named) return [];
    const logins = keys.length === 0 && !named ? (provider?.loginUrls ?? []) : [];
    return [named || provider?.usualUrl || '', ...logins].flatMap((text) => {
      const url = URL.parse(text);
      return url && ['http:', 'https:'].includes(url.protocol) ? { url, keys } : [];
    });
  });
}
