import { findProgram, runToEnd, Tail, type Variables } from '../process/index.ts';
import { Mounts } from './mounts.ts';
import { socketFilter } from './seccomp.ts';

/** It is left to outlive the runner for a moment: the guardian ends it, after the grace that agents are due. */
const ISOLATION = ['--unshare-pid', '--unshare-ipc'];
/** What root needs in order to work in another user's folder and to unpack archives, and nothing that mounts. */
const ROOT = [
  ...['--cap-drop', 'ALL'],
  ...['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'SETUID', 'SETGID', 'SETFCAP', 'NET_BIND_SERVICE'].flatMap(
    (name) => ['--cap-add', `CAP_${name}`],
  ),
];
const PROBE_TIMEOUT_MS = 20_000;
const LONGEST_CAUSE = 500;

/** The start of a command line that works on this machine, or why there is none and what would mend that. */
type Bubblewrap = { command: [path: string, ...options: string[]] } | { cause: string; cure: string };

export async function findBubblewrap(variables: Variables, isStrict: boolean): Promise<Bubblewrap> {
  if (process.platform !== 'linux')
    return { cause: 'bubblewrap runs only on Linux', cure: 'Run the runner on Linux' };
  if (isStrict && !socketFilter())
    return { cause: `strict is not made for ${process.arch}`, cure: 'Run the runner on x64 or arm64' };
  const path = findProgram('bwrap', variables);
  if (!path) {
    const cure = 'Install bubblewrap (apt install bubblewrap, or dnf install bubblewrap)';
    return { cause: "bubblewrap (bwrap) is not on the runner's PATH", cure };
  }
  // Root in a container may lack the right to mount, which a user namespace gives.
  const ways = process.getuid?.() === 0 ? [ROOT, ['--unshare-user', ...ROOT]] : [[]];
  const trial = [
    ...new Mounts('read').toArguments(),
    ...(isStrict ? ['--unshare-net'] : []),
    '/bin/sh',
    '-c',
    ':',
  ];
  let complaint: string | undefined;
  for (const way of ways) {
    complaint = await complaintOf([path, ...ISOLATION, ...way, ...trial]);
    if (complaint === undefined) return { command: [path, ...ISOLATION, ...way] };
  }
  return {
    cause: `bubblewrap is denied what it needs here (${complaint})`,
    cure: "Allow user namespaces, which a container's default profile or AppArmor may deny",
  };
}

async function complaintOf(command: string[]): Promise<string | undefined> {
  const stderr = new Tail(LONGEST_CAUSE);
  const readers = { onStdout: () => {}, onStderr: (text: string) => stderr.push(text) };
  const kill = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const { code } = await runToEnd({ command, folder: '/', environment: {}, ...readers, kill });
  return code === 0 ? undefined : stderr.text.trim();
}
