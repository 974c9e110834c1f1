import { spawn } from 'node:child_process';
import { GRACE_MS } from './process-tree.ts';

// Its input closes when the runner dies, however that happens. Only a second line calls it off.
const SCRIPT = `
read -r leader && read -r _ && exit
marked() {
  if [ -d /proc/self ]; then grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3
  else ps -A -E -ww -o pid=,command= | grep "$1[[:>:]]" | awk '!/synod-guardian|grep/ { print $1 }'; fi
}
signal() {
  for id in $leader $(marked "$2"); do kill -s "$1" -- "-$id" || kill -s "$1" "$id"; done
}
signal TERM "$1"
sleep "$2"
signal KILL "$1"
signal KILL "$1"
`;

interface Guardian {
  watch(leader: number): void;
  dismiss(): void;
}

/**
 * A small shell that ends a child's processes if the runner dies first. It starts before the child, so that
 * no moment is unguarded, and in a session of its own, so that it outlives a kill of the runner's group.
 */
export function startGuardian(mark: string): Guardian {
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'synod-guardian', mark, String(GRACE_MS / 1000)], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without a guardian, every other way of ending the child still works.
  shell.on('error', () => {});
  shell.stdin?.on('error', () => {});
  return {
    watch: (leader) => void shell.stdin?.write(`${leader}\n`),
    dismiss: () => void shell.stdin?.end('\n\n'),
  };
}
