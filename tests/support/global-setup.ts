import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProvidedContext } from 'vitest';
import type { TestProject } from 'vitest/node';
import { isolatedCluster, putBubblewrapOnPath } from '../servers/index.ts';
import { repositoryRoot } from './cli.ts';
import { type BackingName, Deployment } from './deployment.ts';

/** SYNOD_TEST_BACKING keeps a run to one backing, which is quicker while writing a test. */
function backingsUnderTest(hasServers: boolean): BackingName[] {
  const only = process.env.SYNOD_TEST_BACKING;
  if (only === 'embedded' || only === 'cluster') return [only];
  if (only && only !== 'quick') throw new Error('SYNOD_TEST_BACKING must be embedded, cluster or quick.');
  return hasServers ? ['embedded', 'cluster'] : ['embedded'];
}

/** Builds the CLI for this run alone, and returns the folder. */
function buildCli(): string {
  const name = `tests-${process.pid}`;
  const args = ['--import', 'tsx', 'apps/cli/build.ts', '--name', name];
  execFileSync(process.execPath, args, { cwd: repositoryRoot, stdio: 'pipe' });
  return join(repositoryRoot, '.cache/builds', name);
}

interface Started {
  deployments: ProvidedContext['deployments'];
  remove(): Promise<void>;
}

async function start(servers: ProvidedContext['servers']): Promise<Started> {
  const build = buildCli();
  await putBubblewrapOnPath();
  process.env.SYNOD_TEST_BUILD = build;

  const started: Deployment[] = [];
  const remove = async (): Promise<void> => {
    await Promise.all(started.map((one) => one.remove()));
    rmSync(build, { recursive: true });
  };
  const deployments: ProvidedContext['deployments'] = {};
  try {
    for (const backing of backingsUnderTest(servers !== undefined)) {
      const deployment = new Deployment({
        cluster: backing === 'cluster' ? isolatedCluster(servers) : undefined,
        together: true,
        lasting: true,
      });
      started.push(deployment);
      await deployment.start();
      deployments[backing] = deployment.access;
    }
  } catch (error) {
    await remove();
    throw error;
  }
  return { deployments, remove };
}

// Vitest loads this file anew for each project that names it, and they are to share one build and its deployments.
const scope = globalThis as { synodTestDeployments?: Started };

/** Starts the deployments that ordinary suites share. The project that starts them removes them, once all have run. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const isFirst = !scope.synodTestDeployments;
  scope.synodTestDeployments ??= await start(project.getProvidedContext().servers);
  const { deployments, remove } = scope.synodTestDeployments;
  project.provide('deployments', deployments);
  return async () => {
    if (!isFirst) return;
    scope.synodTestDeployments = undefined;
    await remove();
  };
}
