import { constants } from 'node:os';
import { childEnvironment, knownSecrets, Redactor, runToEnd, StartError, Tail } from '../process/index.ts';
import type { WorkLease } from './lease.ts';
import { AttemptFailure } from './setbacks.ts';

/** In characters. It goes into events and into the next agent's prompt. */
const OUTPUT_TAIL = 16_000;
const QUOTED_TAIL = 1000;
/** As a shell reports a program that a signal ended. */
const SIGNALLED = 128;

type Ran = { exit_code: number; output_tail: string };

export async function runCommand(lease: WorkLease, command: string[], folder: string): Promise<void> {
  const ran = await runProgram(lease, command, folder, { retryable: false });
  await lease.complete({ output: { ...ran, passed: ran.exit_code === 0 } });
}

/** A failure is retried, since a setup often depends on the network. */
export async function runSetup(lease: WorkLease, command: string[], folder: string): Promise<void> {
  const code = 'workspace.setup_failed';
  const ran = await runProgram(lease, command, folder, { code });
  if (ran.exit_code === 0) return;
  const message = `The project's setup exited with ${ran.exit_code} on the runner ${lease.runner.profile.name}: ${ran.output_tail.slice(-QUOTED_TAIL)}`;
  throw new AttemptFailure(message, { code, details: ran });
}

/** Runs a program without a shell and without any vendor's variables. Its two outputs are read as one. */
async function runProgram(
  lease: WorkLease,
  command: string[],
  folder: string,
  ifNotStarted: AttemptFailure['facts'],
): Promise<Ran> {
  const { runner, claim, stop, kill } = lease;
  const environment = childEnvironment(runner.host, { traceparent: claim.traceparent });
  const redactor = new Redactor(knownSecrets(runner.host, environment));
  const [stdout, stderr, tail] = [redactor.stream(), redactor.stream(), new Tail(OUTPUT_TAIL)];
  const plan = {
    command,
    folder,
    environment,
    onStdout: (text: string) => tail.push(stdout.push(text)),
    onStderr: (text: string) => tail.push(stderr.push(text)),
  };
  const { code, signal } = await lease
    .limited(() => runToEnd({ ...plan, stop, kill }))
    .catch((error: unknown) => {
      if (!(error instanceof StartError)) throw error;
      throw new AttemptFailure(
        `On the runner ${runner.profile.name}, ${redactor.text(error.message)}`,
        ifNotStarted,
      );
    });
  stop.throwIfAborted();
  tail.push(stdout.end() + stderr.end());
  return { exit_code: code ?? SIGNALLED + (signal ? constants.signals[signal] : 0), output_tail: tail.text };
}
