import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const contractTests = 'libs/eventing/src/contract/**/*.test.ts';
const servers = 'tests/servers/global-setup.ts';

/** The timeouts only end a hang, so they leave room for a slow and busy machine. */
const patient = { testTimeout: 300_000, hookTimeout: 300_000, expect: { poll: { timeout: 60_000 } } };
/** Every core is taken, so threads that help with garbage only add their cost. */
const execArgv = ['--single-threaded-gc', '--min-semi-space-size=16'];
/** Safe as no test replaces a module, and it saves loading them anew for each file. */
const sharingModules = { ...patient, execArgv, isolate: false };
const onDeployments = { ...sharingModules, globalSetup: [servers, 'tests/support/global-setup.ts'] };

/** The projects with a few long files start first, so that no core waits for one of them at the end. */
class LongFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const order = ['package', 'deploy', 'faults', 'e2e', 'contract', 'console', 'unit'];
    const rankOf = ({ project }: TestSpecification): number => order.indexOf(project.name);
    return (await super.sort(files)).sort((one, other) => rankOf(one) - rankOf(other));
  }
}

export default defineConfig({
  test: {
    // On two cores the default is one file at a time, though most of them spend much of it waiting.
    maxWorkers: Math.max(4, availableParallelism() - 1),
    sequence: { sequencer: LongFilesFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['{libs,services,apps}/*/src/**/*.test.ts', 'apps/cli/*.test.ts', 'scripts/**/*.test.ts'],
          exclude: [contractTests, '**/node_modules/**'],
          ...sharingModules,
        },
      },
      {
        test: {
          name: 'contract',
          include: [contractTests],
          globalSetup: [servers],
          ...patient,
        },
      },
      { test: { name: 'e2e', include: ['tests/{compatibility,e2e,fuzz}/**/*.test.ts'], ...onDeployments } },
      {
        test: {
          name: 'console',
          include: ['tests/console/**/*.test.ts'],
          ...onDeployments,
          globalSetup: ['tests/console/support/global-setup.ts', ...onDeployments.globalSetup],
        },
      },
      {
        test: {
          name: 'faults',
          include: ['tests/faults/*.test.ts'],
          ...patient,
          execArgv,
          testTimeout: 600_000,
        },
      },
      {
        test: {
          name: 'deploy',
          include: ['tests/deploy/*.test.ts'],
          globalSetup: ['tests/deploy/support/global-setup.ts'],
          ...patient,
          hookTimeout: 600_000,
        },
      },
      {
        test: { name: 'package', include: ['tests/package/**/*.test.ts'], ...patient, testTimeout: 600_000 },
      },
    ],
  },
});
