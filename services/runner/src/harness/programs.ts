import { constants } from 'node:os';
import {
  childEnvironment,
  knownSecrets,
  Redactor,
  runToEnd,
  SIGNALLED,
  StartError,
  Tail,
} from '../process/index.ts';
import type { Needs, Place } from '../sandbox/index.ts';
import type { ProjectConfig } from '../workspace/index.ts';
import type { WorkLease } from './lease.ts';
import { AttemptFailure } from './setbacks.ts';

/** In characters. It goes into events and into the next agent's prompt. */
const OUTPUT_TAIL = 16_000;
const QUOTED_TAIL = 1000;
/** As a shell reports a program that it cannot start. */
const NOT_STARTED = 127;

export type Ran = { exit_code: number; output_tail: string };

/**
 * Runs the project's setup, if it has one. On top of the run's own changes a failure is the result, for a later
 * step to mend. Otherwise the attempt fails and is retried, since a setup often depends on the network.
 */
export async function runSetup(
  lease: WorkLease,
  place: Place,
  hasChanges: boolean,
): Promise<Ran | undefined> {
  const { setup } = projectOf(lease);
  if (!setup) return undefined;
  const code = 'workspace.setup_failed';
  const ran = await runProgram(lease, setup, place, { code }, { configured: setup }).catch(
    (error: unknown) => {
      if (!hasChanges || lease.stop.aborted || !(error instanceof AttemptFailure)) throw error;
      return { exit_code: NOT_STARTED, output_tail: error.message };
    },
  );
  if (ran.exit_code === 0) return undefined;
  if (hasChanges) return ran;
  const message = `The project's setup exited with ${ran.exit_code} on the runner ${lease.runner.profile.name}: ${ran.output_tail.slice(-QUOTED_TAIL)}`;
  throw new AttemptFailure(message, { code, details: ran });
}

function projectOf({ runner, claim }: WorkLease): ProjectConfig {
  return runner.workspaces.project(claim.context.workspace?.project ?? '');
}

/** Runs a program with the project's variables, and without a shell or any vendor's. Its two outputs are read as one. */
export async function runProgram(
  lease: WorkLease,
  command: string[],
  place: Place,
  ifNotStarted: AttemptFailure['facts'],
  needs?: Needs,
): Promise<Ran> {
  const { runner, claim, stop, kill } = lease;
  const environment = childEnvironment(runner.host, {
    env: projectOf(lease).env,
    traceparent: claim.traceparent,
  });
  const redactor = new Redactor(knownSecrets(runner.host, environment));
  const [stdout, stderr, tail] = [redactor.stream(), redactor.stream(), new Tail(OUTPUT_TAIL)];
  const plan = {
    command,
    folder: place.folder,
    environment,
    confinement: lease.cellAt(place).confinement(needs),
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
  tail.push(stdout.end() + stderr.end());
  // Where a program hung, its last words tell why.
  if (stop.reason instanceof AttemptFailure) stop.reason.facts.details = { output_tail: tail.text };
  stop.throwIfAborted();
  return { exit_code: code ?? SIGNALLED + (signal ? constants.signals[signal] : 0), output_tail: tail.text };
}
