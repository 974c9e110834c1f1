export interface Welcome {
  version: string;
  url: string;
  dataDir: string;
  agentToken: string;
  consoleToken: string;
  /** Undefined when the token came from SYNOD_ADMIN_TOKEN. */
  adminTokenFile?: string;
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Terminals are read and logged, so only tokens that can be revoked are printed: never the first admin's. */
export function welcome({
  version,
  url,
  dataDir,
  agentToken,
  consoleToken,
  adminTokenFile,
}: Welcome): string {
  const adminToken = adminTokenFile ? `$(cat ${shellWord(adminTokenFile)})` : '$SYNOD_ADMIN_TOKEN';
  const mcpUrl = `"${url}/mcp?toolsets=essentials"`;
  return `Synod ${version} is ready at ${url}
Data: ${dataDir}

Open the console. The link signs you in as an admin, so keep it from agents.

    ${url}/#token=${consoleToken}

Connect an agent. Its token can delegate tasks and build, start and work on harnesses, but not approve.
These list the essential tools. For all of them, leave out the URL's query.

  Claude Code
    claude mcp add --transport http synod ${mcpUrl} --header "Authorization: Bearer ${agentToken}"

  Codex (SYNOD_TOKEN must be set whenever it runs)
    export SYNOD_TOKEN=${agentToken}
    codex mcp add synod --url ${mcpUrl} --bearer-token-env-var SYNOD_TOKEN

The admin token, which can also approve, is in ${adminTokenFile ?? 'SYNOD_ADMIN_TOKEN'}. To list the harnesses:

    curl ${url}/v1/harness.list --header "Authorization: Bearer ${adminToken}" --header "Content-Type: application/json" --data '{}'

Press Ctrl-C to stop.`;
}
