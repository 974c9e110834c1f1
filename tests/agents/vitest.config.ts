import { fileURLToPath } from 'node:url';

// The timeouts only end a hang, so they leave room for a slow and busy machine.
export default {
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    name: 'agents',
    include: ['tests/agents/**/*.test.ts'],
    globalSetup: [
      'tests/console/support/global-setup.ts',
      'tests/servers/global-setup.ts',
      'tests/support/global-setup.ts',
    ],
    // On two cores the default is one file at a time, though a test mostly waits for one agent.
    maxWorkers: 3,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
  },
};
