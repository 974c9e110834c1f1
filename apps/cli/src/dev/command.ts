import { SynodClient } from '@synod/client';
import { serviceNames } from '@synod/contracts';
import { rebuildViews } from '@synod/projector';
import { createLogger } from '@synod/telemetry';
import { connectorOptions } from '../host/connector-options.ts';
import { Host } from '../host/host.ts';
import { gatewayOptions } from '../host/services.ts';
import { startTelemetry } from '../host/telemetry.ts';
import { type Invocation, stopped, unlessStopped } from '../invocation.ts';
import { DataFolder } from '../local/data-folder.ts';
import { LocalRoutes } from '../local/routes.ts';
import { type RunnerFlags, readRunnerConfig } from '../runner/config.ts';
import { guardedPaths } from '../runner/secret-paths.ts';
import { readSettings, secretsIn } from '../settings.ts';
import { publishExamplesOnce } from './examples.ts';
import { allowUnlessTooWide, startLocalRunner } from './runner.ts';
import { keptAdminToken, keptToken } from './tokens.ts';
import { welcome } from './welcome.ts';

export async function dev(
  invocation: Invocation,
  options: RunnerFlags & { port?: number; data: string },
): Promise<void> {
  const settings = readSettings(invocation.variables);
  const config = await readRunnerConfig(invocation, options);
  const log = createLogger(settings.SYNOD_LOG_LEVEL);

  // The folder comes before the port: for a second `synod dev`, it is the refusal that says what is wrong.
  const folder = new DataFolder(options.data);
  const backing = await folder.open(log);
  const host = new Host(log, await startTelemetry(invocation, 'synod', log));
  const url = await host.listen('127.0.0.1', options.port ?? settings.SYNOD_PORT);

  const adminToken = settings.SYNOD_ADMIN_TOKEN ?? (await keptAdminToken(folder));
  const env = await host.start(serviceNames, backing, {
    gateway: { ...gatewayOptions(invocation, settings, folder.dir), adminToken },
    connector: connectorOptions(invocation, settings, { dataDir: folder.dir, url }),
  });
  const admin = new SynodClient({ url, token: adminToken });
  const agentToken = await keptToken('agent', folder, url, admin);
  const consoleToken = await keptToken('console', folder, url, admin);
  const token = await keptToken('runner', folder, url, admin);
  await publishExamplesOnce(folder, invocation.examplesDir, admin, log);
  const secrets = [adminToken, agentToken, consoleToken, ...secretsIn(settings)];
  const runner = await startLocalRunner(invocation, {
    url,
    token,
    config,
    folder,
    secrets,
    guarded: guardedPaths(invocation, settings, folder.dir),
    log,
    tracer: env.tracer,
  });

  const dismissal = new AbortController();
  const routes = new LocalRoutes(folder, url);
  await routes.open(host, log, {
    'rebuild-views': () => rebuildViews(env),
    connect: (editor) => allowUnlessTooWide(runner, editor.folder).then(() => ({ url, token: agentToken })),
    async stop() {
      dismissal.abort();
      return {};
    },
  });
  const adminTokenFile = settings.SYNOD_ADMIN_TOKEN ? undefined : folder.path('admin-token');
  invocation.print(
    welcome({
      version: invocation.version,
      url,
      dataDir: folder.dir,
      agentToken,
      consoleToken,
      adminTokenFile,
    }),
  );

  await unlessStopped(invocation.stop, stopped(dismissal.signal));
  await routes.closeAfter(async () => {
    // Someone is waiting at a terminal, so running tasks are interrupted at once.
    await runner.stop(0);
    await host.drain();
  });
}
