import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findBinary } from '../../servers/index.ts';
import { installAgents } from './install.ts';

export const DUMMY_KEY = 'dummy-key-for-the-scripted-model';

/** Models that each CLI knows, and offers its plain tools to. */
export const testModels = { claude: 'sonnet', codex: 'gpt-5.5', gemini: 'gemini-2.5-pro' } as const;
export type RealAgent = keyof typeof testModels;
export const realAgents = Object.keys(testModels) as RealAgent[];

const AGENT_PROGRAM = /^(claude|codex|gemini|opencode|agy|antigravity|grok)/;

export interface AgentHome {
  /** The whole environment of a runner or an agent. Add nothing from `process.env`. */
  variables: Record<string, string> & { HOME: string; PATH: string };
  /** A new empty folder, outside the home. */
  folder(): string;
  /** Where those folders lie. */
  workspaces: string;
  remove(): void;
}

/** A scratch home in which the pinned agents, and no others, are on PATH and talk to the model at `url`. */
export function createAgentHome(url: string): AgentHome {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'synod-agents-')));
  const made = (name: string): string => mkdirSync(join(root, name)) ?? join(root, name);
  const [home, workspaces] = [made('home'), made('workspaces')];
  for (const [path, text] of Object.entries(settingsFiles(url))) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  return {
    variables: {
      HOME: home,
      PATH: `${installAgents()}:${linkSystemPrograms(made('bin'))}`,
      // Codex refuses to put its helpers in a home that lies in the temporary folder.
      TMPDIR: made('tmp'),
      SHELL: '/bin/bash',
      // The model refuses to be a proxy, so a call to any other host ends there.
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
      NO_PROXY: '127.0.0.1,localhost',
      ...vendorVariables(url),
    },
    workspaces,
    folder: () => mkdtempSync(join(workspaces, 'folder-')),
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }),
  };
}

function linkSystemPrograms(bin: string): string {
  const programs = new Map<string, string>();
  for (const folder of ['/bin', '/usr/bin']) {
    for (const name of readdirSync(folder)) programs.set(name, join(folder, name));
  }
  programs.set('node', process.execPath);
  const bwrap = findBinary('bwrap');
  if (bwrap) programs.set('bwrap', bwrap);
  for (const [name, path] of programs) if (!AGENT_PROGRAM.test(name)) symlinkSync(path, join(bin, name));
  return bin;
}

function vendorVariables(url: string): Record<string, string> {
  const opencode = {
    model: 'anthropic/claude-sonnet-4-5',
    provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY } } },
  };
  return {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_EXECUTABLE: join(installAgents(), 'claude'),
    CLAUDE_CODE_MAX_RETRIES: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    OPENAI_API_KEY: DUMMY_KEY,
    CODEX_PATH: join(installAgents(), 'codex'),
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: DUMMY_KEY,
    GEMINI_MODEL: testModels.gemini,
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    // It would otherwise start itself a second time, for a larger heap.
    GEMINI_CLI_NO_RELAUNCH: 'true',
    OPENCODE_CONFIG_CONTENT: JSON.stringify(opencode),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
  };
}

function settingsFiles(url: string): Record<string, string> {
  return {
    '.codex/config.toml': `model = "${testModels.codex}"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[features]
plugins = false
apps = false
`,
    '.gemini/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    }),
  };
}
