import { randomBytes } from 'node:crypto';
import { basename, dirname } from 'node:path';
import { type ServiceName, serviceNames } from '@synod/contracts';
import { afterAll, beforeAll, beforeEach, describe, expect, inject } from 'vitest';
import { isolatedCluster } from '../servers/index.ts';
import { isQuick, type Variables } from './cli.ts';
import { type BackingName, Deployment, type DeploymentAccess } from './deployment.ts';
import { followLogs, isErrorLine } from './logs.ts';
import { Synod } from './synod.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** The backings under test, each with the deployment that ordinary suites share. */
    deployments: Partial<Record<BackingName, DeploymentAccess>>;
  }
}

export interface SuiteOptions {
  /**
   * A deployment of the suite's own, for killing processes or acting as the first admin. It costs seconds.
   * Otherwise the suite gets a new organisation in a shared one.
   */
  private?: boolean;
  /** On the cluster, the services that get processes of their own, or `true` for each. Implies `private`. */
  apart?: true | ServiceName[];
  /** Environment variables for every process. Implies `private`. */
  settings?: Variables;
  /** Do not fail the suite when a process logs an error. Implies `private`. */
  allowErrorLogs?: boolean;
}

const LINES_SHOWN = 60;

/** The files in `tests/e2e` that turn on the store, the bus or replicas. Only they get the cluster in a `quick` run. */
const ABOUT_THE_BACKING = [
  'changes',
  'children',
  'concurrency',
  'crashes',
  'erasure',
  'ledger',
  'many-runs',
  'mcp-cancel',
  'metrics',
  'notifications',
  'retention',
  'sealing',
  'tasks',
  'tracing',
  'triggers',
  'values',
  'work',
];

function isUnderTest(backing: BackingName): boolean {
  if (!(backing in inject('deployments'))) return false;
  if (backing === 'embedded' || !isQuick) return true;
  const path = expect.getState().testPath ?? '';
  return basename(dirname(path)) === 'e2e' && ABOUT_THE_BACKING.includes(basename(path, '.test.ts'));
}

function describeOn(backing: BackingName, body: (synod: Synod) => void, options: SuiteOptions): void {
  const synod = new Synod(backing);
  let own: Deployment | undefined;
  let logged = (): string[] => [];

  beforeAll(async () => {
    const shared = inject('deployments')[backing];
    if (shared && !Object.values(options).some(Boolean)) {
      logged = followLogs(shared.logFiles);
      return synod.attach(shared, { org: `org-${randomBytes(6).toString('hex')}` });
    }
    const cluster = backing === 'cluster' ? isolatedCluster(inject('servers')) : undefined;
    const apart = options.apart === true ? serviceNames : options.apart;
    own = new Deployment({ cluster, together: true, apart, settings: options.settings });
    await own.start();
    logged = followLogs(own.access.logFiles, true);
    return synod.attach(own.access, { own });
  });

  beforeEach(({ onTestFailed }) => {
    onTestFailed(() => {
      const lines = logged().slice(-LINES_SHOWN);
      if (lines.length > 0) console.error(['Synod logged:', ...lines].join('\n'));
    });
  });

  afterAll(async () => {
    await synod.detach();
    const errors = logged().filter(isErrorLine).slice(0, LINES_SHOWN);
    await own?.remove();
    if (!options.allowErrorLogs) expect(errors, 'errors logged while this suite ran').toEqual([]);
  });

  body(synod);
}

/** Declares a suite once for `synod dev`, and once for two replicas of each service on MongoDB and NATS. */
export function describeOnBothBackings(
  name: string,
  body: (synod: Synod) => void,
  options: SuiteOptions = {},
): void {
  for (const backing of ['embedded', 'cluster'] as const) {
    describe.skipIf(!isUnderTest(backing))(`${name} (${backing})`, () => describeOn(backing, body, options));
  }
}
