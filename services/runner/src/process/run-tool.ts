import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Variables } from './environment.ts';

export interface ToolCall {
  cwd: string;
  env: Variables;
  input?: Uint8Array | AsyncIterable<Uint8Array>;
  /** Takes the output, which then never passes through memory. */
  outputFile?: string;
  signal?: AbortSignal;
}

export interface ToolResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 1024 ** 3;
/** A program may end without reading all of its input. Its exit code tells whether that is a failure. */
const STOPPED_READING = new Set([
  'EPIPE',
  'ECONNRESET',
  'ERR_STREAM_PREMATURE_CLOSE',
  'ERR_STREAM_DESTROYED',
]);

const running = new Set<ChildProcess>();
process.once('exit', () => {
  for (const child of running) child.kill();
});

/**
 * Runs one of the runner's own tools, such as git, and settles only once it has gone. It rejects if there is no
 * exit code to judge by. An attempt makes hundreds of these calls, and a process library would double the cost of each.
 */
export async function runTool(program: string, args: readonly string[], call: ToolCall): Promise<ToolResult> {
  const { cwd, env, input, outputFile, signal } = call;
  const file = outputFile === undefined ? undefined : await open(outputFile, 'w');
  try {
    signal?.throwIfAborted();
    if (!existsSync(cwd)) throw new Error(`The folder ${cwd} does not exist.`);
    const child = spawn(program, args, {
      cwd,
      env,
      stdio: [input ? 'pipe' : 'ignore', file?.fd ?? 'pipe', 'pipe'],
    });
    await once(child, 'spawn');
    return await resultOf(child, call);
  } finally {
    await file?.close();
  }
}

async function resultOf(child: ChildProcess, { input, signal }: ToolCall): Promise<ToolResult> {
  const closed = once(child, 'close');
  const stop = (): void => void child.kill();
  running.add(child);
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  try {
    const [stdout, stderr] = await Promise.all([read(child.stdout), read(child.stderr), feed(child, input)]);
    const [exitCode, endedBy] = await closed;
    if (exitCode === null) throw new Error(`It was ended by ${endedBy}.`);
    return { exitCode, stdout, stderr: stderr.toString().trim() };
  } catch (error) {
    stop();
    await closed;
    throw error;
  } finally {
    running.delete(child);
    signal?.removeEventListener('abort', stop);
  }
}

async function feed({ stdin }: ChildProcess, input: ToolCall['input']): Promise<void> {
  if (!stdin || !input) return;
  await pipeline(input instanceof Uint8Array ? [input] : input, stdin).catch((error) => {
    if (!STOPPED_READING.has(error.code)) throw error;
  });
}

async function read(output: Readable | null): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of output ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) throw new Error('It printed more than 1 GiB.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
