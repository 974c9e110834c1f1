import type { Readable } from 'node:stream';
import { type ChildPlan, type Exit, startChild } from './child.ts';

/** Gets text as it was printed. While its promise is pending, no more is read. */
type TextReader = (text: string) => void | Promise<void>;

interface RunPlan extends ChildPlan {
  /** Written to stdin, which is then closed. */
  input?: string;
  onStdout: TextReader;
  onStderr: TextReader;
  /** TERM, and KILL after a grace. */
  stop?: AbortSignal;
  /** KILL at once. */
  kill?: AbortSignal;
}

/** Runs a child until it has ended and its output is read. Throws a `StartError`, or what a reader threw. */
export async function runToEnd(plan: RunPlan): Promise<Exit> {
  const child = await startChild(plan);
  plan.stop?.addEventListener('abort', child.stop);
  plan.kill?.addEventListener('abort', child.kill);
  if (plan.stop?.aborted) child.stop();
  if (plan.kill?.aborted) child.kill();
  child.stdin.end(plan.input);

  const read = async (output: Readable, reader: TextReader): Promise<void> => {
    try {
      for await (const text of output.setEncoding('utf8')) await reader(text);
    } catch (error) {
      child.kill();
      throw error;
    }
  };
  const reads = await Promise.allSettled([
    read(child.stdout, plan.onStdout),
    read(child.stderr, plan.onStderr),
  ]);
  const exit = await child.ended;
  plan.stop?.removeEventListener('abort', child.stop);
  plan.kill?.removeEventListener('abort', child.kill);
  for (const one of reads) if (one.status === 'rejected') throw one.reason;
  return exit;
}
