#!/usr/bin/env node
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CommanderError } from 'commander';
import { describeFailure, exitCodes, messageOf, QuietExit } from './command-error.ts';
import { createProgram } from './program.ts';
import { openStdout } from './stdout.ts';

/** Set by the build. */
declare const SYNOD_VERSION: string;
declare const SYNOD_COMMIT: string | null;

const stop = new AbortController();
// The handlers stay: a terminal and npm both pass on one Ctrl-C, and the second must not cut the drain short.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());

const stdout = openStdout(() => stop.abort());

const script = fileURLToPath(import.meta.url);
// A bundle lies three folders below the package's root, in a checkout and when installed.
const installDir = join(script, '../../../..');

const program = createProgram({
  version: SYNOD_VERSION,
  commit: SYNOD_COMMIT,
  variables: process.env,
  homeDir: homedir(),
  workingDir: process.cwd(),
  installDir,
  examplesDir: join(installDir, 'examples'),
  script,
  input: () => process.stdin,
  stop: stop.signal,
  stdout,
  stderr: process.stderr,
  print: (text) => stdout.write(`${text}\n`),
});

// undici takes a while to load, so only those who have a proxy wait for it.
if (Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name) && process.env[name])) {
  program.hook('preAction', async () => (await import('./network/proxies.ts')).useProxies(process.env));
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : exitCodes.usage;
  else if (error instanceof QuietExit) process.exitCode = error.exitCode;
  else {
    process.stderr.write(`synod: ${describeFailure(error)}\n`);
    process.exitCode = exitCodes.failed;
  }
}

if (stdout.failure) {
  process.stderr.write(`synod: The output is incomplete. ${messageOf(stdout.failure)}\n`);
  process.exitCode = exitCodes.failed;
}

// A start that failed or was interrupted can leave connections open. Output is flushed first.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
