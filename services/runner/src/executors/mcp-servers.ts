import type { JsonObject } from '@synod/contracts';
import { isSecretName, type Variables } from '../process/index.ts';
import type { ExecutorConfig } from './config.ts';

/** One server, as an agent is told of it. Its settings may be secrets, so they travel in the agent's environment. */
export interface McpServer {
  name: string;
  command?: string[];
  url?: string;
  /** For each of a command's variables, or each of a url's headers, the agent's variable that holds its value. */
  settings: Record<string, string>;
}

/** The named servers of an executor, and the variables that they need. By default, all that it has. */
export function pickMcpServers(
  { mcp_servers: configured = {} }: ExecutorConfig,
  names: readonly string[] = Object.keys(configured),
): { servers: McpServer[]; env: Variables } {
  const env: Record<string, string> = {};
  const picked = Object.entries(configured).filter(([name]) => names.includes(name));
  const servers = picked.map(([name, { command, url, ...rest }]) => {
    const settings = Object.entries({ ...rest.env, ...rest.headers }).map(([setting, value]) => {
      const isSecret =
        isSecretName(setting.replaceAll('-', '_')) || /^(authorization|cookie)$/i.test(setting);
      // Its name decides whether a value is redacted from the agent's output.
      const holder = `MCP_${isSecret ? 'SECRET' : 'VALUE'}_${Object.keys(env).length}`;
      env[holder] = value;
      return [setting, holder];
    });
    return { name, command, url, settings: Object.fromEntries(settings) };
  });
  return { servers, env };
}

/** The `mcpServers` file that most agents read. They fill in the variables that it names. */
export function mcpConfigText(servers: McpServer[], more: JsonObject = {}): string {
  const entries = servers.map(({ name, command: [command, ...args] = [], url, settings }) => {
    const values = Object.fromEntries(
      Object.entries(settings).map(([setting, holder]) => [setting, `\${${holder}}`]),
    );
    return [
      name,
      { ...(url ? { type: 'http', url, headers: values } : { command, args, env: values }), ...more },
    ];
  });
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) });
}
