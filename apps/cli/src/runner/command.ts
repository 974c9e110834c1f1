import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { currentToken } from '@synod/client';
import { isRefusal, randomHex } from '@synod/contracts';
import { type Connection, insist, overBus, overHttp, type RunnerConfig, startRunner } from '@synod/runner';
import { createLogger, type Logger } from '@synod/telemetry';
import { CommandError, exitCodes, messageOf, withoutCredentials } from '../command-error.ts';
import { startTracing } from '../host/telemetry.ts';
import { type Invocation, stopped, unlessStopped } from '../invocation.ts';
import { clientToken, clientUrl, readSettings, type Settings, secretsIn } from '../settings.ts';
import { tlsFiles } from '../tls/files.ts';
import { explainConfig, type RunnerFlags, readRunnerConfig } from './config.ts';
import { Monitor } from './monitor.ts';
import { guardedPaths } from './secret-paths.ts';

/** A runner often starts together with its server. */
const PATIENCE_MS = 10_000;

interface Options extends RunnerFlags {
  data: string;
  port?: number;
  once?: boolean;
  /** In seconds. */
  wait?: number;
}

export async function runner(invocation: Invocation, options: Options): Promise<void> {
  if (options.wait && !options.once) throw new CommandError('--wait goes with --once.', exitCodes.usage);
  const { version, variables } = invocation;
  const settings = readSettings(variables);
  const config = await readRunnerConfig(invocation, options);
  const log = createLogger(settings.SYNOD_LOG_LEVEL);
  const { tracer, stop: stopTelemetry } = await startTracing(invocation, 'synod-runner', log);
  const monitor = new Monitor();
  const port =
    options.port === undefined ? undefined : await monitor.listen(settings.SYNOD_HOST, options.port);
  if (port) invocation.print(`Health checks and metrics are at ${port.url}`);
  const { connection, close } = await connect(settings, log);

  const token = clientToken(settings);
  const host = {
    variables,
    // A token in a file changes while the runner lives.
    get secrets() {
      return [...secretsIn(settings), currentToken(token)];
    },
  };
  const once = options.once ? { waitMs: options.wait && options.wait * 1000 } : undefined;
  // A council knows its members by their runner's name, so that must not change from one pod to the next.
  if (once) config.settings.name ??= 'once';
  // Several may run side by side on one config, and none has anything to come back to.
  const stateFolder = once
    ? join(options.data, 'runners', `once-${randomHex(6)}`)
    : stateFolderOf(options.data, config);
  const cleanUp = async (): Promise<void> => {
    if (once)
      await rm(stateFolder, { recursive: true, force: true }).catch((err) =>
        log.warn({ err }, 'A folder was left'),
      );
  };
  const guarded = guardedPaths(invocation, settings, options.data);
  const start = (): ReturnType<typeof startRunner> =>
    startRunner({
      config,
      connection: monitor.counting(connection),
      once,
      host,
      stateFolder,
      guarded,
      version,
      log,
      tracer,
    });
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PATIENCE_MS);
  void stopped(invocation.stop).then(() => patience.abort());
  const service = await insist(start, patience.signal).catch((error: unknown) =>
    cleanUp().then(() => explain(error)),
  );
  monitor.follow(service);

  const { name, executors } = service.profile;
  const url = withoutCredentials(clientUrl(settings));
  invocation.print(`The runner ${name} (${executors.join(', ') || 'no agents found'}) is ready at ${url}`);
  const item = await unlessStopped(invocation.stop, service.done ?? stopped(invocation.stop));
  if (item !== undefined) invocation.print(item ? `Its attempt at ${item} is over.` : 'No work came.');
  monitor.status = 'draining';
  await service.stop(config.settings.drain_sec * 1000);
  await Promise.all([close(), stopTelemetry(), port?.close(), cleanUp()]);
}

/** Runners with different configs can share a data folder. */
function stateFolderOf(data: string, { path }: RunnerConfig): string {
  return join(
    data,
    'runners',
    path ? createHash('sha256').update(path).digest('hex').slice(0, 12) : 'default',
  );
}

export async function connect(
  settings: Settings,
  log: Logger,
): Promise<{ connection: Connection; close(): Promise<void> }> {
  const [url, token] = [clientUrl(settings), clientToken(settings)];
  if (url.startsWith('http')) return { connection: overHttp(url, token), close: async () => {} };
  const { openBusClient } = await import('@synod/eventing/cluster/client');
  const { bus, close } = await openBusClient({
    natsUrl: url,
    natsTls: tlsFiles(settings, 'NATS'),
    namespace: settings.SYNOD_NATS_NAMESPACE,
    log,
  }).catch((error: unknown) => Promise.reject(new CommandError(`${messageOf(error)}. Check SYNOD_URL.`)));
  return { connection: overBus(bus, token), close };
}

function explain(error: unknown): never {
  if (!isRefusal(error)) return explainConfig(error);
  const fix = error.code.startsWith('auth.')
    ? 'SYNOD_TOKEN must be a token with the role runner, from admin.create_token, or SYNOD_TOKEN_FILE must hold one.'
    : 'Check SYNOD_URL, and over NATS also SYNOD_NATS_NAMESPACE.';
  throw new CommandError(`The runner could not register. ${error.message} ${fix}`);
}
