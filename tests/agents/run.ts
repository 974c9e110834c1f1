import { spawnSync } from 'node:child_process';
import { putBubblewrapOnPath } from '../servers/binaries.ts';
import { canStartPrivateServers } from '../servers/servers.ts';
import { repositoryRoot } from '../support/cli.ts';
import { installAgents } from './support/install.ts';

/** Runs the rest of the command line in a network namespace that has only loopback. */
const ISOLATE = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

function run([program = '', ...args]: string[], stdio: 'inherit' | 'ignore'): number {
  return spawnSync(program, args, { cwd: repositoryRoot, stdio }).status ?? 1;
}

/** Servers from a URL or from Docker lie outside the namespace. */
async function canIsolate(): Promise<boolean> {
  if (process.env.SYNOD_TEST_MONGODB_URL || process.env.SYNOD_TEST_NATS_URL) return false;
  return run([...ISOLATE, 'true'], 'ignore') === 0 && (await canStartPrivateServers());
}

// Whatever needs the network comes first.
installAgents();
await putBubblewrapOnPath();
const isIsolated = await canIsolate();
if (!isIsolated) console.warn('No network namespace here: only proxy settings keep the agents on loopback.');

const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'tests/agents/vitest.config.ts'];
process.exitCode = run(
  [...(isIsolated ? ISOLATE : []), process.execPath, ...vitest, ...process.argv.slice(2)],
  'inherit',
);
