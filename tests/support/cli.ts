import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { killDescendants } from './descendants.ts';

export const repositoryRoot = fileURLToPath(new URL('../..', import.meta.url));
export const version: string = JSON.parse(readFileSync(join(repositoryRoot, 'package.json'), 'utf8')).version;

/** CI's selection, which leaves out what it has no time for. */
export const isQuick = process.env.SYNOD_TEST_BACKING === 'quick';

/** The test run's own build, which `global-setup.ts` names, or else the usual one. */
export function builtCli(): string {
  return join(process.env.SYNOD_TEST_BUILD ?? join(repositoryRoot, 'apps/cli/dist'), 'synod.js');
}

export type Variables = Record<string, string>;

/** Makes a child kill itself when its stdin closes, which it does however its parent ends. */
const LIFELINE =
  'data:text/javascript,process.stdin.on("end",()=>process.kill(process.pid,"SIGKILL")).resume()';

/** Most of a test's processes are gone before optimised code would pay for its compiling. The benchmark's run as users' do. */
function flagsFor(lasting = false): string[] {
  if (!process.env.VITEST) return [];
  return [...(lasting ? [] : ['--no-opt']), '--single-threaded-gc', '--min-semi-space-size=8'];
}

function spawnCli(
  bin: string,
  args: string[],
  variables: Variables,
  stderr: number | 'pipe',
  { user, lasting }: Pick<ServerCommand, 'user' | 'lasting'> = {},
): ChildProcess {
  // Nothing is inherited, so that a developer's own SYNOD_* settings never reach a test.
  return spawn(user?.node ?? process.execPath, [...flagsFor(lasting), '--import', LIFELINE, bin, ...args], {
    env: variables,
    uid: user?.uid,
    gid: user?.uid,
    stdio: ['pipe', 'pipe', stderr],
  });
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export async function resultOf(child: ChildProcess): Promise<CliResult> {
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
    once(child, 'exit'),
  ]);
  return { code, stdout, stderr };
}

/** Runs a command of the built CLI to its end. */
export function runCli(args: string[], variables: Variables = {}): Promise<CliResult> {
  return resultOf(spawnCli(builtCli(), args, variables, 'pipe'));
}

export interface ServerCommand {
  /** Without `--port`. */
  args: string[];
  variables?: Variables;
  logFile: string;
  bin?: string;
  /** For a runner, which takes no `--port`. */
  portless?: boolean;
  /** Another user to run it as, and a Node that they may run. It takes root. */
  user?: { uid: number; node: string };
  /** It serves a whole test run. */
  lasting?: boolean;
}

/** `synod dev`, `serve` or `runner`. A server takes a free port at its first start, and the same one after that. */
export class ServerProcess {
  url = '';
  /** What it printed at its last start. */
  stdout = '';
  private child?: ChildProcess;

  constructor(readonly command: ServerCommand) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Resolves once it is ready. It does nothing while the process runs. */
  async start(): Promise<void> {
    if (this.child) return;
    const { args, variables = {}, logFile, bin = builtCli(), portless } = this.command;
    const log = openSync(logFile, 'a');
    const port = portless ? [] : ['--port', this.url ? new URL(this.url).port : '0'];
    const child = spawnCli(bin, [...args, ...port], variables, log, this.command);
    closeSync(log);
    this.child = child;
    this.stdout = '';

    this.url = await new Promise((resolve, reject) => {
      child.stdout?.setEncoding('utf8').on('data', (chunk: string) => {
        this.stdout += chunk;
        const url = /is ready at (\S+)\n/.exec(this.stdout)?.[1];
        if (url) resolve(url);
      });
      child.on('error', reject).on('exit', (code, signal) => {
        this.child = undefined;
        reject(new Error(`synod ${args.join(' ')} ended with ${signal ?? code}:\n${this.log()}`));
      });
    });
  }

  /** Resolves to the exit code once the process has gone. */
  async stop(signal: NodeJS.Signals): Promise<number | null> {
    if (!this.child) return null;
    const exited = once(this.child, 'exit');
    this.child.kill(signal);
    return (await exited)[0];
  }

  /** Kills it, and resolves once its agents have gone too, so that none writes to a folder that is being removed. */
  async end(): Promise<void> {
    if (this.pid !== undefined) await killDescendants(this.pid);
    await this.stop('SIGKILL');
  }

  log(): string {
    return readFileSync(this.command.logFile, 'utf8');
  }
}
