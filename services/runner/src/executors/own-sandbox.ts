import { runToEnd, Tail } from '../process/index.ts';
import type { Cell } from '../sandbox/index.ts';
import type { Agent } from './agent.ts';
import { type ExecutorSetup, environmentFor } from './launch.ts';

const PROBE_TIMEOUT_MS = 20_000;
const LONGEST_OUTPUT = 2000;
const LONGEST_COMPLAINT = 500;
/** Any other failure, such as that of a release without the probe's command, says nothing about its sandbox. */
const COMPLAINT = /^.*(bwrap|bubblewrap|namespace).*$/im;

/** Resolves to what the agent said, if its own sandbox is wanted in this cell and does not work. */
export async function probeOwnSandbox(
  { sandboxProbe, vendor }: Agent,
  setup: ExecutorSetup,
  cell: Cell,
  folder: string,
): Promise<string | undefined> {
  if (!sandboxProbe || cell.replacesOwnSandbox) return undefined;
  const stderr = new Tail(LONGEST_OUTPUT);
  const { code } = await runToEnd({
    command: [setup.path, ...sandboxProbe],
    folder,
    environment: environmentFor(setup, vendor),
    confinement: cell.confinement({ vendor }),
    onStdout: () => {},
    onStderr: (text) => stderr.push(text),
    kill: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  return code === 0 ? undefined : COMPLAINT.exec(stderr.text)?.[0].slice(0, LONGEST_COMPLAINT);
}
