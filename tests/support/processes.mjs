// Plain JavaScript, since the scripted agents use it too.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/**
 * The source of a function that names a process by its id. In a sandbox the ids are the sandbox's own, so on
 * Linux the name also holds the namespace, and the start time, as namespaces' numbers are soon used again.
 */
export const NAME_PROCESS = String.raw`((pid) => {
  if (process.platform !== 'linux') return String(pid);
  const { readFileSync, readlinkSync } = process.getBuiltinModule('node:fs');
  const started = readFileSync('/proc/' + pid + '/stat', 'utf8').replace(/^.*\) /s, '').split(' ')[19];
  return [pid, readlinkSync('/proc/self/ns/pid').replace(/\D/g, ''), started].join('-');
})`;

export const nameProcess = new Function(`return ${NAME_PROCESS}`)();

/** The id here of a living process, given its name or that id. One that nobody has reaped counts as gone. */
export function pidOf(name) {
  const [pid, namespace, started] = String(name).split('-');
  const isIt = (id) => {
    try {
      if (process.platform !== 'linux') return process.kill(Number(id), 0);
      const stat = readFileSync(`/proc/${id}/stat`, 'utf8')
        .replace(/^.*\) /s, '')
        .split(' ');
      if (stat[0] === 'Z' || !namespace) return stat[0] !== 'Z';
      const inner = /^NSpid:.*\b(\d+)$/m.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1];
      return (
        stat[19] === started && inner === pid && readlinkSync(`/proc/${id}/ns/pid`) === `pid:[${namespace}]`
      );
    } catch {
      return false;
    }
  };
  const found = (namespace ? readdirSync('/proc').filter(Number) : [pid]).find(isIt);
  return found && Number(found);
}

export const isRunning = (name) => pidOf(name) !== undefined;
