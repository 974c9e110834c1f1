// Fetches what the tests need, so that CI can do so while the quick checks run.
import { installAgents } from './agents/support/install.ts';
import { findOrFetchChromium } from './console/support/chromium.ts';
import { type Program, pinnedBinary, programs } from './servers/binaries.ts';

const FOR_UNIT_TESTS: Program[] = ['git-lfs', 'gitea'];
const ONLY_FOR_THE_BENCHMARK: Program = 'temporal';

for (const program of [...FOR_UNIT_TESTS, ...programs])
  if (program !== ONLY_FOR_THE_BENCHMARK) await pinnedBinary(program);
await findOrFetchChromium();
installAgents();
