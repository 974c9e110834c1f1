/** `npm run test:guides -- [NAME…]` follows guides word for word, each in a home folder of its own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { findOrFetchBinary } from '../servers/binaries.ts';
import { builtCli, repositoryRoot } from '../support/cli.ts';
import { missingLines, scriptOf, stepsOf } from './script.ts';

const GUIDES = [
  'getting-started',
  'ticket-to-pull-request',
  'fleet-upgrade',
  'incident',
  'council',
  'several-teams',
];
const PATIENCE_MS = 10 * 60_000;

/** Resolves to what went wrong. */
async function follow(name: string, home: string): Promise<string[]> {
  const steps = stepsOf(readFileSync(join(repositoryRoot, `docs/guides/${name}.md`), 'utf8'));
  const bin = join(home, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'synod'), `#!/bin/sh\nexec node '${builtCli()}' "$@"\n`, { mode: 0o755 });
  const shell = spawn('bash', ['-c', scriptOf(steps, home)], {
    // The first guide writes files, and needs nothing of the clone.
    cwd: name === GUIDES[0] ? home : repositoryRoot,
    env: { HOME: home, PATH: [bin, process.env.PATH].join(delimiter) },
    stdio: ['ignore', 'inherit', 'inherit'],
    timeout: PATIENCE_MS,
  });
  const [exitCode] = await once(shell, 'exit');

  const taken = steps.filter((_, index) => existsSync(join(home, String(index))));
  return taken.flatMap((step, index) => {
    const printed = readFileSync(join(home, String(index)), 'utf8');
    const faults = missingLines(step, printed).map((line) => `It did not print: ${line}`);
    if (exitCode !== 0 && index === taken.length - 1) faults.push('It failed.');
    return faults.length > 0 ? [[step.commands, printed, ...faults].join('\n')] : [];
  });
}

// Now, since a guide's shell has none of the settings that a download may need.
await findOrFetchBinary('gitea');

for (const name of process.argv.length > 2 ? process.argv.slice(2) : GUIDES) {
  const home = mkdtempSync(join(tmpdir(), 'synod-guide-'));
  const faults = await follow(name, home).finally(() => rmSync(home, { recursive: true, force: true }));
  console.log([`${name}: ${faults.length > 0 ? 'FAILED' : 'ok'}`, ...faults].join('\n\n'));
  if (faults.length > 0) process.exitCode = 1;
}
