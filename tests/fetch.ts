// Fetches what the slow suites need, so that CI can do so while the quick ones run.
import { installAgents } from './agents/support/install.ts';
import { findOrFetchChromium } from './console/support/chromium.ts';
import { type Program, pinnedBinary, programs } from './servers/binaries.ts';

/** The quick tests fetch the first three themselves, and only the benchmark needs the last. */
const LEFT_OUT: Program[] = ['mongod', 'nats-server', 'git-lfs', 'temporal'];

for (const program of programs) if (!LEFT_OUT.includes(program)) await pinnedBinary(program);
await findOrFetchChromium();
installAgents();
