/** Turns a guide into a shell script that does what its reader would. CONTRIBUTING.md lists the conventions. */

/** From this heading on, a guide needs models, accounts or a cluster. */
const FOR_REAL = /^## With (a )?real /m;
const BLOCK = /^```sh(?: (\w+))?\n(.*?)\n```$(?:\n\n```text\n(.*?)\n```$)?/gms;

const PRELUDE = `
set -Eeo pipefail
started=()
trap 'for group in "\${started[@]}"; do kill -TERM -- "-$group" 2>/dev/null || true; done; wait' EXIT
trap 'exit 1' INT TERM

# Runs a command in a process group of its own, and returns once it has printed these words.
start() {
  local words=$1 log=$(mktemp); shift
  setsid "$@" >"$log" 2>&1 &
  started+=($!)
  until grep -qF "$words" "$log"; do kill -0 $! || { cat "$log"; return 1; }; sleep 0.2; done
  cat "$log"
}
interrupt() { start "$@"; kill -TERM -- "-$!"; wait $! || true; }
`;

export interface Step {
  commands: string;
  /** Lines that it must print. `…` stands for any text, and the width of a gap does not matter. */
  expected: string[];
}

function asTyped(kind: string | undefined, commands: string): string {
  if (kind === 'server') return `start 'Ctrl-C to stop' ${commands}`;
  if (kind === 'skip') return ':';
  return commands
    .replace(/^(.*?) +# press Ctrl-C when it says "(.*)"$/gm, "interrupt '$2' $1")
    .replace(/^(.*?) +# this is refused$/gm, 'if $1; then false; fi');
}

export function stepsOf(guide: string): Step[] {
  const [practice = ''] = guide.split(FOR_REAL);
  return [...practice.matchAll(BLOCK)].map(([, kind, commands = '', printed]) => ({
    commands: asTyped(kind, commands),
    expected: printed?.split('\n') ?? [],
  }));
}

/** Each step's output goes to a file in `folder` that is named after its index. */
export function scriptOf(steps: Step[], folder: string): string {
  const blocks = steps.map(({ commands }, index) => `{\n${commands}\n} >'${folder}/${index}' 2>&1`);
  return [PRELUDE, ...blocks].join('\n');
}

export function missingLines({ expected }: Step, printed: string): string[] {
  const squeeze = (text: string): string => text.replace(/[ \t]+/g, ' ');
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return expected.filter(
    (line) => !new RegExp(squeeze(line).split('…').map(literal).join('.*')).test(squeeze(printed)),
  );
}
