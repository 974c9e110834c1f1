import type { Connection } from '@synod/client';
import { jsonLine, listableToolsets } from '@synod/contracts';
import { remoteServer } from '../client/connect.ts';
import { CommandError } from '../command-error.ts';
import { defaultDataOf, type Invocation, unlessStopped } from '../invocation.ts';
import { DataFolder } from '../local/data-folder.ts';
import { reachLocalServer } from '../local/launch.ts';
import type { RunnerFlags } from '../runner/config.ts';
import { readSettings, type Settings } from '../settings.ts';
import { Bridge, type BridgeOptions } from './bridge.ts';
import { withFolderResolved } from './messages.ts';

interface McpOptions extends RunnerFlags {
  data: string;
  toolsets?: string;
}
type Upstream = Pick<BridgeOptions, 'reach' | 'prepare'>;

export async function mcp(invocation: Invocation, options: McpOptions): Promise<void> {
  const settings = readSettings(invocation.variables);
  const query = queryOf(options.toolsets);
  const upstream = settings.SYNOD_URL
    ? remote(await remoteServer(settings.SYNOD_URL, settings, defaultDataOf(invocation)))
    : await local(invocation, settings, options);
  const bridge = new Bridge({
    ...upstream,
    query,
    send: (message) => invocation.print(jsonLine(message)),
  });
  await unlessStopped(invocation.stop, bridge.serve(invocation.input()));
}

function queryOf(list = ''): string {
  const names = list
    .toLowerCase()
    .split(/[,\s]+/)
    .filter(Boolean);
  const unknown = names.find((name) => !listableToolsets.some((known) => known === name));
  if (unknown)
    throw new CommandError(`There is no toolset "${unknown}". Choose from ${listableToolsets.join(', ')}.`);
  return names.length > 0 ? `?toolsets=${names.join(',')}` : '';
}

function remote(connection: Connection): Upstream {
  return {
    async reach() {
      await connection.renew?.();
      return connection;
    },
    prepare: (request) => request,
  };
}

async function local(
  invocation: Invocation,
  settings: Settings,
  { data, config, sandbox }: McpOptions,
): Promise<Upstream> {
  // A bad config is told here, where the editor shows it, and not only in the server's log.
  if (config) await (await import('../runner/config.ts')).readRunnerConfig(invocation, { config });
  const plan = { folder: new DataFolder(data), port: settings.SYNOD_PORT, config, sandbox };
  let reaching: Promise<Connection> | undefined;
  return {
    reach() {
      reaching ??= reachLocalServer(invocation, plan).finally(() => {
        reaching = undefined;
      });
      return reaching;
    },
    prepare: (request) => withFolderResolved(request, invocation.workingDir),
  };
}
