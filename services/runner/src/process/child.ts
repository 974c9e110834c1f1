import { type ChildProcessWithoutNullStreams, type StdioOptions, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import type { Variables } from './environment.ts';
import { findProgram } from './find-program.ts';
import { startGuardian } from './guardian.ts';
import { GRACE_MS, ProcessTree } from './process-tree.ts';

/** Every descendant inherits it, so it finds those that have left the child's group. */
const MARK_VARIABLE = 'SYNOD_PROCESS_TREE';
const IDLE_CHECK_MS = 100;
const IDLE_CHECKS = 5;
/** More than the kernel buffers for a pipe. */
const MOST_BYTES_LEFT = 8 * 1024 * 1024;

/** What a shell adds to the number of the signal that ended a program. */
export const SIGNALLED = 128;
const FATAL_SIGNALS = ['SIGABRT', 'SIGKILL', 'SIGSEGV', 'SIGTERM'] as const;

export interface ChildPlan {
  /** The program and its arguments. No shell reads them. */
  command: readonly string[];
  folder: string;
  /** The whole of it: see `childEnvironment`. */
  environment: Variables;
  confinement?: Confinement;
}

/** How to start a plan's program in a sandbox. It may throw a `StartError`. */
export type Confinement = (plan: ChildPlan) => Promise<Confined>;

export interface Confined extends Pick<ChildPlan, 'command' | 'environment'> {
  /** Its file descriptors after stderr. */
  channels: ('ipc' | 'pipe')[];
  attach(child: ChildProcessWithoutNullStreams): void;
  /** No process is left. */
  release(): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Child {
  readonly pid: number;
  /** What is written after the child has stopped reading is dropped. */
  readonly stdin: Writable;
  /** Read both: a full pipe holds the child back. Both end soon after `ended`. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles when the child has exited and what it left behind has been ended too. */
  readonly ended: Promise<Exit>;
  /** TERM for all of its processes, and KILL after a grace. */
  stop(): void;
  kill(): void;
}

/** The message names the cause and the fix. */
export class StartError extends Error {
  override readonly name = 'StartError';
}

function explain(error: NodeJS.ErrnoException, plan: ChildPlan): string {
  const { command, folder } = plan;
  const [program] = command;
  if (error.code === 'E2BIG') return `${program} could not be started, as ${longestOf(plan)}.`;
  const withNul = command.findIndex((word) => word.includes('\0'));
  if (withNul > 0) return `${program} could not be started: its argument ${withNul} holds a NUL character.`;
  if (!existsSync(folder)) return `The folder ${folder} does not exist. Restore it, or name another.`;
  if (error.code === 'ENOENT') return `${program} was not found. Install it, or give its full path.`;
  if (error.code === 'EACCES') return `${program} may not be run. Check its permissions and the folder's.`;
  return `${program} could not be started: ${error.message}`;
}

function longestOf({ command, environment }: ChildPlan): string {
  const words = [
    ...command.map((text, index) => ({
      name: `its argument ${index} (${JSON.stringify(text.slice(0, 30))}…)`,
      text,
    })),
    ...Object.entries(environment).map(([name, text = '']) => ({ name: `the variable ${name}`, text })),
  ];
  const { name, text } = words.reduce((one, other) => (other.text.length > one.text.length ? other : one));
  return `it was given more than the system allows. The longest is ${name}, with ${Buffer.byteLength(text)} bytes; Linux takes 128 KiB in one. Pass it in a file`;
}

/** A sandbox that fails to start its program exits as the program might have, so it is looked for beforehand. */
function checkProgram(plan: ChildPlan): void {
  const [program = ''] = plan.command;
  const { PATH = '/usr/bin:/bin' } = plan.environment;
  const paths = (program.includes('/') ? ['.'] : PATH.split(delimiter)).map((folder) =>
    resolve(plan.folder, folder, program),
  );
  if (paths.some((path) => findProgram(path, {}))) return;
  const code = paths.some(existsSync) ? 'EACCES' : 'ENOENT';
  throw new StartError(explain(Object.assign(new Error(code), { code }), plan));
}

/** A sandbox reports a signal as a shell does. Only these are told from exit codes, as others are in use. */
function exitOf(code: number | null, signal: NodeJS.Signals | null, isConfined: boolean): Exit {
  const meant = FATAL_SIGNALS.find((name) => isConfined && code === SIGNALLED + constants.signals[name]);
  return meant ? { code: null, signal: meant } : { code, signal };
}

async function spawnDetached(
  plan: ChildPlan & Partial<Confined>,
  mark: string,
  onPid: (pid: number) => void,
): Promise<Spawned> {
  const [program = '', ...args] = plan.command;
  const env = { ...plan.environment, PWD: plan.folder, [MARK_VARIABLE]: mark };
  const stdio: StdioOptions = ['pipe', 'pipe', 'pipe', ...(plan.channels ?? [])];
  const child = spawn(program, args, { cwd: plan.folder, env, detached: true, stdio });
  if (child.pid === undefined) throw (await once(child, 'error'))[0];
  onPid(child.pid);
  return child as Spawned;
}
type Spawned = ChildProcessWithoutNullStreams & { pid: number };

/** A descendant that could not be found may hold a pipe open, so the reader does not wait for it to close. */
function outputOf(pipe: Socket, ended: Promise<unknown>): Readable {
  const output = pipe.pipe(new PassThrough());
  pipe.on('error', () => {});
  pipe.once('close', () => output.end());
  void ended.then(() => {
    if (pipe.destroyed) return;
    const lastByte = pipe.bytesRead + MOST_BYTES_LEFT;
    let idleChecks = 0;
    const timer = setInterval(() => {
      // A paused pipe waits for a slow reader, and still has the child's last words in it.
      if (!pipe.isPaused()) idleChecks++;
      if (idleChecks > IDLE_CHECKS || pipe.bytesRead > lastByte || output.destroyed) pipe.destroy();
    }, IDLE_CHECK_MS).unref();
    pipe.once('close', () => clearInterval(timer));
  });
  return output;
}

/** Starts a program in a process group of its own, which nothing outlives. Throws a `StartError`. */
export async function startChild(plan: ChildPlan): Promise<Child> {
  if (process.platform === 'win32') {
    throw new StartError('Agents need process groups, which Windows lacks. Start the runner under WSL.');
  }
  if (plan.confinement) checkProgram(plan);
  const confined = await plan.confinement?.(plan);
  const mark = randomBytes(16).toString('hex');
  const guardian = startGuardian(mark);
  const child = await spawnDetached({ ...plan, ...confined }, mark, guardian.watch).catch((error) => {
    guardian.dismiss();
    throw new StartError(explain(error, plan));
  });
  const tree = new ProcessTree(child.pid, `${MARK_VARIABLE}=${mark}`);
  const ended = once(child, 'exit').then(async ([code, signal]): Promise<Exit> => {
    await tree.end(GRACE_MS);
    guardian.dismiss();
    confined?.release();
    return exitOf(code, signal, confined !== undefined);
  });
  child.stdin.on('error', () => {});
  confined?.attach(child);
  return {
    pid: child.pid,
    stdin: child.stdin,
    stdout: outputOf(child.stdout as Socket, ended),
    stderr: outputOf(child.stderr as Socket, ended),
    ended,
    stop: () => void tree.end(GRACE_MS),
    kill: () => void tree.end(0),
  };
}
