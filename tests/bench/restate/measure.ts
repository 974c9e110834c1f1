import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, LocalServer } from '../../servers/local-server.ts';
import { installSidePackage } from '../../support/side-package.ts';
import { Poster } from '../poster.ts';
import type { Figures } from '../steps/figures.ts';
import { handoffsOf } from '../steps/load.ts';
import { measure, type Sizes } from '../steps/measure.ts';
import { startRestate } from './server.ts';

const READY_WITHIN_MS = 60_000;

/**
 * A `dispatched` step is an invocation of its own, which any worker may get, as any agent may get a work item.
 * An `inline` step runs in the workflow's process, and is only journalled.
 */
export type StepKind = 'dispatched' | 'inline';

interface Restate {
  binary: string;
  version: string;
  worker: string;
}

/** No install script runs: the server's package has one that reports the install. */
export function installRestate(): Restate {
  const source = new URL('sdk/', import.meta.url);
  const dir = installSidePackage({ name: 'restate', source, files: ['worker.js'] });
  const build = join(dir, `node_modules/@restatedev/restate-server-${process.platform}-${process.arch}`);
  const { version } = JSON.parse(readFileSync(join(build, 'package.json'), 'utf8'));
  return { binary: join(build, 'bin/restate-server'), version, worker: join(dir, 'worker.js') };
}

async function startWorker(script: string): Promise<LocalServer> {
  const url = `http://127.0.0.1:${await freePort()}`;
  return LocalServer.launch({
    binary: process.execPath,
    url,
    args: () => [script, url],
    env: { RESTATE_LOGGING: 'ERROR' },
    listening: 'Serving',
  });
}

/** Restate's listeners open before it has a partition to serve them from. */
async function onceReady(action: () => Promise<void>): Promise<void> {
  for (const deadline = performance.now() + READY_WITHIN_MS; ; await sleep(200)) {
    try {
      return await action();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

/** The same workflows as Synod's. One request starts each, and is answered at its end. */
export async function measureRestate(restate: Restate, kind: StepKind, sizes: Sizes): Promise<Figures> {
  const { server, adminUrl } = await startRestate(restate.binary);
  const poster = new Poster();
  const post = async (url: string, body: object): Promise<unknown> =>
    JSON.parse(await poster.post(new URL(url), JSON.stringify(body)));
  const runWorkflow = async (): Promise<number[]> => {
    const arrivals = await post(`${server.url}/${kind}/${randomUUID()}/run`, { steps: sizes.steps });
    if (!Array.isArray(arrivals)) throw new Error(`Restate answered ${JSON.stringify(arrivals)}`);
    return handoffsOf(arrivals, sizes.steps);
  };

  let worker: LocalServer | undefined;
  try {
    worker = await startWorker(restate.worker);
    const uri = worker.url;
    await onceReady(async () => {
      await post(`${adminUrl}/deployments`, { uri });
      await runWorkflow();
    });
    return await measure(`Restate ${restate.version}, ${kind}`, runWorkflow, sizes, {
      load: process.pid,
      restate: server.pid as number,
      worker: worker.pid as number,
    });
  } finally {
    poster.close();
    await Promise.all([worker?.stop(), server.stop()]);
  }
}
