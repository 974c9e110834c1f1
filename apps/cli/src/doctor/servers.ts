import { currentToken } from '@synod/client';
import { getServerStatus, isRefusal, type Output, type RunnerStatus } from '@synod/contracts';
import { type Connection, overHttp } from '@synod/runner';
import type { Logger } from '@synod/telemetry';
import { messageOf } from '../command-error.ts';
import { checkBacking } from '../host/readiness.ts';
import type { Invocation } from '../invocation.ts';
import { isAlive, readServerFile } from '../local/client.ts';
import type { DataFolder } from '../local/data-folder.ts';
import { LoginFile } from '../login/logins.ts';
import { proxyFor } from '../network/proxy-choice.ts';
import { connect as connectAsClient } from '../runner/command.ts';
import { clusterAddress, connect as connectToCluster } from '../serve/cluster.ts';
import type { Settings } from '../settings.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

export interface ServerPlan {
  settings: Settings;
  variables: Invocation['variables'];
  folder: DataFolder;
  /** Where `synod login` keeps its logins, whatever `--data` says. */
  loginFolder: DataFolder;
  /** That of this command. */
  version: string;
  log: Logger;
}

const ANSWER_TIMEOUT_MS = 10_000;
const PROXY_FIX = ' Check the proxy too, or list the host in NO_PROXY.';

/** The servers that the settings name, or else the local one. */
export async function checkServers(plan: ServerPlan): Promise<Finding[]> {
  const { SYNOD_URL, SYNOD_MONGODB_URL, SYNOD_NATS_URL } = plan.settings;
  const checks = [
    ...(SYNOD_MONGODB_URL || SYNOD_NATS_URL ? [checkCluster(plan)] : []),
    SYNOD_URL ? checkNamed(SYNOD_URL, plan) : checkLocal(plan),
  ];
  return (await Promise.all(checks)).flat();
}

async function checkCluster({ settings, log }: ServerPlan): Promise<Finding[]> {
  const fix =
    'Start a MongoDB replica set and NATS with JetStream, and set SYNOD_MONGODB_URL and SYNOD_NATS_URL.';
  try {
    const backing = await connectToCluster(clusterAddress(settings), log);
    const { store, bus } = await checkBacking(backing).finally(() => backing.close());
    return Object.entries({ MongoDB: store, NATS: bus }).map(([name, answers]) =>
      answers ? ok('server', `${name} answers.`) : problem('server', `${name} does not answer.`, fix),
    );
  } catch (error) {
    return [problem('server', messageOf(error), fix)];
  }
}

async function checkNamed(
  url: string,
  { settings, variables, loginFolder, version, log }: ServerPlan,
): Promise<Finding[]> {
  const proxy = /^https?:/.test(url) && URL.canParse(url) ? proxyFor(new URL(url), variables) : undefined;
  const route = proxy ? [ok('server', `Calls to ${url} go through the proxy ${proxy.origin}.`)] : [];
  try {
    const usesLogin = url.startsWith('http') && !settings.SYNOD_TOKEN && !settings.SYNOD_TOKEN_FILE;
    const login = usesLogin ? await new LoginFile(loginFolder, url).connection() : undefined;
    await login?.renew?.();
    const SYNOD_TOKEN = login ? currentToken(login.token) : settings.SYNOD_TOKEN;
    const { connection, close } = await connectAsClient({ ...settings, SYNOD_TOKEN }, log);
    return [...route, ...(await checkStatus(connection, url, version).finally(close))];
  } catch (error) {
    const fix = isRefusal(error, 'auth.required')
      ? 'Set SYNOD_TOKEN to a token from admin.create_token, or run synod login.'
      : `Start the server, or correct SYNOD_URL and SYNOD_TOKEN.${proxy ? PROXY_FIX : ''}`;
    return [...route, problem('server', messageOf(error), fix)];
  }
}

async function checkLocal({ folder, version }: ServerPlan): Promise<Finding[]> {
  try {
    const file = await readServerFile(folder);
    if (!file || !isAlive(file.pid)) {
      return [ok('server', `No local server runs on ${folder.dir}. synod dev or synod mcp starts one.`)];
    }
    return await checkStatus(overHttp(file.url, (await folder.read('agent-token')) ?? ''), file.url, version);
  } catch (error) {
    const fix = 'Run synod stop, then start the server again.';
    return [problem('server', `The local server is not sound. ${messageOf(error)}`, fix)];
  }
}

async function checkStatus(connection: Connection, url: string, version: string): Promise<Finding[]> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  try {
    return judgeStatus(await connection.call(getServerStatus, {}, { signal }), url, version);
  } catch (error) {
    if (signal.aborted)
      throw new Error(`Synod did not answer at ${url} in ${ANSWER_TIMEOUT_MS / 1000} seconds.`);
    if (!isRefusal(error, 'auth.forbidden')) throw error;
    return [ok('server', `Synod answers at ${url} and knows the token, which may not read its status.`)];
  }
}

function judgeStatus(status: Output<typeof getServerStatus>, url: string, version: string): Finding[] {
  const found = `Synod ${status.version} answers at ${url}`;
  const absent = status.services.filter(({ live }) => !live);
  // A deployment that calls no other system needs no connector.
  const down = absent.filter(({ name }) => name !== 'connector');
  return [
    status.version === version
      ? ok('server', `${found}.`)
      : warning('server', `${found}, and this command is ${version}.`, 'Upgrade the older, and restart it.'),
    ...down.map(({ name }) => problem('server', `No ${name} service answers.`, `Run synod serve ${name}.`)),
    ...(absent.length > down.length
      ? [
          warning(
            'server',
            'No connector answers, so no other system is called.',
            'Run synod serve connector.',
          ),
        ]
      : []),
    ...status.runners.map(judgeRunner),
    ...(status.runners.length > 0 || down.length > 0
      ? []
      : [warning('server', 'No runner is connected, so tasks are refused.', 'Run synod runner.')]),
  ];
}

function judgeRunner(runner: RunnerStatus): Finding {
  const subject = `The runner ${runner.name}`;
  if (!runner.responding) {
    return problem(
      'server',
      `${subject} was last seen at ${runner.last_seen_at}.`,
      'Read its log, and restart it.',
    );
  }
  if (runner.config_file_changed_since_start) {
    return warning('server', `${subject} started before ${runner.config_path} was edited.`, 'Restart it.');
  }
  if (runner.executors.length === 0) {
    return warning('server', `${subject} has no agent.`, "Install one on the runner's PATH, and restart it.");
  }
  return ok('server', `${subject} offers ${runner.executors.join(', ')}.`);
}
